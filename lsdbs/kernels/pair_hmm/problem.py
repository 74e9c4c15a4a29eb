"""What every back end of the pair HMM is given, and what it gives back."""

from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.database.sequences import Sequences
from lsdbs.formats.alphabet import END
from lsdbs.kernels import _native
from lsdbs.scoring.pair_model import PairModel

LONGEST = 65_535  # a position has 16 bits
CERTAIN = 65_535  # a probability of 1


class HmmProblem(NamedTuple):
    """A model, and sequences with an END at each end, which stands for the end in an alignment."""

    model: NDArray[np.float32]  # as Model in pair_hmm.hpp
    codes: NDArray[np.uint8]
    offsets: NDArray[np.int64]
    openness: NDArray[np.float32]  # for each code

    @classmethod
    def make(cls, model: PairModel, sequences: Sequences) -> Self:
        cap = bytes([END])
        capped = Sequences.pack([cap + sequences[k] + cap for k in range(len(sequences))])
        numbers = np.append(model.odds, model.transitions).astype(np.float32)
        return cls(numbers, capped.codes, capped.offsets, model.openness(capped.codes))

    def lengths(self) -> NDArray[np.int64]:
        """With the caps."""
        return np.diff(self.offsets) - 1


class Posteriors(NamedTuple):
    """For each pair: its two sequences, and where its probable matches are."""

    rows: NDArray[np.int64]
    columns: NDArray[np.int64]
    starts: NDArray[np.int64]
    counts: NDArray[np.int64]
    matches: NDArray[np.uint16]  # each is a row, a column and a probability, in any order

    def part(self, first: int, count: int) -> "Posteriors":
        """Returns those of up to `count` pairs, without a copy."""
        rows, columns, starts, counts = (each[first : first + count] for each in self[:4])
        return Posteriors(rows, columns, starts, counts, self.matches)


class PosteriorDecoder(Protocol):
    def posteriors(self, rows: NDArray[np.int64], columns: NDArray[np.int64]) -> Posteriors:
        """It is quickest if neighbours have the same rows, and columns of about one length."""


class Shape(NamedTuple):
    columns: int
    slab_columns: int
    floats: int


def scratch_shape(rows: int, columns: int, room: int) -> Shape:
    """For one pair: all of its matrix if that fits in `room` floats, and else the leanest slabs."""
    return Shape(*_native.posterior_shape(rows, columns, room))
