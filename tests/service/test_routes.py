"""What the API answers, and what it refuses."""

import io
import json
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from serving import serving
from tools import FAMILY, PROTEINS, QUERIES, ROOT, refusal, run

import lsdbs
from lsdbs import OpenDatabase
from lsdbs.service.requests import SearchRequest
from lsdbs.service.work import RequestValidator

PEPTIDE = "MKWCHYFDEWRNCPHIWQYM"


def written(function, *inputs, **options):
    function(*inputs, "wanted", **options)
    return Path("wanted").read_bytes()


@pytest.mark.parametrize("outfmt", ["6", "7 std qseq", "0", "table sacc score", "html", "json"])
def test_a_search_gives_the_commands_bytes(service, database, outfmt):
    job = service.submit("search", QUERIES, top=10)
    assert service.result(job, outfmt) == written(
        lsdbs.search, QUERIES, database, top=10, outfmt=outfmt
    )


@pytest.mark.parametrize(
    "options",
    [
        {"top": 0, "evalue": "inf"},
        {"mode": "hybrid", "window": [50, 200], "rank_by": "global", "top": 5},
        {"iterations": 2, "inclusion_evalue": 1e-9, "keep_ties": True, "db_size": 1e7},
        {"matrix": "pam70", "gap_open": 9, "gap_extend": 1, "composition": True, "sieve": False},
    ],
    ids=str,
)
def test_the_options_have_their_python_names(service, database, options):
    job = service.submit("search", QUERIES, **options)
    assert service.result(job) == written(lsdbs.search, QUERIES, database, **options)


@pytest.mark.parametrize("outfmt", ["fasta", "stockholm", "html", "json", "newick"])
def test_an_alignment_gives_the_commands_bytes(service, outfmt):
    job = service.submit("msa", FAMILY, method="clustalw", outfmt=outfmt)
    assert service.result(job) == written(lsdbs.msa, FAMILY, method="clustalw", outfmt=outfmt)


def test_an_alignment_with_homologues_and_support(service, database):
    options = {"bootstrap": 10, "min_confidence": 50, "correct_distances": True, "outfmt": "html"}
    job = service.submit("msa", FAMILY, homologues="proteins", **options)
    wanted = written(lsdbs.msa, FAMILY, homologues=database, **options)
    assert service.result(job) == wanted
    assert (
        written(lsdbs.msa, FAMILY, homologues="proteins", server=service.url, **options) == wanted
    )
    with pytest.raises(lsdbs.UsageError, match="there is no database"):
        lsdbs.msa(FAMILY, homologues="other", server=service.url)


def test_json_has_every_column_and_a3m_a_file_for_each_query(service):
    job = service.submit("search", QUERIES, top=2, database="family.fasta")
    results, table = (
        json.loads(service.result(job, "json")),
        lsdbs.search(QUERIES, FAMILY, top=2).to_dataframe(),
    )
    hits = [hit for query in results["queries"] for hit in query["hits"]]
    assert hits == table.astype(object).where(table.notna(), None).to_dict("records")
    assert (
        zipfile.ZipFile(io.BytesIO(service.result(job, "a3m"))).namelist().count("P37009.a3m") == 1
    )


def test_health_databases_and_docs(service):
    assert service.call("GET", "/api/health").json["version"] == lsdbs.__version__
    proteins, family = service.call("GET", "/api/databases").json
    assert (proteins["name"], proteins["sequences"], family["name"]) == (
        "proteins",
        500,
        "family.fasta",
    )
    assert b"\t100.000\t" in service.result(service.submit("search", proteins["example"], top=1))
    assert "/api/jobs/{id}/result" in service.call("GET", "/openapi.json").json["paths"]
    assert b"inclusion_evalue" in service.call("GET", "/docs").body


def test_warnings_go_to_the_job(service):
    job = service.submit("search", f">empty\n>full\n{PEPTIDE}", names={"fasta": "mine.fa"})
    assert service.status(job, 60)["warnings"] == [
        "mine.fa: record 1 (empty) is empty, and is skipped"
    ]
    assert "empty" not in service.log.read_text()


