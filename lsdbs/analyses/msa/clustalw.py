"""Aligns as ClustalW (Thompson, Higgins and Gibson 1994): by distances, a tree and profiles."""

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.distances.analysis import compute_distances
from lsdbs.analyses.distances.bands import gathered
from lsdbs.analyses.msa.layout import Indices, Layout
from lsdbs.analyses.msa.profiles import ProfileJoiner
from lsdbs.analyses.msa.progressive import align_along
from lsdbs.database.sequences import Sequences
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress
from lsdbs.scoring.scheme import Scoring
from lsdbs.trees.clustering import join_neighbours
from lsdbs.trees.tree import Tree
from lsdbs.trees.weights import balanced, leaf_weights

_DIVERGENT = 0.5  # a sequence that has no other nearer than this is added last


def align_as_clustalw(
    master: Master,
    sequences: Sequences,
    scoring: Scoring,
    nucleic: bool,
    guide: Tree | None,
    progress: Progress,
) -> Layout:
    count = len(sequences)
    condensed = gathered(compute_distances(master, sequences, scoring, progress), count)
    distances = _DistanceMatrix(condensed.astype(np.float32), count)
    tree = balanced(join_neighbours(condensed, count))
    weights = leaf_weights(tree)
    joiner = ProfileJoiner(sequences, weights, nucleic, distances.least_between)
    order = guide or _with_divergent_last(tree, distances.nearest())
    return align_along(order, sequences.lengths(), weights.astype(np.float32), joiner)


def _with_divergent_last(tree: Tree, nearest: NDArray[np.float32]) -> Tree:
    order = np.argsort(nearest, kind="stable").tolist()
    close = max(int(np.count_nonzero(nearest <= _DIVERGENT)), 1)
    core = tree.pruned_to(order[:close])
    nodes = order[:close] + list(range(tree.leaves, tree.leaves + close - 1))
    joins, top = [(nodes[a], nodes[b]) for a, b in core.joins], nodes[-1]
    for leaf in order[close:]:
        joins.append((leaf, top))
        top = tree.leaves + len(joins) - 1
    return Tree(joins, [0.0] * len(tree.lengths))


class _DistanceMatrix:
    """Reads a condensed distance matrix as a square one."""

    def __init__(self, condensed: NDArray[np.float32], count: int) -> None:
        self._condensed, self._rows = condensed, np.arange(count)
        self._shifts = self._rows * (2 * count - self._rows - 3) // 2 - 1

    def least_between(self, these: Indices, those: Indices) -> float:
        few, many = sorted([these, those], key=len)
        parts = np.array_split(few[:, None], 1 + len(few) * len(many) // 1_000_000)
        return min(float(self._at(part, many).min(initial=1)) for part in parts)

    def nearest(self) -> NDArray[np.float32]:
        """Returns each sequence's distance to its nearest neighbour."""
        least = np.ones(len(self._rows), np.float32)
        for row, shift in enumerate(self._shifts[:-1].tolist()):
            later = self._condensed[shift + row + 1 : shift + len(least)]
            least[row] = min(least[row], later.min())
            np.minimum(least[row + 1 :], later, out=least[row + 1 :])
        return least

    def _at(self, a: Indices, b: Indices) -> NDArray[np.float32]:
        return np.asarray(self._condensed[self._shifts[np.minimum(a, b)] + np.maximum(a, b)])
