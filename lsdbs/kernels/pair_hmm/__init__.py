"""The pair HMM: the posterior probability that two residues are aligned.

problem.hpp has the same layouts for the native code.
"""

from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.database.sequences import Sequences
from lsdbs.formats.alphabet import END
from lsdbs.kernels import _native
from lsdbs.kernels.devices import Cpu, Device
from lsdbs.scoring.pair_model import PairModel

LONGEST = 65_535  # a position has 16 bits
CERTAIN = 65_535  # a probability of 1


class HmmProblem(NamedTuple):
    """A model, and sequences with a cap (an END) at both ends, where alignments start and stop."""

    model: NDArray[np.float32]  # as Model in problem.hpp
    codes: NDArray[np.uint8]
    offsets: NDArray[np.int64]
    openness: NDArray[np.float32]  # for each code, the factor on the weight of a gap before it

    @classmethod
    def make(cls, model: PairModel, sequences: Sequences) -> Self:
        cap = bytes([END])
        capped = Sequences.pack([cap + sequences[k] + cap for k in range(len(sequences))])
        numbers = np.append(model.odds, model.transitions).astype(np.float32)
        return cls(numbers, capped.codes, capped.offsets, model.openness(capped.codes))

    def lengths(self) -> NDArray[np.int64]:
        """Returns the lengths of the sequences, counting their two caps."""
        return np.diff(self.offsets) - 1


class Posteriors(NamedTuple):
    """For each pair: its two sequences, and where its probable matches are."""

    rows: NDArray[np.int64]
    columns: NDArray[np.int64]
    starts: NDArray[np.int64]
    counts: NDArray[np.int64]
    matches: NDArray[np.uint16]  # each is a row, a column and a probability, in any order

    def part(self, first: int, count: int) -> "Posteriors":
        """Returns the posteriors of up to `count` pairs, without a copy."""
        rows, columns, starts, counts = (each[first : first + count] for each in self[:4])
        return Posteriors(rows, columns, starts, counts, self.matches)


class PosteriorDecoder(Protocol):
    def posteriors(self, rows: NDArray[np.int64], columns: NDArray[np.int64]) -> Posteriors:
        """Decodes each listed pair. It is quickest if neighbours in the list have the same
        sequence down the rows, and ones of about equal length along the columns."""


class Shape(NamedTuple):
    columns: int
    slab_columns: int
    floats: int


def scratch_shape(rows: int, columns: int, room: int) -> Shape:
    """Plans one pair's scratch: the whole DP matrix if that fits in `room` floats, or slabs."""
    return Shape(*_native.posterior_shape(rows, columns, room))


def posterior_decoder(device: Device, problem: HmmProblem) -> PosteriorDecoder:
    """Returns what runs the forward and backward algorithms on pairs of these sequences."""
    if isinstance(device, Cpu):
        from lsdbs.kernels.pair_hmm.cpu import CpuPosteriorDecoder

        return CpuPosteriorDecoder(device, problem)
    from lsdbs.kernels.pair_hmm.gpu import GpuPosteriorDecoder

    return GpuPosteriorDecoder(device.card(), problem)