@pytest.mark.parametrize(
    ("kind", "text", "options"),
    [
        ("search", ">a\nMK!W", {}),
        ("search", "", {}),
        ("search", PEPTIDE, {"top": -1}),
        ("search", PEPTIDE, {"mode": "global", "evalue": 1}),
        ("search", PEPTIDE, {"outfmt": "6 nothing"}),
        ("msa", ">a\nMKEF\n>b\nMKEF", {"alphabet": "dna"}),
        ("msa", ">a\nMKEF\n>a\nMKEF", {"outfmt": "stockholm"}),
    ],
)
def test_bad_input_gets_the_commands_message(service, database, kind, text, options):
    Path("fasta").write_text(text)
    with pytest.raises(lsdbs.LsdbsError) as caught:
        getattr(lsdbs, kind)("fasta", *[database] * (kind == "search"), "out", **options)
    answer = service.call("POST", f"/api/{kind}", {"fasta": text, **options})
    assert (answer.status, answer.json["detail"]) == (422, caught.value.args[0])


@pytest.mark.parametrize(
    "body",
    [
        "",
        "{",
        "[]",
        "{}",
        '{"fasta": 5}',
        '{"fasta": "\\ud800"}',
        '{"fasta": "MKW", "top": "x"}',
        '{"fasta": "MKW", "evalue": NaN}',
        '{"fasta": "MKW", "database": "\\ud800"}',
    ],
)
def test_malformed_requests(service, body):
    assert service.call("POST", "/api/search", body).status == 422


def test_no_request_names_a_file(service):
    lsdbs.msa(FAMILY, stored := Path("aligned.h5").absolute())
    matrix = str(ROOT / "lsdbs/scoring/matrices/PAM30")
    for kind, options in [
        ("search", {"fasta": str(QUERIES)}),
        ("search", {"matrix": matrix}),
        ("search", {"database": str(PROTEINS)}),
        ("search", {"taxonomy": matrix, "taxids": 1}),
        ("search", {"output": "written"}),
        ("msa", {"add": str(FAMILY)}),
        ("msa", {"homologues": str(PROTEINS)}),
        ("msa", {"add": "", "names": {"add": str(stored)}}),
    ]:
        assert service.call("POST", f"/api/{kind}", {"fasta": PEPTIDE} | options).status == 422
    Path("ids").write_text("O22042\n")
    for ids, state in ((["O22042"], "done"), (str(Path("ids").absolute()), "failed")):
        assert service.status(service.submit("search", PEPTIDE, ids=ids), 60)["state"] == state
    for route in ("/api/jobs/..%2Fjobs.sqlite/result", "/api/jobs/x", "/../pyproject.toml"):
        assert service.call("GET", route).status == 404


def test_too_large_a_request(service):
    assert service.call("POST", "/api/search", {"fasta": "A" * (1 << 20)}).status == 413
    assert (
        service.call("POST", "/api/search", iter([b" " * 600_000] * 2)).status == 413
    )  # in chunks


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://example.org"},
        {"Origin": "null"},
        {"Host": "example.org"},
        {"Sec_Fetch_Site": "same-site"},
    ],
    ids=str,
)
def test_other_sites_are_turned_away(service, headers):
    assert service.call("POST", "/api/search", {"fasta": PEPTIDE}, **headers).status == 403
    assert service.call("POST", "/api/search", {"fasta": PEPTIDE}, Origin=service.url).status == 202


def test_all_hits_cost_no_more_than_the_evalue_lets_through():
    manifest = SimpleNamespace(sequences=10**6, residues=4 * 10**8, letters="A")
    opened = SimpleNamespace(manifest=manifest, check_sizes=lambda: None)
    master = SimpleNamespace(memory=0, use=lambda resident: opened)
    check = RequestValidator(master, {"db": OpenDatabase(None, "db", 10**6)}, None, {}).check
    usual, every = (check(SearchRequest(fasta="MKW" * 99, top=n)).estimate for n in (500, 0))
    assert usual.cost < every.cost < 2 * usual.cost


