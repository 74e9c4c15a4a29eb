"""`lsdbs a3m` writes the alignments of proteins and complexes, and `search` can thin its own."""

import csv
from pathlib import Path

import pytest
from planted import columns, plant, records
from sequences import background, mutated
from tools import refusal, run, write_fasta

import lsdbs


@pytest.fixture
def planted():
    return plant(Path())


@pytest.fixture(params=["pssms", "jackhmmer"])
def method(request):
    return request.param


def files(folder):
    return {path.name: path.read_text() for path in Path(folder).iterdir()}


def names(text):
    return [name for name, _ in records(text)]


def test_a_protein_gets_its_relatives_from_both_databases(planted, method):
    chain = planted.chains[0]
    (line,) = lsdbs.a3m(
        {"mine too": chain}, planted.main, "out", environmental="env.fa", method=method
    )
    text = files("out")["mine.a3m"]
    query, *rows = records(text)
    assert query == ("mine too", chain)
    kinds = "orthologue0_", "paralogue0_"
    assert {*names(text)[1:9]} == {f"{kind}{taxon}" for kind in kinds for taxon in (1, 2, 3, 4)}
    assert sorted(names(text)[9:]) == ["metagenome0", "metagenome2", "metagenome4"]
    for header, (name, row) in zip(text.splitlines()[2::2], rows, strict=True):
        first, last, length, start, end, whole = map(int, header.split("\t")[4:])
        assert row.replace("-", "").upper() == planted.proteins[name][start : end + 1]
        assert (len(columns(row)), whole) == (len(chain), len(planted.proteins[name]))
        assert (len(row) - len(row.lstrip("-")), len(columns(row).rstrip("-"))) == (first, last + 1)
        assert length == len(chain)
    assert (line["rows"], line["environmental_rows"], line["boltz"]) == (9, 3, "mine.a3m")
    assert 5 <= line["effective"] < 9
    with Path("out/depths.tsv").open() as file:
        assert [*csv.DictReader(file, delimiter="\t")] == [{k: str(v) for k, v in line.items()}]


def test_the_pssm_finds_what_the_chain_alone_does_not(rng):
    chain = background(rng, 150)

    def relative(rate):
        """Only every third position is conserved."""
        return "".join(
            background(rng, 1) if k % 3 and rng.random() < rate else a for k, a in enumerate(chain)
        )

    write_fasta("main.fa", [relative(0.7) for _ in range(60)])
    write_fasta("env.fa", [relative(1)[k : k + 36] for k in range(100)])
    plain, iterated = (
        lsdbs.a3m({"q": chain}, "main.fa", "out", environmental="env.fa", iterations=n)[0]
        for n in (1, 3)
    )
    assert iterated["environmental_rows"] > 2 * plain["environmental_rows"]


@pytest.mark.parametrize(
    ("pairing", "taxa"), [("greedy", {2, 3, 4}), ("complete", {3, 4}), ("none", ())]
)
def test_a_complex_pairs_each_taxons_best_hits(planted, pairing, taxa):
    a, b, c = planted.chains
    Path("q.fa").write_text(f">trio\n{a}:{b}:\n{a.lower()} : {c}*\n")
    run("a3m", "q.fa", planted.main, "-o", "out", "--pairing", pairing)
    found = files("out")
    head, *lines = found["trio.a3m"].splitlines()
    assert [head, *lines[:2]] == ["#120,90,150\t2,1,1", ">101\t102\t103", a + b + c]
    assert {len(columns(row)) for row in lines[1::2]} == {360}
    paired = lines[2 : lines.index(">101") : 2]
    assert {*paired} == {
        f">orthologue0_{t}\torthologue1_{t}\t{'none' if t == 2 else 'orthologue2'}_{t}"
        for t in taxa
    }
    assert pairing != "greedy" or paired[-1].endswith("none_2")
    for k, chain in enumerate(planted.chains):
        head, query, *rows = csv.reader(found[f"trio_{k + 1}.csv"].splitlines())
        assert (head, query) == (["key", "sequence"], ["0", chain])
        keyed = {int(key): row.replace("-", "").upper() for key, row in rows if key != "-1"}
        wanted = {n: line[1:].split("\t")[k] for n, line in enumerate(paired, 1)}
        assert keyed.keys() == {n for n, name in wanted.items() if name != "none_2"}
        assert all(row in planted.proteins[wanted[n]] for n, row in keyed.items())


