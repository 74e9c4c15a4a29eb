"""`search` with profile HMMs, from the command line and from Python."""

import io
import json
from pathlib import Path

import h5py
import pandas
import pytest
from Bio import AlignIO, SearchIO
from programs import MODEL, theirs
from tools import PROTEINS, STORED, read_fasta, refusal, run, write_fasta

import lsdbs
from lsdbs.analyses.hmm import pages
from lsdbs.analyses.hmm.columns import COLUMNS
from lsdbs.analyses.hmm.extra import AMINO, easel, plan7

FORMATS = ["6", "10 std stitle included", "table", "0", "tblout", "domtblout", "stockholm"]
FORMATS += ["json", "html"]


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ({}, {}),
        ({"cutoffs": "gathering"}, {"bit_cutoffs": "gathering"}),
        (
            {"evalue": 0.1, "inclusion_evalue": 1e-9, "db_size": 1e4},
            {"E": 0.1, "incE": 1e-9, "incdomE": 1e-9, "Z": 1e4},
        ),
    ],
)
def test_the_domains_are_pyhmmers(options, settings):
    with easel.SequenceFile("proteins.fa", digital=True, alphabet=AMINO) as file:
        targets = file.read_block()
    with plan7.HMMFile("library.hmm") as models:
        wanted = [
            (
                *(model.name, hit.name, hit.length, hit.evalue, hit.score, hit.bias),
                *(each.i_evalue, each.c_evalue, each.score, each.env_from, each.env_to),
                *(each.alignment.hmm_from, each.alignment.target_to, each.included),
                each.alignment.target_sequence.upper(),
            )
            for model in models
            for hit in plan7.Pipeline(AMINO, **settings).search_hmm(model, targets).reported
            for each in hit.domains.reported
        ]
    names = "qseqid sseqid slen full_evalue full_bitscore full_bias evalue cevalue bitscore"
    names += " envstart envend qstart send included sseq"
    found = lsdbs.search("library.hmm", "proteins.fa", **options).to_dataframe(names)
    assert list(found.itertuples(index=False, name=None)) == wanted and len(wanted) > 40


def test_the_usual_columns_describe_the_alignment():
    hits = lsdbs.search("library.hmm", "proteins.fa")
    for hit in hits:
        pairs = list(zip(hit.qseq, hit.sseq, strict=True))
        assert (hit.length, hit.nident) == (len(pairs), sum(a == b for a, b in pairs))
        assert (
            hit.gaps == (hit.qseq + hit.sseq).count("-") == hit.length - hit.nident - hit.mismatch
        )
        assert hit.nident <= hit.positive and 1 <= hit.hsp <= hit.ndom and hit.gapopen <= hit.gaps
        assert (
            hit.sseq.replace("-", "")
            == read_fasta("proteins.fa")[hit.stitle][hit.sstart - 1 : hit.send]
        )
    assert (hits[0].qacc, hits[0].qlen, hits[0].hsp) == (
        "EX00001.1",
        MODEL.read_text().count(" - -\n"),
        1,
    )
    assert "== domain 1" in str(hits[0]) and hits[0].sacc in hits[0].sseqid
    lists = dict(hits.by_query())
    assert list(lists)[2:] == ["hand", "none"] and [
        h for each in lists.values() for h in each
    ] == list(hits)
    assert [len(result.hsps) for result in hits.to_biopython()] == list(map(len, lists.values()))


def test_tables_and_stockholm_are_hmmsearchs():
    wanted = theirs("hmmsearch --cpu 1 library.hmm untidy.fa")
    hits = lsdbs.search("library.hmm", "untidy.fa")
    for name, ending in ("out.tbl", "tblout"), ("out.dom", "domtblout"), ("out.sto", "sto"):
        hits.write(f"a.{ending}")
        lines = Path(f"a.{ending}").read_text("latin-1").splitlines()
        rows = (
            [line for line in each if line[:2] not in ("# ", "#=")]
            for each in (lines, wanted[name])
        )
        assert next(rows) == next(rows)


@pytest.mark.parametrize("outfmt", FORMATS)
def test_hdf5_holds_all_that_the_other_formats_need(outfmt, monkeypatch):
    lsdbs.search("library.hmm", "untidy.fa", "direct", outfmt=outfmt, top=5)
    monkeypatch.setattr(pages, "_PAGE_HITS", 2)
    lsdbs.search("library.hmm", "untidy.fa", "a.h5", top=5)
    lsdbs.export("a.h5", "b.h5")
    lsdbs.export("b.h5", "exported", outfmt=outfmt)
    assert Path("exported").read_bytes() == Path("direct").read_bytes()


