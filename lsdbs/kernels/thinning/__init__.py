"""Thins the rows of an a3m to a varied set, and measures how deep it really is."""

from collections.abc import Sequence
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels import _native
from lsdbs.kernels.devices import Cpu

_INSERTIONS = ascii_lowercase.encode()


class Thinning(NamedTuple):
    """Says which rows are kept. By default all are."""

    max_identity: float = 100  # of a row's residues with any row that is kept before it, in percent
    diversity: int = 0  # rows that are enough for a position, in each band of identity to the query

    def choose(self, cpu: Cpu, query: bytes, rows: Sequence[bytes]) -> list[int]:
        """Returns the places of the rows to keep, which are given in order of merit."""
        if self == Thinning():
            return list(range(len(rows)))
        kept = np.empty(1 + len(rows), bool)
        _native.thin(cpu, _without_insertions([query, *rows]), *self, kept)
        return np.flatnonzero(kept[1:]).tolist()


def effective_depth(cpu: Cpu, query: bytes, rows: Sequence[bytes]) -> int:
    """Counts the query, and the rows that are at most 80% identical to any counted before them."""
    return 1 + len(Thinning(80).choose(cpu, query, rows))


def _without_insertions(rows: Sequence[bytes]) -> NDArray[np.uint8]:
    grid = np.empty((len(rows), len(rows[0])), np.uint8)
    for line, row in zip(grid, rows, strict=True):
        line[:] = np.frombuffer(row.translate(None, _INSERTIONS), np.uint8)
    return grid
