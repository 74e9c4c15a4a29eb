"""The native code that joins two groups gives what dense arrays and plain loops give."""

from itertools import product

import numpy as np
import pytest
from sequences import capped, mutated, protein

from lsdbs.analyses.msa.layout import Layout
from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.joins import Evidence, Profile, align_profiles, best_path
from lsdbs.kernels.pair_hmm import CERTAIN, posterior_decoder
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


@pytest.mark.parametrize("seed", range(6))
def test_sums_products_and_merges_of_posteriors(rng, seed):
    root = protein(rng, 30)
    members = [mutated(rng, root, 0.8)[:45] for _ in range(6)]
    lengths, width = np.array(list(map(len, members))), 70
    rows, columns = np.triu_indices(6, 1)
    hmm = posterior_decoder(Cpu.choose(), capped(PairModel.of_proteins(), members))
    posteriors, evidence = hmm.posteriors(rows, columns), Evidence(lengths)
    dense = {(k, k): np.eye(length) for k, length in enumerate(lengths)}
    for a, b, start, count in zip(*posteriors[:4], strict=True):
        i, j, probabilities = posteriors.matches[start : start + count].T
        dense[a, b] = np.zeros(lengths[[a, b]])
        dense[a, b][i, j] = probabilities / CERTAIN
        dense[b, a] = dense[a, b].T
    squares = [np.square(dense[pair]).sum() for pair in zip(rows, columns, strict=True)]
    assert evidence.add(posteriors) == pytest.approx(squares)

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
