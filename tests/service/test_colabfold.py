"""The ColabFold routes answer the predictors' own clients. Each is given a loopback address."""

import io
import json
import sys
import tarfile
from base64 import b64encode
from pathlib import Path
from urllib.parse import urlencode

import pytest
from planted import columns, plant, records
from serving import kill, serving
from tools import PROTEINS, ROOT, needs, run, thorough

import lsdbs

TOKEN = "a-token-of-some-length"
FORM = {"Content_Type": "application/x-www-form-urlencoded"}
KEY = {"X_API_Key": TOKEN}
ENVIRONMENTAL = "bfd.mgnify30.metaeuk30.smag30.a3m"
CLIENTS = ROOT / ".venv/predictors"


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    return plant(tmp_path_factory.mktemp("planted"))


@pytest.fixture(scope="module")
def server(planted):
    words = planted.main, "--environmental", planted.environmental
    with serving(*words, folder=planted.main.parent, env={"LSDBS_TOKEN": TOKEN}) as service:
        yield service


def numbered(*chains):
    return "".join(f">{number}\n{chain}\n" for number, chain in enumerate(chains, 101))


def submit(service, q, mode="env", route="/ticket/msa", headers=KEY, **more):
    body = urlencode({"q": q, "mode": mode, **more})
    return service.call("POST", route, body, **FORM | headers).json


def download(service, ticket):
    job = ticket["id"]
    service.call("GET", f"/api/jobs/{job}?wait=60", Authorization=f"Bearer {TOKEN}")
    assert service.call("GET", f"/ticket/{job}", **KEY).json["status"] == "COMPLETE"
    return service.call("GET", f"/result/download/{job}", **KEY).body


def members(service, ticket):
    """Returns the blocks of each file."""
    with tarfile.open(fileobj=io.BytesIO(download(service, ticket))) as archive:
        texts = {each.name: archive.extractfile(each).read().decode() for each in archive}
    assert all(text.endswith("\n\0") for text in texts.values() if text)
    return {name: text.split("\0")[:-1] for name, text in texts.items()}


def test_the_blocks_are_the_commands(server, planted):
    found = members(server, submit(server, numbered(*planted.chains)))
    assert [*found] == ["uniref.a3m", ENVIRONMENTAL, "pdb70.m8"] and not found["pdb70.m8"]
    queries = {str(number): chain for number, chain in enumerate(planted.chains, 101)}
    lsdbs.a3m(queries, planted.main, "out", environmental=planted.environmental)
    for name, main, other in zip(queries, found["uniref.a3m"], found[ENVIRONMENTAL], strict=True):
        head = f">{name}\n{queries[name]}\n"
        assert other.startswith(head)
        assert main + other.removeprefix(head) == Path(f"out/{name}.a3m").read_text()


@pytest.mark.parametrize(
    ("mode", "files", "has_copy"),
    [("all", 2, False), ("nofilter", 2, True), ("env-nofilter", 3, True)],
)
def test_modes(server, planted, mode, files, has_copy):
    found = members(server, submit(server, numbered(planted.chains[0]), mode))
    assert (len(found), ">copy0\t" in found["uniref.a3m"][0]) == (files, has_copy)


@pytest.mark.parametrize(
    ("route", "mode", "taxa"),
    [
        ("/ticket/pair", "pairgreedy-env", [2, 3, 4]),  # as Boltz and Chai-1 ask
        ("//ticket/pair", "paircomplete", [3, 4]),  # as an older OpenFold3 does
    ],
)
def test_pairs_are_in_step(server, planted, route, mode, taxa):
    (blocks,) = members(server, submit(server, numbered(*planted.chains), mode, route)).values()
    queries, *rows = zip(*map(records, blocks), strict=True)
    assert queries == tuple(zip(("101", "102", "103"), planted.chains, strict=True))
    assert sorted([name for name, _ in row] for row in rows) == [
        [f"orthologue0_{t}", f"orthologue1_{t}", "none_2" if t == 2 else f"orthologue2_{t}"]
        for t in taxa
    ]
    assert {tuple(len(columns(each)) for _, each in row) for row in rows} == {(120, 90, 150)}


def test_chains_without_relatives_get_blocks(server):
    chains = "M", "X" * 30, "A" * 30
    for route in "/ticket/msa", "/ticket/pair":
        for name, blocks in members(server, submit(server, numbered(*chains), route=route)).items():
            assert "".join(blocks) == numbered(*chains) * (name != "pdb70.m8")


