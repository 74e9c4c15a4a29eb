"""Defines what the kernels of HMMER's filters take and give, as problem.hpp does."""

from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.database.sequences import Sequences
from lsdbs.formats.alphabet import LETTERS

SYMBOLS = LETTERS + "*.~"  # what each code stands for; END follows a sequence as its final stop
LONGEST = 100_000  # of a subject, as in HMMER

PAIR = np.dtype([("model", "i4"), ("subject", "i4")])  # the latter is a place in `Subjects`
Pairs = NDArray[np.void]


class Stage(IntEnum):
    """Names the first of HMMER's filters that surely rejects a pair."""

    MSV = 0
    BIAS = 1
    VITERBI = 2
    NONE = 3


class FilterModel(NamedTuple):
    """Holds what HMMER's first three filters know of a profile HMM."""

    ungapped: NDArray[np.int8]  # [node, code], in thirds of a bit
    entry_cost: int  # of an ungapped segment
    highest_score: int  # of those
    matches: NDArray[np.int16]  # [node, code], in 500ths of a bit, and none below HMMER's
    transitions: NDArray[np.int16]  # [node, Transition of cpu/kernels.hpp], likewise
    odds: NDArray[np.float32] | None  # of each code in the bias filter, unless that is off
    # The least scores, in nats above the null model's, for the P-values F1 and F2.
    msv_f1: float
    msv_f2: float
    viterbi_f2: float


class Subjects(NamedTuple):
    """Lists some sequences, none of which is empty, by rising index."""

    sequences: Sequences
    indices: NDArray[np.int64]
    lengths: NDArray[np.int32]  # one more than is stored, if the sequence ends with a stop

    @classmethod
    def all_of(cls, sequences: Sequences) -> Self:
        """Lists all sequences that have residues."""
        indices = np.flatnonzero(lengths := sequences.lengths())
        return cls(sequences, indices, lengths[indices].astype(np.int32))
