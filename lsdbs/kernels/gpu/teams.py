"""Plans a launch of the kernels in which a team, of one thread or a warp, has a pair at a time."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.errors import DeviceError
from lsdbs.kernels.gpu import tuning
from lsdbs.kernels.gpu.card import Card
from lsdbs.kernels.gpu.kernel import UNLIMITED, Limits
from lsdbs.kernels.gpu.structs import LANES, PAIR_THREADS, STATE_BYTES

# How such a kernel is tried: as it usually runs, and then in slabs and with pauses.
CONDITIONS = UNLIMITED, Limits(strips=4, words=2000)
COPIES_FOR_A_BLOCK = 3  # of a trial in which each thread has a pair


def by_size(rows: NDArray[Any], columns: NDArray[Any]) -> Iterator[NDArray[np.int64]]:
    """Yields groups of pairs whose rows, and whose columns, are within a factor of two."""
    kinds = np.frexp(rows)[1] * 64 + np.frexp(columns)[1]
    return (np.flatnonzero(kinds == kind) for kind in np.unique(kinds))


def resident_threads(card: Card) -> int:
    return card.multiprocessors * tuning.PAIR_BLOCKS * PAIR_THREADS


class Teams(NamedTuple):
    pairs: int
    size: int  # in threads
    number: int  # in whole warps, whose scratch is interleaved

    @classmethod
    def for_pairs(cls, card: Card, pairs: int, size: int = 1) -> Self:
        threads = min(-(-pairs * size // LANES) * LANES, resident_threads(card))
        return cls(pairs, size, threads // size)

    @property
    def blocks(self) -> int:
        return -(-self.number * self.size // PAIR_THREADS)

    def words_for_each(self, card: Card) -> int:
        """Returns the scratch that a team may plan for, so that enough of them fit on the card."""
        words = card.scratch_bytes // 4 // min(self.number, tuning.LEAST_TEAMS)
        return min(words, card.limits.words)

    def fitted(self, card: Card, team_bytes: int) -> Self:
        """Returns as many of the teams as have room for their scratch."""
        in_warp = LANES // self.size
        if not (warps := card.scratch_bytes // (in_warp * team_bytes)):
            raise DeviceError("it has too little memory for sequences this long")
        return self._replace(number=min(self.number, warps * in_warp))

    def turn(self, card: Card, strips: int) -> dict[str, int]:
        """Returns the fields of TURN, for a launch in which each team sweeps up to `strips`."""
        return {
            "states": card.reserve("states", self.number * STATE_BYTES),
            "pair_count": self.pairs,
            "teams": self.number,
            "allowance": min(max(strips, 1), card.limits.strips),
        }