def test_a_repeat_is_served_from_the_store_and_a_cancelled_one_anew(server, planted):
    first = submit(server, q := numbered(planted.chains[1][5:]))
    archive, again = download(server, first), submit(server, q, email="me@example.org")
    assert (again["id"], again["status"]) == (first["id"], "COMPLETE") and "effective" in again[
        "summary"
    ]
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    assert server.call("GET", f"/api/jobs/{first['id']}/result", **bearer).body == archive

    job = submit(server, q := numbered(*(planted.chains[2][k:] for k in range(60))))["id"]
    assert server.call("DELETE", f"/api/jobs/{job}", **bearer).json["state"] == "cancelled"
    assert server.call("GET", f"/ticket/{job}", **KEY).json["status"] == "ERROR"
    assert server.call("GET", f"/result/download/{job}", **KEY).status == 400
    assert len(members(server, submit(server, q))["uniref.a3m"]) == 60


@pytest.mark.parametrize(
    ("q", "mode", "why"),
    [
        (">101\nMK?W\n", "env", "'?'"),
        (">101\nMK-W\n", "env", "record 1 (101): has more than letters"),
        (">101\nMKW\n>102\n", "env", "has a record without a sequence"),
        ("", "env", "holds no sequences"),
        (">a\nM\n" * 1001, "env", "over 1,000 sequences"),
        (">a\n" + "M" * 100_001, "env", "100,000"),
        (">101\nMKW\n", "env-taxonomy", "the mode 'taxonomy' is not supported"),
    ],
    ids=range(7),
)
def test_bad_input_is_an_error_with_its_reason_in_the_log(server, q, mode, why):
    answer = submit(server, q, mode)
    assert answer["status"] == "ERROR" and why in answer["reason"]
    assert answer["reason"] in server.log.read_text()


def test_no_client_is_left_polling(server):
    assert server.call("GET", "/ticket/lost", **KEY).json["status"] == "ERROR"
    assert server.call("POST", "/ticket/msa", {"q": "MKW"}, **KEY).json["status"] == "ERROR"
    assert server.call("GET", "/queue", **KEY).json == {"queued": 0}


@pytest.mark.parametrize("token", [TOKEN, "wrong", ""])
def test_the_ways_to_send_a_token(server, token):
    basic = {"Authorization": f"Basic {b64encode(f'me:{token}'.encode()).decode()}"}
    ways = [
        ("", {"Authorization": f"Bearer {token}"}),
        ("", basic),
        ("/", {"X_API_Key": token, "Content_Type": "application/json"}),
        (f"/token/{token or 'x'}", {"Authorization": "Basic not base 64"}),
    ]
    for prefix, headers in ways:
        answer = submit(server, ">101\nMKW\n", route=f"{prefix}/ticket/msa", headers=headers)
        assert (answer["status"] == "ERROR") == (token != TOKEN)
        assert server.call("GET", f"{prefix}/queue", **headers).status == (
            200 if token == TOKEN else 401
        )
    for headers in basic, {"X_API_Key": token}:
        assert server.call("GET", "/api/health", **headers).status == 401
    assert server.call("GET", "/result/download/x").status == 401
    assert server.call("GET", f"/token/{token}/api/health").status == 404
    assert TOKEN not in server.log.read_text()


def test_other_sites_are_turned_away(server):
    answer = submit(server, ">101\nMKW\n", headers=KEY | {"Origin": "http://example.org"})
    assert answer == {"status": "ERROR", "reason": "pages of other sites may not use this service"}


def test_tickets_outlive_a_kill_and_ranks_change_nothing(planted):
    lsdbs.makedb([PROTEINS, planted.main], "db")
    texts = [numbered(*(chain[k : k + 80] for k in range(10))) for chain in planted.chains]
    with serving("db") as service:
        tickets = [submit(service, text) for text in texts]
        assert service.call("GET", f"/ticket/{tickets[-1]['id']}").json["status"] != "COMPLETE"
        kill(service.process)
    with serving("db", ranks=2) as service:
        resumed = [download(service, ticket) for ticket in tickets]
    Path("anew").mkdir()
    with serving("db", folder=Path("anew")) as service:
        assert [download(service, submit(service, text)) for text in texts] == resumed
        assert members(service, tickets[0])[ENVIRONMENTAL][0] == numbered(planted.chains[0][:80])


def test_the_method_is_the_services_to_choose(planted):
    with serving(planted.main, "--a3m-method", "jackhmmer") as service:
        (block,) = members(service, submit(service, numbered(planted.chains[0])))["uniref.a3m"]
    for method in "pssms", "jackhmmer":
        lsdbs.a3m({"101": planted.chains[0]}, planted.main, "out", method=method)
        assert (Path("out/101.a3m").read_text() == block) == (method == "jackhmmer")


