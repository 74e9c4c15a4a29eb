"""The native code that joins two groups gives what dense arrays and plain loops give."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from sequences import dna, hmm_problem, listed_matches, mutated, protein

from lsdbs.analyses.msa.layout import Layout
from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.joins import (
    Evidence,
    GapCosts,
    Profile,
    align_profiles,
    best_gapped_path,
    best_path,
)
from lsdbs.kernels.pair_hmm import posterior_decoder
from lsdbs.scoring.pair_model import PairModel


def heaviest_path(cells):
    best = np.zeros(np.add(cells.shape, 1))
    for i, j in np.ndindex(cells.shape):
        best[i + 1, j + 1] = max(best[i, j] + cells[i, j], best[i, j + 1], best[i + 1, j])
    return best[-1, -1]


def assert_heaviest(sparse, cells):
    partners = best_path(sparse)
    rows = np.flatnonzero(partners >= 0)
    assert (np.diff(partners[rows]) > 0).all()
    assert cells[rows, partners[rows]].sum() == pytest.approx(heaviest_path(cells), rel=1e-5)


def scattered(rng, length, width):
    return np.array(sorted(rng.sample(range(width), length)), np.int32)


def evidence_of(model, members):
    """With the same posteriors as a dense matrix for each ordered pair."""
    lengths, (rows, columns) = np.array(list(map(len, members))), np.triu_indices(len(members), 1)
    hmm = posterior_decoder(Cpu.choose(), hmm_problem(model, members))
    posteriors, evidence = hmm.posteriors(rows, columns), Evidence(lengths)
    dense = {(k, k): np.eye(length) for k, length in enumerate(lengths)}
    for pair, (a, b) in enumerate(zip(rows, columns, strict=True)):
        dense[a, b] = np.zeros(lengths[[a, b]])
        for i, j, probability in listed_matches(posteriors, pair):
            dense[a, b][i, j] += probability
        dense[b, a] = dense[a, b].T
    squares = [np.square(dense[pair]).sum() for pair in zip(rows, columns, strict=True)]
    assert evidence.add(posteriors) == pytest.approx(squares)
    return evidence, dense


@pytest.mark.parametrize("seed", range(6))
def test_sums_products_and_merges_of_posteriors(rng, seed):
    root = protein(rng, 30)
    members = [mutated(rng, root, 0.8)[:45] for _ in range(6)]
    lengths, width = np.array(list(map(len, members))), 70
    evidence, dense = evidence_of(PairModel.of_proteins(), members)

    layout = Layout.pack([scattered(rng, length, width) for length in lengths], width)
    weights = np.array([rng.random() for _ in members], np.float32)

    def summed(these, those):
        cells = np.zeros((width, width))
        for a, b in product(these, those):
            cells[np.ix_(layout[a], layout[b])] += weights[a] * weights[b] * dense[a, b]
        sides = (layout.side(np.array(group), weights[group]) for group in (these, those))
        return evidence.sum(*sides), cells

    (x, x_cells), (y, y_cells) = summed([0, 3, 5], [1, 3]), summed([0, 3, 5], [2, 4])
    assert_heaviest(x, x_cells)
    assert_heaviest(x.transposed_times(y), x_cells.T @ y_cells)
    x_places, y_places = scattered(rng, width, 90), scattered(rng, width, 90)
    both = np.zeros((width, 90))
    both[:, x_places] += x_cells
    both[:, y_places] += y_cells
    assert_heaviest(x.merged(x_places, y, y_places, 90), both)


def test_anchors_count_as_certain_matches(rng):
    root = dna(rng, 200)
    model = replace(PairModel.of_nucleotides(), whole_cells=0)
    evidence, dense = evidence_of(model, [root, root[:90] + root[97:]])
    assert (dense[0, 1] == 1).sum() > 150
    assert_heaviest(evidence.sum(evidence.alone(1), evidence.alone(0)), dense[1, 0])


def test_support_is_the_weighted_posteriors_within_a_column(rng):
    root = protein(rng, 30)
    members = [mutated(rng, root, 0.3)[:20] for _ in range(5)]
    evidence, dense = evidence_of(PairModel.of_proteins(), members)
    layout = Layout.pack([scattered(rng, len(each), 22) for each in members], 22)
    weights, sums = np.arange(1, 6, dtype=np.float32), np.zeros(len(layout.places), np.float32)
    everyone = layout.side(np.arange(5), weights)
    evidence.add_support(everyone, everyone, sums)
    for a in range(5):
        pairs = (
            weights[b] * dense[a, b] * (layout[a][:, None] == layout[b]) for b in {*range(5)} - {a}
        )
        assert sums[layout.residues(a)] == pytest.approx(sum(pairs).sum(axis=1), rel=1e-5)
    assert sums.sum() > 10


def best_gapped_score(cells, a, b, pairs):
    """Of all ways through these pairs of columns, with gaps of any length."""

    def gap(own, place, facing):
        opening = own.opening[place] * (facing[0] + facing[-1]) / 2
        return opening + own.extension[place] * facing.sum() if place else 0

    best = np.zeros(np.add(cells.shape, 1))
    for i, j in list(np.ndindex(best.shape))[1:]:
        ways = [best[k, j] - gap(b, j, a.occupancy[k:i]) for k in range(i)]
        ways += [best[i, k] - gap(a, i, b.occupancy[k:j]) for k in range(j)]
        ways += [best[i - 1, j - 1] + cells[i - 1, j - 1]] if (i - 1, j - 1) in pairs else []
        best[i, j] = max(ways)
    return best[-1, -1]


def test_a_gapped_path_is_as_good_as_by_trying_every_gap(rng):
    def costs(width):
        opening, extension = ([rng.random() * most for _ in range(width + 1)] for most in (1, 0.05))
        return GapCosts(*(np.array(each, np.float32) for each in (opening, extension, [1] * width)))

    for _ in range(40):
        root = protein(rng, 14)
        members = [mutated(rng, root, 0.7)[:16] for _ in range(2)]
        evidence, dense = evidence_of(PairModel.of_proteins(), members)
        a, b = (costs(len(each)) for each in members)
        partners = best_gapped_path(evidence.sum(evidence.alone(0), evidence.alone(1)), a, b, 32)
        pairs = {(i, j) for i, j in enumerate(partners.tolist()) if j >= 0}
        wanted = best_gapped_score(dense[0, 1], a, b, set(np.ndindex(dense[0, 1].shape)))
        assert best_gapped_score(dense[0, 1], a, b, pairs) == pytest.approx(wanted, abs=1e-5)
        assert all((i < k) == (j < m) for i, j in pairs for k, m in pairs)


def best_score(a, b, pairs):
    """Of all ways through these pairs of columns, with gaps of any length."""

    def gap(own, place, other, start, end):
        opening = own.opening[place] + other.opening[[start, end]].mean()
        return opening + (end - start) * own.extension[place] if 0 < place < len(own.letters) else 0

    scores = a.letters @ b.letters.T
    best = np.zeros(np.add(scores.shape, 1))
    for i, j in list(np.ndindex(best.shape))[1:]:
        ways = [best[k, j] - gap(b, j, a, k, i) for k in range(i)]
        ways += [best[i, k] - gap(a, i, b, k, j) for k in range(j)]
        ways += [best[i - 1, j - 1] + scores[i - 1, j - 1]] if (i - 1, j - 1) in pairs else []
        best[i, j] = max(ways)
    return best[-1, -1]


def test_profiles_align_as_by_trying_every_gap():
    random = np.random.default_rng(0)

    def profile():
        width = random.integers(1, 12)
        costs = random.integers(0, [[9], [3]], (2, width + 1)).astype(np.float32)
        return Profile(random.integers(-2, 3, (width, 3)).astype(np.float32), *costs)

    for _ in range(200):
        a, b = profile(), profile()
        pairs = {(i, j) for i, j in enumerate(align_profiles(a, b).tolist()) if j >= 0}
        any_pairs = set(np.ndindex(len(a.letters), len(b.letters)))
        assert best_score(a, b, pairs) == best_score(a, b, any_pairs)
        assert all((i < k) == (j < m) for i, j in pairs for k, m in pairs)
