"""Measures the support of a tree's branches by Felsenstein's bootstrap, on all ranks."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.msa.rows import AlignedRows
from lsdbs.kernels.devices import Cpu
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress
from lsdbs.trees.clustering import join_neighbours
from lsdbs.trees.tree import Tree
from lsdbs.worker.items import Arrays

_PACE = 2e9  # pairs of residues that a thread compares in a second
_ROW_SECONDS = 3e-5
_SHORTEST_BRANCH = 1e-9  # a shorter one comes from a tie, which is always broken in the same way


def bootstrap(master: Master, rows: AlignedRows, replicates: int, progress: Progress) -> Tree:
    """Returns the alignment's tree, with the share of resampled trees that have each branch."""
    splits = _splits(tree := rows.tree)
    counts = np.zeros(len(splits), np.int64)

    def tally(replicate: int, arrays: Arrays) -> None:
        counts[np.isin(splits, arrays[0])] += 1

    seconds = len(rows) * (len(rows.letters) / 2 / _PACE + _ROW_SECONDS)
    master.share(rows)
    master.map(_resampled_splits, int, [seconds] * replicates, tally, progress).wait()
    return replace(tree, support=(100 * counts // replicates).tolist())


def _resampled_splits(rows: AlignedRows, cpu: Cpu, replicate: int) -> Arrays:
    width = rows.layout.width
    drawn = _random_numbers(replicate + 1, width) % np.uint64(width)
    distances = rows.distances(np.bincount(drawn.astype(np.int64), minlength=width))
    tree = join_neighbours(distances, len(rows))
    lengths = np.array(tree.lengths)
    for a, b in tree.joins[-1:]:  # the root only halves a branch
        lengths[[a, b]] = lengths[a] + lengths[b]
    return [_splits(tree)[lengths[tree.leaves :] > _SHORTEST_BRANCH]]


def _splits(tree: Tree) -> NDArray[np.uint64]:
    """Hashes, for each join, how the branch above it divides the leaves."""
    keys = _random_numbers(0, tree.leaves).tolist()
    for a, b in tree.joins:
        keys.append(keys[a] ^ keys[b])
    return np.array([min(key, key ^ keys[-1]) for key in keys[tree.leaves :]], np.uint64)


def _random_numbers(seed: int, count: int) -> NDArray[np.uint64]:
    """Returns PCG64's raw output, which NumPy keeps the same from version to version."""
    return np.random.PCG64(seed).random_raw(count)