def test_another_database_for_pairing_and_one_without_taxa(planted, method):
    write_fasta("q.fa", {"duo": ":".join(planted.chains[:2])})
    assert "env.fa: names no taxa" in run("a3m", "q.fa", "env.fa", "-o", "out").stderr
    found = lsdbs.a3m("q.fa", "env.fa", "out", pairing_database=planted.main, method=method)
    assert [(line["rows"], line["paired_rows"]) for line in found] == [(4, 3), (4, 3)]


def test_chains_without_relatives(planted, method):
    odd = {"one": "M", "unknown": "X" * 40, "same": "Q" * 50, "dimer": "MKW:MKW", "odd": "M:UO*B"}
    lsdbs.a3m(odd, planted.main, "out", environmental="env.fa", method=method)
    found = files("out")
    assert all(found[f"{name}.a3m"] == f">{name}\n{odd[name]}\n" for name in [*odd][:3])
    assert found["dimer.a3m"] == "#3\t2\n>101\nMKW\n"
    assert found["odd.a3m"] == "#1,4\t1,1\n>101\t102\nMUOXB\n>101\nM----\n>102\n-UOXB\n"


def test_the_same_files_alone_in_batches_on_ranks_and_after_a_stop(planted, method, monkeypatch):
    a, b, c = planted.chains
    entries = {"a": a, "none": "MKWVTFISLL", "bc": f"{b}:{c}", "ab": f"{a}:{b}"}
    words = "a3m", write_fasta("q.fa", entries), planted.main, "--environmental", "env.fa", "-o"
    run(*words, "together", "--method", method)
    run(*words, "ranks", "--method", method, ranks=2)
    options = {"environmental": "env.fa", "method": method}
    monkeypatch.setattr(f"lsdbs.analyses.a3m.{method}.BATCH_CHAINS", 1)
    monkeypatch.setattr("lsdbs.analyses.a3m.pssms._TRACED_CELLS", 200)

    def stop(done):
        if done > 0.6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lsdbs.a3m("q.fa", planted.main, "resumed", progress=stop, **options)
    assert any(Path("resumed.checkpoint").glob("*.piece")) and not Path("resumed").exists()
    with pytest.raises(lsdbs.LsdbsError, match="checkpoint"):
        lsdbs.a3m("q.fa", planted.main, "resumed", method=method)
    with lsdbs.Session() as session:
        session.a3m("q.fa", session.open(planted.main), "resumed", **options)
    assert files("together") == files("ranks") == files("resumed")


def test_coverage_and_thinning(rng):
    chain = background(rng, 200)
    near = [mutated(rng, chain, 0.3) for _ in range(10)]
    write_fasta("db.fa", [*near, *near, mutated(rng, chain, 0.3)[:70]])

    def rows(**options):
        return lsdbs.a3m({"q": chain}, "db.fa", "out", **options)[0]["rows"]

    assert [rows(), rows(min_query_coverage=50), rows(max_identity=100, diversity=0)] == [
        12,
        11,
        22,
    ]
    assert rows(top=4, max_identity=100) == 5 and 2 <= rows(diversity=1) < 8


def test_search_thins_an_a3m_in_the_same_way(planted):
    write_fasta("q.fa", {"a": planted.chains[0], "b": planted.chains[1]})
    lsdbs.a3m("q.fa", planted.main, "own", max_identity=70)
    words = (
        "search",
        "q.fa",
        planted.main,
        "--iterations",
        3,
        "--evalue",
        0.01,
        "--max-identity",
        70,
    )
    said = run(*words, "--diversity", 3000, "--outfmt", "a3m", "-o", "searched").stderr
    run(*words, "--diversity", 3000, "-o", "hits.h5")
    run("export", "hits.h5", "--outfmt", "a3m", "-o", "exported")
    assert files("searched") == files("exported")
    for name, text in files("searched").items():
        rows = [row for _, row in records(text)]
        assert rows == [row for _, row in records(files("own")[name])] and 1 < len(rows) < 9
        assert f"{name[0]}: {len(rows)} of 10 rows, {len(rows)} effective" in said
    assert "need --outfmt a3m" in refusal(*words, status=2)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (">a\nMKW\n>b\nMKW::MK\n", "q.fa: record 2 (b): chain 2 is empty"),
        (">a\nMKW:smiles|CC\n", "'|'"),
        (">a\n" + "M" * 100_001, "100,000"),
        ("", "holds no sequences"),
    ],
    ids=range(4),
)
def test_bad_input_leaves_nothing_behind(planted, text, why):
    Path("q.fa").write_text(text)
    assert why in refusal("a3m", "q.fa", planted.main, "-o", "out")
    assert sorted(path.name for path in Path().iterdir()) == ["env.fa", "main.fa", "q.fa"]
