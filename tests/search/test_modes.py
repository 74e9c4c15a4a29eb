"""Global and hybrid searches, and their plot."""

from pathlib import Path

import numpy as np
import parasail
import pytest
from matplotlib.image import imread
from sequences import mutated, parasail_scores, protein, rescored
from tools import QUERIES, refusal, run, write_fasta

import lsdbs
from lsdbs.analyses.search import plot, scan
from lsdbs.scoring.scheme import load_scoring


@pytest.fixture
def case(rng):
    """Queries, subjects, and tables of their local and global scores."""
    queries = [protein(rng, 100), protein(rng, 50)]
    subjects = [protein(rng, length) for length in range(30, 130)]
    subjects += [queries[0][:79], queries[0][:80], queries[0] + "A" * 20, queries[0] + "A" * 21]
    subjects += [mutated(rng, queries[1]), protein(rng, 400) + queries[1]]
    write_fasta("q.fa", queries), write_fasta("s.fa", subjects)
    functions = parasail.sw_scan_32, parasail.nw_scan_32
    return queries, subjects, *(parasail_scores(queries, subjects, function=f) for f in functions)


def pairs(hits):
    return tuple(np.array([int(name[1:]) for name in hits[side]]) for side in ("qseqid", "sseqid"))


def ranked(scores, wanted, top):
    """Each query's best subjects among the wanted, with ties in the database's order."""
    rows = (np.argsort(-row, kind="stable") for row in scores)
    return [s for q, row in enumerate(rows) for s in row[wanted[q, row]][: top or None]]


@pytest.mark.parametrize("top", [0, 7])
def test_global_ranks_every_subject_and_uses_up_both_sequences(case, top, monkeypatch):
    monkeypatch.setattr(scan, "_PAIRS_AT_ONCE", 20)
    queries, subjects, _, scores = case
    hits = lsdbs.search("q.fa", "s.fa", mode="global", top=top)
    assert pairs(hits)[1].tolist() == ranked(scores, np.ones_like(scores, bool), top)
    assert hits["score"].tolist() == hits["global_score"].tolist() == scores[pairs(hits)].tolist()
    assert np.isnan(hits["evalue"]).all() and hits["score"].min() < 0
    for q, s, *rows in zip(*pairs(hits), hits["qseq"], hits["sseq"], strict=True):
        assert [row.replace("-", "") for row in rows] == [queries[q], subjects[s]]
        assert rescored(load_scoring(), *rows) == scores[q, s]


@pytest.mark.parametrize(("window", "low", "high"), [(None, 80, 120), ("50-100", 50, 100)])
def test_hybrid_adds_global_scores_within_the_window(case, window, low, high):
    _, _, _, scores = case
    local = lsdbs.search("q.fa", "s.fa", evalue=1e9)
    hits = lsdbs.search("q.fa", "s.fa", evalue=1e9, mode="hybrid", window=window)
    assert hits["sseq"] == local["sseq"] and (hits["evalue"] == local["evalue"]).all()
    percent = 100 * hits["slen"] / hits["qlen"]
    assert {low, high} <= set(percent)
    inside = (low <= percent) & (percent <= high)
    wanted = np.where(inside, scores[pairs(hits)], np.nan)
    np.testing.assert_array_equal(hits["global_score"], wanted)


@pytest.mark.parametrize("top", [0, 5])
def test_rank_by_global_takes_the_whole_window(case, top):
    queries, subjects, local, scores = case
    inside = np.array(
        [[8 * len(q) <= 10 * len(s) <= 12 * len(q) for s in subjects] for q in queries]
    )
    hits = lsdbs.search("q.fa", "s.fa", mode="hybrid", rank_by="global", top=top)
    assert pairs(hits)[1].tolist() == ranked(scores, inside, top)
    assert hits["global_score"].tolist() == scores[pairs(hits)].tolist()
    assert hits["score"].tolist() == local[pairs(hits)].tolist() and hits["evalue"].max() > 1


