"""The pair HMM: the posterior probability that two residues are aligned.

problem.hpp has the same layouts for the native code.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.database.sequences import Sequences
from lsdbs.kernels import _native
from lsdbs.kernels.devices import Cpu, Device
from lsdbs.kernels.pair_hmm.anchors import plan_windows
from lsdbs.scoring.background import AMINO_ACIDS, FREQUENCIES, STANDARD_CODES
from lsdbs.scoring.pair_model import PROFILE_BURIAL, PROFILE_ODDS, Floats, PairModel, openness

Integers = NDArray[np.int64]
Windows = NDArray[np.int64]  # [window, rows or columns, first or stop], as places in the codes

_NO_PROFILES = np.empty((0, len(AMINO_ACIDS)), np.float32)


class HmmProblem(NamedTuple):
    """A model, and the sequences or profiles that it is to align."""

    model: NDArray[np.float32]  # as Model in problem.hpp
    codes: NDArray[np.uint8]
    offsets: Integers
    openness: NDArray[np.float32]  # for each code, the factor on the weight of a gap before it
    profiles: NDArray[np.float32]  # as in problem.hpp, or empty
    whole_cells: float  # a pair with more cells than this is decoded only between its anchors

    @classmethod
    def make(cls, model: PairModel, sequences: Sequences) -> Self:
        numbers = np.concatenate([model.odds.ravel(), *model.flanks, model.transitions], dtype="f4")
        codes = sequences.codes
        gaps = openness(model.buried[codes], codes)
        return cls(numbers, codes, sequences.offsets, gaps, _NO_PROFILES, model.whole_cells)

    @classmethod
    def of_profiles(cls, model: PairModel, sequences: Sequences, frequencies: Floats) -> Self:
        """Makes a problem in which each code stands for these frequencies of the amino acids."""
        buried = sum(
            f * b for f, b in zip(frequencies.T, model.buried[STANDARD_CODES], strict=True)
        )
        return cls.make(model, sequences)._replace(
            openness=openness(PROFILE_BURIAL * np.asarray(buried), sequences.codes),
            profiles=(frequencies * np.sqrt(PROFILE_ODDS / FREQUENCIES)).astype(np.float32, "C"),
        )

    @property
    def sequences(self) -> Sequences:
        return Sequences(self.codes, self.offsets)


class Matches(NamedTuple):
    """Lists the probable matches of some windows."""

    starts: Integers  # of each window's
    counts: Integers
    matches: NDArray[np.uint16]  # three numbers for each Match of problem.hpp, in any order

    def in_order(self) -> NDArray[np.uint16]:
        """Returns the matches window by window."""
        shifts = self.starts - (self.counts.cumsum() - self.counts)
        places: Integers = np.arange(self.counts.sum()) + shifts.repeat(self.counts)
        return self.matches[places]


def unpack(matches: NDArray[np.uint16]) -> tuple[Integers, Integers, Floats]:
    """Returns the row, the column and the probability of each match."""
    rows, columns, rest = matches.T.astype(np.int64)
    return rest >> 12 << 16 | rows, (rest >> 8 & 15) << 16 | columns, (rest & 255) / 255


class Posteriors(NamedTuple):
    """Holds the probable matches of some pairs of sequences, in one window or more of each."""

    rows: Integers
    columns: Integers
    firsts: Integers  # each pair's first window, and the end of the last pair's
    corners: NDArray[np.int32]  # as in Plan
    starts: Integers  # these three are as in Matches
    counts: Integers
    matches: NDArray[np.uint16]

    def part(self, first: int, count: int) -> "Posteriors":
        """Returns the posteriors of up to `count` pairs, without a copy."""
        pairs, firsts = slice(first, first + count), self.firsts[first : first + count + 1]
        return Posteriors(self.rows[pairs], self.columns[pairs], firsts, *self[3:])


class PosteriorDecoder(ABC):
    """Runs the forward and backward algorithms on pairs of a problem's sequences."""

    def __init__(self, problem: HmmProblem) -> None:
        self.problem = problem

    def posteriors(self, rows: Integers, columns: Integers) -> Posteriors:
        """Decodes each listed pair.

        It is quickest if neighbours in the list have the same sequence down the rows, and ones of
        about equal length along the columns.
        """
        plan = plan_windows(self.problem.sequences, rows, columns, self.problem.whole_cells)
        return Posteriors(rows, columns, plan.firsts, plan.corners, *self.decode(plan.windows))

    @abstractmethod
    def decode(self, windows: Windows) -> Matches: ...


class Shape(NamedTuple):
    columns: int
    slab_columns: int
    floats: int


def scratch_shape(rows: int, columns: int, room: int) -> Shape:
    """Plans one pair's scratch: the whole DP matrix if that fits in `room` floats, or slabs."""
    return Shape(*_native.posterior_shape(rows, columns, room))


def posterior_decoder(device: Device, problem: HmmProblem) -> PosteriorDecoder:
    """Returns the decoder that suits a device."""
    if isinstance(device, Cpu):
        from lsdbs.kernels.pair_hmm.cpu import CpuPosteriorDecoder

        return CpuPosteriorDecoder(device, problem)
    from lsdbs.kernels.pair_hmm.gpu import GpuPosteriorDecoder

    return GpuPosteriorDecoder(device.card(), problem)
