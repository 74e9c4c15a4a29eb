"""--all-against-all and --reciprocal give the rows of plain searches."""

import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sequences import mutated, protein, redundant
from tools import PROTEINS, QUERIES, ROOT, read_fasta, refusal, run, write_fasta

import lsdbs
from lsdbs.analyses.search import hit_lists, queries
from lsdbs.analyses.search.tally import Tally

COLUMNS = "6 std score qlen slen qseq sseq"

OPTIONS = st.fixed_dictionaries(
    {"evalue": st.sampled_from([1e-6, 0.1, 10, 10])},
    optional={
        "matrix": st.sampled_from(["BLOSUM45", "PAM30"]),
        "composition": st.booleans(),
        "keep_ties": st.booleans(),
        "no_self": st.booleans(),
        "rank_by": st.sampled_from(["evalue", "raw"]),
        "min_query_coverage": st.just(60),
        "min_identity": st.just(45),
        "db_size": st.just(10**6),
    },
)


@pytest.fixture(scope="module")
def proteins():
    """Families with copies, fragments and biased members, and one protein under two names."""
    rng = random.Random(0)
    roots = [protein(rng, rng.randint(15, 130)) for _ in range(25)]
    roots += [protein(rng, 50) + protein(rng, 40, "QQPS") for _ in range(5)]
    members = [mutated(rng, rng.choice(roots), rng.uniform(0.05, 0.7)) for _ in range(130)]
    members += [each[: len(each) // 2] for each in roots]
    named = {f"s{k} OX={k % 3 + 1}": each for k, each in enumerate(redundant(rng, members, 1))}
    return {"sp|P12345|A_HUMAN": roots[0], **named, "P12345": roots[0]}


def rows(*sets, outfmt=COLUMNS, **options):
    lsdbs.search(*sets, output="rows", outfmt=outfmt, **options)
    return Path("rows").read_text().splitlines()


@settings(max_examples=25)
@given(OPTIONS, st.sampled_from([0, 1, 4, 500]))
def test_all_against_all_gives_the_rows_of_the_plain_search(proteins, options, top):
    found = rows(proteins, all_against_all=True, top=top, **options)
    assert found == rows(proteins, proteins, top=top, **options) != []


@pytest.mark.parametrize(
    "options",
    [
        {"evalue": float("inf"), "top": 3, "outfmt": "0"},
        {"gap_open": 3, "gap_extend": 3, "top": 5},
        {"mode": "hybrid", "outfmt": "6 std global_score"},
        {"max_hsps": 0, "evalue": 0.01, "outfmt": "7"},
    ],
)
def test_without_a_cut_or_statistics_and_with_more_alignments(proteins, options):
    path = write_fasta("in.fa", proteins)
    assert rows(path, all_against_all=True, **options) == rows(path, path, **options) != []


def test_an_appended_database_whose_hits_go_to_disk(monkeypatch):
    monkeypatch.setattr(hit_lists, "_HELD_HITS", 1024)
    monkeypatch.setattr("lsdbs.master.collector.MOST_HELD_BYTES", 10_000)
    monkeypatch.setattr(queries, "_BATCH_RESIDUES", 20_000)
    lsdbs.makedb(PROTEINS, "db")
    lsdbs.makedb(QUERIES, "db", append=True)
    Path("both.fa").write_text(PROTEINS.read_text() + QUERIES.read_text())
    found = lsdbs.search("db", output="all.h5", all_against_all=True, top=7)
    wanted = lsdbs.search("both.fa", "db", "plain.h5", top=7)
    assert found.to_dataframe().equals(wanted.to_dataframe()) and len(found) > 2048
    facts = lsdbs.info("all.h5")
    assert (
        facts["all_against_all"] and facts["cut_short"] == lsdbs.info("plain.h5")["cut_short"] > 0
    )


@settings(max_examples=25)
@given(OPTIONS, st.integers(5, 200), st.sampled_from([700, 1 << 18]))
def test_reciprocal_hits_are_the_best_of_both_plain_searches(proteins, options, cut, batch):
    listed = [*proteins.items()]
    first, second = dict(listed[: cut + 3]), dict(listed[cut:])
    back = {tuple(row.split("\t")[1::-1]) for row in rows(second, first, top=1, **options)}
    best = rows(first, second, top=1, **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(queries, "_BATCH_RESIDUES", batch)
        found = rows(first, second, reciprocal=True, **options)
    assert found == [row for row in best if tuple(row.split("\t")[:2]) in back] != []


def test_the_filters_choose_the_second_set_of_a_reciprocal_search(proteins):
    listed = [*proteins.items()]
    first, second = dict(listed[:90]), dict(listed[90:])
    chosen = {name: letters for name, letters in second.items() if name.endswith("OX=2")}
    assert rows(first, second, reciprocal=True, taxids=2) == rows(first, chosen, reciprocal=True)


def test_a_query_whose_best_hit_prefers_another_has_none():
    (own, *_), rng = read_fasta(QUERIES).values(), random.Random(0)
    first = write_fasta("a.fa", {"far": mutated(rng, own, 0.3), "near": mutated(rng, own, 0.1)})
    done = run("search", first, write_fasta("b.fa", {"own": own}), "--reciprocal")
    assert [row.split("\t")[:2] for row in done.stdout.splitlines()] == [["near", "own"]]
    assert "cut" not in done.stderr and "warning" not in done.stderr


@given(st.randoms(use_true_random=True), st.integers(1, 9))
def test_a_tally_gives_a_floor_just_under_the_runner_up(rng, top):
    tally, seen = Tally(5, top), [[] for _ in range(5)]
    for _ in range(4):
        pairs = [(rng.randrange(5), rng.choice([20, 64, rng.uniform(1, 5000)])) for _ in range(20)]
        for query, score in pairs:
            seen[query].append(score)
        floors = dict(zip(*tally.add(*map(np.array, zip(*pairs, strict=True))), strict=True))
        for query in {query for query, score in pairs if score >= 32}:
            runner_up = [*sorted(seen[query], reverse=True)[top:], 0][0]
            assert (query in floors) == (runner_up >= 32)
            assert runner_up / 1.1 <= floors.get(query, runner_up) <= runner_up


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((QUERIES, PROTEINS, "--all-against-all"), "takes one set of sequences"),
        ((PROTEINS, "--all-against-all", "--reciprocal"), "cannot be used with --reciprocal"),
        ((PROTEINS, "--all-against-all", "--iterations", 2), "--iterations cannot be used"),
        ((PROTEINS, "--all-against-all", "--taxids", 9606), "`lsdbs getseq` extracts"),
        ((PROTEINS, "--all-against-all", "--query-format", "pssm"), "PSSMs and alignments"),
        ((PROTEINS, "--all-against-all", "--mode", "global"), "--mode global cannot be used"),
        ((PROTEINS, "--all-against-all", "--server", "http://127.0.0.1:9"), "with --server"),
        ((QUERIES, PROTEINS, "--reciprocal", "--top", 5), "takes no --top"),
        ((QUERIES, PROTEINS, "--reciprocal", "--top-per-region"), "cannot be used with"),
        ((QUERIES, PROTEINS, "--reciprocal", "--matrix", "skewed"), "needs a symmetric matrix"),
        ((QUERIES, PROTEINS, "--reciprocal", "--query-type", "dna"), "cannot be used with DNA"),
        ((ROOT / "examples/atpase.hmm", PROTEINS, "--reciprocal"), "not apply to profile HMMs"),
    ],
)
def test_refusals(words, message):
    Path("skewed").write_text("  A  C\nA  4  0\nC -1  9\n")
    assert message in refusal("search", *words, status=2)


def test_dna_and_alignments_are_not_taken_for_a_set_of_proteins():
    done = run("search", ROOT / "examples/contig.fasta", "--all-against-all", status=2)
    assert "--all-against-all cannot be used with DNA" in done.stderr
    write_fasta("family.a3m", ["MKWCHY", "MKW-HY"])
    assert "alignments as" in refusal("search", "family.a3m", "--all-against-all", status=2)