def test_the_command(database):
    done = run("search", MODEL, database, "--top", 3, "--outfmt", "table std envstart accuracy")
    assert (
        "4 domains in 3 hits for 1 model in" in done.stderr and "--top 3 cut 1 list" in done.stderr
    )
    table = pandas.read_csv(io.StringIO(done.stdout), sep="\t")
    assert list(table["sseqid"]) == lsdbs.search(MODEL, database)["sseqid"][:4]
    run("search", "-", database, "--query-format", "hmm", "-o", "a.h5", input=MODEL.read_text())
    with h5py.File("a.h5") as file:
        assert file["domains/sseqid"].asstr()[:4].tolist() == list(table["sseqid"])
    assert lsdbs.info("a.h5")["kind"] == "domain hits"


def test_an_a3m_has_the_match_columns_of_the_stockholm():
    hits = lsdbs.search(MODEL, "untidy.fa")
    hits.write("a.a3m")
    hits.write("a.sto")
    consensus, *rows = Path("a.a3m").read_text("latin-1").splitlines()[1::2]
    with Path("a.sto").open(encoding="latin-1") as file:
        wanted = [str(record.seq) for record in AlignIO.read(file, "stockholm")]
    assert [row.replace("-", "").upper() for row in rows] == [
        row.replace("-", "").upper().replace("*", "X") for row in wanted
    ]
    assert {sum(not a.islower() for a in row) for row in rows} == {len(consensus)} == {hits[0].qlen}
    lsdbs.search("library.hmm", "few.fa", "folder", outfmt="a3m")
    assert len(list(Path("folder").glob("*.a3m"))) == 4


def test_a_taxon_filter_searches_as_if_the_rest_were_not_there():
    records = list(read_fasta("proteins.fa").items())
    tagged = {f"{title} OX={9606 + k % 2}": text for k, (title, text) in enumerate(records)}
    write_fasta("human.fa", dict(list(tagged.items())[::2]))
    found = lsdbs.search("library.hmm", write_fasta("all.fa", tagged), taxids=9606)
    assert list(found) == list(lsdbs.search("library.hmm", "human.fa")) and {*found["staxid"]} == {
        9606
    }
    assert not len(lsdbs.search(MODEL, "all.fa", exclude_taxids=[9606, 9607]))


@pytest.mark.parametrize(
    ("words", "why"),
    [
        ("library.hmm --iterations 2", "--iterations does not apply to profile HMMs"),
        ("library.hmm --no-composition", "--composition does not apply"),
        ("library.hmm --cutoffs noise --evalue 1", "give --cutoffs or --evalue"),
        ("library.hmm --outfmt 5", "--outfmt must be 6, 10, table, 0, tblout"),
        ("queries.fa --cutoffs noise", "--cutoffs needs profile HMMs"),
    ],
)
def test_options_that_do_not_apply(words, why):
    queries, *rest = words.split()
    assert why in refusal("search", queries, "few.fa", *rest, status=2)


def test_models_under_another_name_get_advice():
    assert "--query-format hmm" in refusal("search", Path("library.hmm").rename("a.lib"), "few.fa")


def test_stored_files_still_open():
    wanted = (STORED / "domain-hits.txt").read_text()
    text = run("export", STORED / "domain-hits-1.h5", "--outfmt", 0).stdout
    assert text.splitlines()[4:] == wanted.splitlines()[4:]
    (result,) = SearchIO.parse(io.StringIO(text), "hmmer3-text")
    found = lsdbs.search(MODEL, STORED / "database-1-originals")
    assert found["slen"].tolist() == [60, 61] and found["sseqid"] == result.hit_keys
    found.write("again", 0)
    assert Path("again").read_text().splitlines()[4:] == wanted.splitlines()[4:]


def test_the_copies_in_a_database_are_filtered_once_and_all_reported():
    """A FASTA file is read as it is. One copy differs by a final `*`, which HMMER counts."""
    records = {
        f"c{copy}_{name} OX={copy + 1}": letters + "*" * (copy == 2)
        for copy in range(5)
        for name, letters in read_fasta(PROTEINS).items()
    }
    lsdbs.makedb(write_fasta("all.fa", records), "db")
    write_fasta("some.fa", {name: each for name, each in records.items() if name[1] in "124"})
    for fasta, filters in ("all.fa", {}), ("some.fa", {"taxids": [2, 3, 5]}):
        found, wanted = lsdbs.search(MODEL, "db", **filters), lsdbs.search(MODEL, fasta)
        assert (
            [(hit.sseqid, hit.evalue) for hit in found]
            == [(hit.sseqid, hit.evalue) for hit in wanted]
            != []
        )


def test_json_has_every_column_of_each_models_domains():
    domains = lsdbs.search("library.hmm", "untidy.fa", top=3)
    domains.write("domains.json")
    models = json.loads(Path("domains.json").read_text())["queries"]
    for model, (name, own) in zip(models, domains.by_query(), strict=True):
        assert model["title"].split()[0] == name
        for row, domain in zip(model["hits"], own, strict=True):
            assert len(row.pop("match_row")) == len(row.pop("posterior_row")) == domain.length
            assert row == {column: getattr(domain, column) for column in COLUMNS}
    assert [model["cut_short"] for model in models] == [True, False, False, False]
