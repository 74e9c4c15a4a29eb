"""The parameters of the pair HMM. docs/alignment-algorithms.md describes the model.

Nothing here calls exp or pow, whose last bits differ from one C library to the next.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.formats.alphabet import END, LETTERS
from lsdbs.scoring.matrix import load_matrix, nucleotide_matrix

Floats = NDArray[np.float64]

# A pair of amino acids has the odds _PROTEIN_BONUS * _PROTEIN_BASE ** score. The score is a sum of
# three matrices in a common unit, since any one of them is rounded too coarsely.
_MATRIX_WEIGHTS = {"BLOSUM45": 2, "BLOSUM62": 3, "BLOSUM80": 3}
_PROTEIN_BASE, _PROTEIN_BONUS = 1.0406, 1.045
_NUCLEOTIDE_BASE = 1.21
_PADDING_ODDS = 2.0**-8

_SHORT_GAP, _SHORT_EXTENSION = 0.018, 0.6
_LONG_GAP, _LONG_EXTENSION = 0.011, 0.91
_MATCH_TO_MATCH = 1 - 2 * (_SHORT_GAP + _LONG_GAP)

# Each end of each sequence may be left unaligned, as a flank. An empty flank weighs 1. Any other
# weighs as a ragged end, which falls with its length, plus as the rest of a longer sequence.
_RAGGED_ENDS = 0.01, 0.25  # in trimmed domains, and in sequences whose lengths differ...
_RAGGED_SPREAD = 56  # ...by this many residues or more
_RAGGED_EXTENSION = 0.78
_ANY_FLANK = 0.0003, 0.001  # likewise
_ANCHOR_FLANK = 2.0**-12  # beside an anchor; the kernel's range allows no less
_FLANKS = 64  # as kFlanks in kernels/pair_hmm/problem.hpp

_WHOLE_NUCLEOTIDE_CELLS = 1 << 22

# Burial, from -1 to 1. Gaps open more readily in loops, which are polar or hold G and P.
_BURIED = dict(zip("ARNDCQEGHILKMFPSTWYV", [
    .4, -.3, -.9, -1, .8, -.3, -.5, -1, 0, 1, .9, -.5, .7, .8, -1, -.6, -.2, .8, .6, .9,
], strict=True))  # fmt: skip
_WINDOW = (1, 2, 3, 3, 2, 1)  # the weights of the residues around a gap
_BURIAL_PENALTY = 0.7  # a gap's weight is multiplied by about exp(-this * the window's burial)

# Two profile columns have this times the odds that they emit the same amino acid.
PROFILE_ODDS = 1.03 * _MATCH_TO_MATCH
PROFILE_BURIAL = 1.7  # a column's mean burial is worth this many times a single residue's


@dataclass(frozen=True, eq=False)
class PairModel:
    odds: Floats  # [code, code], with END for padding
    flanks: tuple[Floats, Floats]  # by length: at a sequence's end, and beside an anchor
    transitions: tuple[float, ...]  # as Transitions in kernels/pair_hmm/problem.hpp
    buried: Floats  # for each code
    whole_cells: float  # a pair with more cells than this is aligned only between its anchors

    @classmethod
    def of_proteins(cls, spread: float = math.inf) -> Self:
        """Returns the model for proteins whose lengths typically differ by `spread` residues."""
        weighted = (w * load_matrix(name).scores.astype(int) for name, w in _MATRIX_WEIGHTS.items())
        odds = _PROTEIN_BONUS * _powers(_PROTEIN_BASE, np.asarray(sum(weighted)))
        buried = np.array([*(_BURIED.get(letter, 0) for letter in LETTERS), 0])
        return cls._make(odds, spread, buried, math.inf)

    @classmethod
    def of_nucleotides(cls, spread: float = math.inf) -> Self:
        odds = _powers(_NUCLEOTIDE_BASE, nucleotide_matrix().scores)
        return cls._make(odds, spread, np.zeros(END + 1), _WHOLE_NUCLEOTIDE_CELLS)

    @classmethod
    def _make(cls, match_odds: Floats, spread: float, buried: Floats, whole_cells: float) -> Self:
        odds = np.pad(match_odds * _MATCH_TO_MATCH, (0, 1), constant_values=_PADDING_ODDS)
        short = _SHORT_GAP * (1 - _SHORT_EXTENSION) / _MATCH_TO_MATCH
        long = _LONG_GAP * (1 - _LONG_EXTENSION) / _MATCH_TO_MATCH
        share = min(spread / _RAGGED_SPREAD, 1)
        ragged, any_flank = (max(a, b * share * share) for a, b in (_RAGGED_ENDS, _ANY_FLANK))
        ends = np.cumprod([ragged, *[_RAGGED_EXTENSION] * (_FLANKS - 2)]) + any_flank
        flanks = np.r_[1, ends], np.r_[1, [_ANCHOR_FLANK] * (_FLANKS - 1)]
        transitions = short, long, _SHORT_EXTENSION, _LONG_EXTENSION
        return cls(odds, flanks, transitions, buried, whole_cells)


def openness(buried: Floats, codes: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Returns the factor on the weight of a gap before each code, given each one's burial."""
    # The sequences are moved apart, so that no window sees two.
    is_end, reach = codes == END, len(_WINDOW) // 2
    places = np.arange(len(codes)) + reach * (np.cumsum(is_end) - is_end)
    apart = np.zeros(places[-1] + len(_WINDOW))
    apart[places + reach] = np.where(is_end, 0, buried)
    around = sum(weight * apart[k:][places] for k, weight in enumerate(_WINDOW))
    factor = np.asarray(1 - _BURIAL_PENALTY / 16 / sum(_WINDOW) * around)
    for _ in range(4):  # to the power of 16
        factor *= factor
    return factor.astype(np.float32)


def length_spread(lengths: NDArray[np.int64]) -> float:
    """Returns the interquartile range of some lengths, or about how much two of them differ."""
    low, high = np.quantile(lengths, [0.25, 0.75])
    return float(high - low)


def _powers(base: float, scores: NDArray[np.integer]) -> Floats:
    scores = scores[:END, :END]
    powers = np.cumprod([1, *[base] * int(np.abs(scores).max())])[np.abs(scores)]
    return np.asarray(np.where(scores < 0, 1 / powers, powers))
