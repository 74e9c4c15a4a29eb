"""Anchors lie on the true alignment, and change little of what the whole DP matrix gives."""

from dataclasses import replace

import numpy as np
import pytest
from sequences import all_posteriors, dna, evolved, hmm_problem, mutated, other_strand

from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.pair_hmm.anchors import plan_windows
from lsdbs.scoring.pair_model import PairModel

MODEL = PairModel.of_nucleotides()


def plan_of(a, b):
    return plan_windows(hmm_problem(MODEL, [a, b]).sequences, np.array([0]), np.array([1]), 0)


def anchored_pairs(a, b):
    corners = plan_of(a, b).corners.tolist()
    return [(i - k, j - k) for i, j, length in corners for k in range(length, 0, -1)]


@pytest.mark.parametrize(("rate", "least"), [(0.01, 0.9), (0.05, 0.7), (0.12, 0.3)])
def test_anchors_follow_a_simulated_history(rng, rate, least):
    root = dna(rng, 20_000)
    letters, origins = zip(*evolved(rng, root, rate, "ACGT"), strict=True)
    pairs = anchored_pairs(root, "".join(letters))
    assert len(pairs) > least * len(root)
    assert (np.diff(pairs, axis=0) > 0).all()
    assert np.mean([origins[j] == i for i, j in pairs]) > 0.99


def test_windows_and_anchors_tile_both_sequences(rng):
    root = dna(rng, 5000)
    pair = root, mutated(rng, root, 0.05, "ACGT")[300:]
    plan = plan_of(*pair)
    assert len(plan.windows) > 20
    sides = np.diff(plan.windows)[:, :, 0].sum(axis=0) + plan.anchored()
    assert sides.tolist() == list(map(len, pair))


def test_what_is_unrelated_or_ambiguous_has_no_anchor(rng):
    one, unit = dna(rng, 30_000), dna(rng, 40)
    for pair in (
        (one, dna(rng, 30_000)),
        (one, other_strand(one)),
        (unit * 100, unit * 90),
        ("N" * 3000, "N" * 3000),
        ("A", "A"),
    ):
        assert anchored_pairs(*pair) == []


def test_a_moved_piece_loses_to_the_longer_chain(rng):
    short, long = dna(rng, 500), dna(rng, 4000)
    assert {i - j for i, j in anchored_pairs(short + long, long + short)} == {500}


def test_a_run_of_unknown_bases_needs_no_window(rng):
    root = dna(rng, 9000)
    assert plan_of(root, root[:3000] + "N" * 3000 + root[6000:]).cells() < 1000


def test_anchored_posteriors_are_nearly_the_whole_matrixs(rng):
    root = dna(rng, 1500)
    members = [root, mutated(rng, root, 0.08, "ACGT")]
    anchored, whole = (
        all_posteriors(Cpu.choose(), hmm_problem(replace(MODEL, whole_cells=cells), members))[0, 1]
        for cells in (0, np.inf)
    )
    anchored, whole = ({(i, j) for i, j, p in each if p > 0.5} for each in (anchored, whole))
    assert len(anchored ^ whole) < 0.01 * len(whole)