def client(script, *arguments):
    """Runs Python with the predictors' packages, and with no pause between a client's polls."""
    needs(CLIENTS.exists(), "the predictors' clients")
    head = (
        "import json, sys, time\npause = time.sleep\ntime.sleep = lambda _: pause(0.05)\n"
        "url, *chains = sys.argv[1:]\nassert '127.0.0.1:' in url\n"
    )
    program = [sys.executable, "-c", head + script]
    return json.loads(run(*arguments, program=program, env={"PYTHONPATH": str(CLIENTS)}).stdout)


@thorough
def test_colabfolds_client_makes_the_commands_file(server, planted):
    script = """
from colabfold.colabfold import run_mmseqs2
from colabfold.input import get_queries, msa_to_str
given = {"host_url": url, "user_agent": "test"}
unpaired, templates = run_mmseqs2(chains, "work", use_templates=True, **given)
paired = run_mmseqs2(chains, "work", use_pairing=True, **given)
(query,), is_complex = get_queries("out")
print(json.dumps([msa_to_str(unpaired, paired, chains, [1] * 3), templates, is_complex, query[2]]))
"""
    lsdbs.a3m(
        {"trio": ":".join(planted.chains)}, planted.main, "out", environmental=planted.environmental
    )
    url = server.url.replace("//", f"//lsdbs:{TOKEN}@")
    joined, templates, is_complex, (read,) = client(script, url, *planted.chains)
    assert templates == [None] * 3 and is_complex and read == Path("out/trio.a3m").read_text()
    assert joined.split("\n")[0] == read.split("\n")[0]
    assert [*dict.fromkeys(records(joined))] == records(read) and len(records(read)) > 30


@thorough
def test_boltzs_client_and_parsers(server, planted):
    script = f"""
from pathlib import Path
from boltz.data.msa.mmseqs2 import run_mmseqs2
from boltz.data.parse.a3m import parse_a3m
from boltz.data.parse.csv import parse_csv
key = {{"Content-Type": "application/json", "X-API-Key": "{TOKEN}"}}
paired = run_mmseqs2(chains, "work", use_pairing=True, host_url=url, auth_headers=key)
unpaired = run_mmseqs2(
    chains, "work", host_url=url, msa_server_username="me", msa_server_password="{TOKEN}"
)
Path("served.a3m").write_text(unpaired[0])
found = [parse_a3m(Path(name), None) for name in ("served.a3m", "out/one.a3m")]
found.append(parse_csv(Path("out/duo_1.csv")))
print(json.dumps([paired, *(each.sequences.tolist() for each in found)]))
"""
    entries = {"one": planted.chains[0], "duo": ":".join(planted.chains[:2])}
    lsdbs.a3m(entries, planted.main, "out", environmental=planted.environmental)
    paired, served, written, table = client(script, server.url, *planted.chains[:2])
    assert [len(records(block)) for block in paired] == [4, 4]
    assert served == written and [row[1] for row in table] == [0, 1, 2, 3] + [-1] * 8
    assert {row[3] - row[2] for row in served + table} == {120} and len(served) == 12


@thorough
def test_protenixs_client(server, planted):
    script = """
import contextlib
from pathlib import Path
from protenix.web_service.colab_request_utils import run_mmseqs2_service
named = [f">query_{k}\\n{chain}\\n" for k, chain in enumerate(chains)]
given = {"host_url": url, "user_agent": "test", "server_mode": "colabfold"}
with contextlib.redirect_stdout(sys.stderr):
    run_mmseqs2_service(named[0], "one", **given)
    run_mmseqs2_service("".join(named), "all", use_pairing=True, **given)
print(json.dumps([path.read_text() for path in sorted(Path().glob("*/?/*pairing.a3m"))]))
"""
    texts = client(script, f"{server.url}/token/{TOKEN}", *planted.chains)
    assert [len(records(text)) for text in texts] == [3, 3, 3, 12]


def test_a_ticket_of_one_sequence_comes_as_one_a3m_too(server, planted):
    def as_a3m(ticket):
        route = f"/api/jobs/{ticket['id']}/result?outfmt=a3m"
        return server.call("GET", route, Authorization=f"Bearer {TOKEN}")

    files = members(server, ticket := submit(server, numbered(planted.chains[0])))
    (main,), (more,) = files["uniref.a3m"], files[ENVIRONMENTAL]
    assert (
        records(as_a3m(ticket).body.decode()) == records(main) + records(more)[1:] != records(main)
    )
    members(server, ticket := submit(server, numbered(*planted.chains[:2])))
    assert as_a3m(ticket).status == 422
