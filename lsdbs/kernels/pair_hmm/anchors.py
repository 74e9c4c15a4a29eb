"""Cuts the DP matrices of long nucleotide sequences into the windows between their anchors.

cpu/anchors.hpp says what an anchor is. A window includes one match of the anchor at each end.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsdbs.database.sequences import Sequences
from lsdbs.kernels import _native

Integers = NDArray[np.int64]


class Plan(NamedTuple):
    """Lists the windows of some pairs. A pair has one more than it has anchors."""

    firsts: Integers  # each pair's first window, and the end of the last pair's
    windows: Integers  # [window, rows or columns, first or stop], as places in the codes
    # [window, 3]: its first row and column in the pair, and the anchored matches just before those.
    corners: NDArray[np.int32]

    def cells(self) -> Integers:
        """Returns the DP cells in the windows of each pair."""
        return np.add.reduceat(np.diff(self.windows).prod(axis=(1, 2)), self.firsts[:-1])

    def anchored(self) -> Integers:
        """Returns the matches of each pair that lie between its windows."""
        return np.add.reduceat(self.corners[:, 2], self.firsts[:-1], dtype=np.int64)


def plan_windows(
    sequences: Sequences, rows: Integers, columns: Integers, whole_cells: float
) -> Plan:
    """Plans a window for each pair of up to `whole_cells`, and finds the anchors of the others."""
    pairs = np.stack([rows, columns], axis=1)
    lengths, counts = sequences.lengths(pairs), np.zeros(len(pairs), np.int64)
    is_long = lengths.prod(axis=1) > whole_cells
    long_counts = counts[is_long]
    found = _native.find_anchors(sequences, rows[is_long], columns[is_long], long_counts)
    counts[is_long], found = long_counts, found.reshape(-1, 3)  # each a row, column and length
    firsts = np.concatenate([[0], np.cumsum(counts + 1)])

    # Anchor k of pair p lies between windows k + p and k + p + 1.
    before = np.arange(len(found)) + np.arange(len(pairs)).repeat(counts)
    corners, stops = np.zeros((firsts[-1], 3), np.int32), lengths.repeat(counts + 1, axis=0)
    stops[before] = found[:, :2] + 1
    corners[before + 1, :2] = found[:, :2] + found[:, 2:] - 1
    corners[before + 1, 2] = found[:, 2] - 2
    origins = sequences.offsets[pairs].repeat(counts + 1, axis=0)
    return Plan(firsts, np.stack([origins + corners[:, :2], origins + stops], axis=2), corners)