def test_a_subject_in_the_window_may_have_no_local_alignment():
    words = "search", write_fasta("q.fa", ["WWWWW"]), write_fasta("s.fa", ["DDDDD"])
    words += "--mode", "hybrid", "--rank-by", "global"
    columns = "--outfmt", "table score global_score length pident qcovhsp qseq"
    assert run(*words, *columns).stdout.splitlines()[1] == "0\t-20\t0\t0.000\t0\t"
    assert "Global score = -20" in run(*words, "--outfmt", 0).stdout


def test_the_default_table_gains_a_column_and_hdf5_keeps_it(case):
    for mode, column in ("hybrid", 12), ("global", 10):
        table = run("search", "q.fa", "s.fa", "--mode", mode).stdout
        fields = [line.split("\t") for line in table.splitlines()]
        assert {len(each) for each in fields} == {13} and "NA" in {each[column] for each in fields}
        lsdbs.search("q.fa", "s.fa", "hits.h5", mode=mode)
        assert run("export", "hits.h5").stdout == table


def test_the_plot_has_every_subject_and_marks_the_hits(case, monkeypatch):
    drawn, draw = [], plot.Plot.draw
    monkeypatch.setattr(plot.Plot, "draw", lambda *words: (draw(*words), drawn.append(words[1])))
    hits = lsdbs.search("q.fa", "s.fa", mode="hybrid", evalue=1e-9, plot="scores.png")
    _, subjects, local, scores = case
    lengths = list(map(len, subjects))
    points = [sorted(each.get_offsets().tolist()) for each in drawn[0].axes[0].collections]
    assert points[0] == sorted(map(list, zip(lengths, local[0], strict=True)))
    assert points[2] == sorted(
        [n, s] for n, s in zip(lengths, scores[0], strict=True) if 80 <= n <= 120
    )
    assert [n for n, _ in points[1]] == sorted(hits["slen"][:4]) == [79, 80, 120, 121]
    assert imread("scores.png").std() > 0


@pytest.mark.parametrize("name", ["scores.svg", "scores.pdf"])
def test_a_plot_is_the_same_bytes_each_time(name):
    queries = write_fasta("q.fa", {r"$\oops$<b>": "MKWCHYFDEW"})
    pictures = set()
    for _ in range(2):
        lsdbs.search(queries, QUERIES, mode="global", plot=name)
        pictures.add(Path(name).read_bytes())
    assert len(pictures) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rank_by": "global"}, 'needs mode="hybrid"'),
        ({"window": (80, 120)}, 'needs mode="hybrid"'),
        ({"mode": "hybrid", "window": "120-80"}, "two whole percentages"),
        ({"mode": "global", "evalue": 1}, "no E-values"),
        ({"mode": "global", "rank_by": "evalue"}, "no E-values"),
        ({"mode": "global", "iterations": 2}, "no E-values"),
        ({"mode": "global", "composition": True}, "no E-values"),
        ({"mode": "hybrid", "rank_by": "global", "evalue": 1}, "only top cuts"),
        ({"plot": "scores.txt"}, "must end in"),
        ({"inclusion_evalue": 0.1}, "needs iterations"),
        ({"iterations": 0}, "from 1 to"),
        ({"iterations": 2, "evalue": 1e-5, "inclusion_evalue": 0.1}, "cannot be above"),
        ({"iterations": 2, "gap_open": 3}, "no statistics"),
        ({"save_pssm": "hits.tsv"}, "another file"),
        ({"taxids": 1, "exclude_taxids": "2,1"}, "both name 1"),
        ({"taxids": "human"}, "NCBI's numbers"),
        ({"taxonomy": "nodes.dmp"}, "needs taxids"),
    ],
)
def test_contradictions_are_wrong_usage(options, cause):
    with pytest.raises(lsdbs.UsageError, match=cause):
        lsdbs.search(QUERIES, QUERIES, "hits.tsv", **options)
    assert not list(Path().iterdir())


def test_wrong_usage_has_its_exit_status():
    assert "--mode hybrid" in refusal("search", QUERIES, QUERIES, "--rank-by", "global", status=2)