def test_a_failed_job_harms_no_other(service):
    failing, other = (
        service.submit("search", PEPTIDE, taxids=9606),
        service.submit("search", QUERIES),
    )
    assert "proteins: has no taxa" in service.status(failing, 60)["error"]
    assert service.call("GET", f"/api/jobs/{failing}/result").status == 409
    assert service.result(other)
    assert service.call("GET", f"/api/jobs/{other}/result?outfmt=sam").status == 422


def test_the_commands_send_their_work(service, database):
    Path("q.fa").write_bytes(b">caf\xe9\n\n" + QUERIES.read_bytes().replace(b" ", b" \xe9", 1))
    Path("ids").write_text("O22042\r\nQ2YKX3\r\n")
    Path("matrix").write_bytes((ROOT / "lsdbs/scoring/matrices/PAM70").read_bytes())
    options = "--outfmt", 0, "--ids", "ids", "--matrix", "matrix", "--evalue", "inf"
    sent, own = (
        run("search", "q.fa", "--server", service.url, *options),
        run("search", "q.fa", database, *options),
    )
    assert sent.stdout == own.stdout and sent.stderr.splitlines()[0] == own.stderr.splitlines()[0]

    lsdbs.msa(FAMILY, "old.a3m", tree="own.nwk")
    lsdbs.msa(FAMILY, tree="sent.nwk", server=service.url)
    assert Path("sent.nwk").read_text() == Path("own.nwk").read_text()
    sent = run("msa", QUERIES, "--add", "old.a3m", "--server", service.url).stdout
    assert sent.encode() == written(lsdbs.msa, QUERIES, add="old.a3m")
    remote = lsdbs.search(QUERIES, "family.fasta", server=service.url)
    assert remote.to_dataframe().equals(lsdbs.search(QUERIES, FAMILY).to_dataframe())
    assert "--top must be" in refusal(
        "search", QUERIES, "--server", service.url, "--top", -1, status=2
    )


@pytest.mark.parametrize("outfmt", ["5", "10 std qframe qcovs full_sseq", "fasta"])
def test_translated_and_filtered_searches(service, database, outfmt):
    contig, options = ROOT / "examples/contig.fasta", {"max_hsps": 0, "min_identity": 28, "top": 3}
    options |= {"top_per_region": True, "genetic_code": 11}
    wanted = written(lsdbs.search, contig, database, outfmt=outfmt, **options)
    assert (
        written(lsdbs.search, contig, None, server=service.url, outfmt=outfmt, **options) == wanted
    )
    job = service.submit("search", contig, outfmt=outfmt, **options)
    assert service.result(job) == wanted


def test_any_other_address_needs_a_token(database):
    assert "needs a token" in refusal("serve", database, "--host", "0.0.0.0", status=2)
    with serving(database, env={"LSDBS_TOKEN": "open-sesame"}) as service:
        for secret, status in (("", 401), ("Bearer open", 401), ("Bearer open-sesame", 200)):
            assert (
                service.call("GET", "/api/databases", Authorization=secret, Host="node7").status
                == status
            )
        assert len(lsdbs.search(QUERIES, server=service.url, token="open-sesame"))
        with pytest.raises(lsdbs.LsdbsError, match="the token is missing or wrong"):
            lsdbs.search(QUERIES, server=service.url)
        assert "another service uses it" in refusal(
            "serve", database, "--port", 0, "--jobs", "jobs"
        )
        assert "cannot listen" in refusal("serve", database, "--port", service.port)
    with pytest.raises(lsdbs.LsdbsError, match="Connection refused"):
        lsdbs.search(QUERIES, server=service.url)


def test_a_job_gives_back_its_request(service):
    job = service.submit("search", QUERIES, top=3, evalue="inf", mode="local")
    service.result(job, "hdf5")  # so that the job has ended on disk
    wanted = {"fasta": QUERIES.read_text(), "database": "proteins", "top": 3, "evalue": "inf"}
    assert service.call("GET", f"/api/jobs/{job}/request").json == wanted
    assert service.call("GET", "/api/jobs/unknown/request").status == 404
