"""Finds floors for so many queries that their best hits could not be kept in memory."""

import numpy as np
from numpy.typing import NDArray

_LEVELS = 32 * 2 ** (np.arange(64) / 8)  # of scores
BYTES_PER_QUERY = 4 * len(_LEVELS)


class Tally:
    """Counts each query's hits by the level that their scores reach."""

    def __init__(self, queries: int, top: int) -> None:
        self._counts, self._top = np.zeros((queries, len(_LEVELS)), np.uint32), top

    def add(
        self, queries: NDArray[np.int32], scores: NDArray[np.number]
    ) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
        """Returns those of the queries that have more than `top` hits at some level or above.

        With each comes the highest such level, below which no hit of it can be of use.
        """
        levels = _LEVELS.searchsorted(scores, "right") - 1
        queries, levels = queries[levels >= 0], levels[levels >= 0]
        np.add.at(self._counts, (queries, levels), np.uint32(1))
        queries = np.flatnonzero(np.bincount(queries)).astype(np.int32)
        at_least = self._counts[queries, ::-1].cumsum(axis=1, dtype=np.uint32)
        full = (at_least > self._top).sum(axis=1)
        return queries[full > 0], _LEVELS[full[full > 0] - 1]
