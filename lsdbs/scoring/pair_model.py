"""The parameters of the pair HMM. docs/alignment-algorithms.md describes the model.

Nothing here calls exp or pow, whose last bits differ from one C library to the next.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.formats.alphabet import END, LETTERS
from lsdbs.scoring.matrix import load_matrix, nucleotide_matrix

_SHORT_GAP, _SHORT_EXTENSION = 0.018, 0.6
_LONG_GAP, _LONG_EXTENSION = 0.011, 0.91
_LOOSE_END = 1e-5
_CAP_ODDS = 2.0**-8  # of a cap, which ends a sequence, aligned with a residue

# Burial, from -1 to 1. Gaps open more readily in loops, which are polar or hold G and P.
_BURIED = dict(zip("ARNDCQEGHILKMFPSTWYV", [
    .4, -.3, -.9, -1, .8, -.3, -.5, -1, 0, 1, .9, -.5, .7, .8, -1, -.6, -.2, .8, .6, .9,
], strict=True))  # fmt: skip
_WINDOW = (1, 2, 3, 3, 2, 1)  # the weights of the residues around a gap
_BURIAL_PENALTY = 0.7  # a gap's weight is multiplied by about exp(-this * the window's burial)


@dataclass(frozen=True, eq=False)
class PairModel:
    odds: NDArray[np.float64]  # [code, code], with END for a cap
    transitions: tuple[float, ...]  # as Transitions in kernels/pair_hmm/problem.hpp
    buried: NDArray[np.float64]  # for each code
    end_gap: float  # the factor on a terminal gap; above 1, or a fragment's end would often stray

    @classmethod
    def of_proteins(cls) -> Self:
        buried = [_BURIED.get(letter, 0) for letter in LETTERS]
        return cls._make(load_matrix("BLOSUM62").scores, 1.405, np.array([*buried, 0]), end_gap=1.5)

    @classmethod
    def of_nucleotides(cls) -> Self:
        return cls._make(nucleotide_matrix().scores, 1.21, np.zeros(END + 1), end_gap=10)

    @classmethod
    def _make(
        cls, scores: NDArray[np.int8], base: float, buried: NDArray[np.float64], end_gap: float
    ) -> Self:
        """Makes a model in which the odds of an aligned pair are `base` to its score."""
        scores = scores[:END, :END]
        powers = np.cumprod([1, *[base] * int(np.abs(scores).max())])[np.abs(scores)]
        match_to_match = 1 - 2 * (_SHORT_GAP + _LONG_GAP)
        odds = np.full((END + 1, END + 1), _CAP_ODDS)
        odds[:END, :END] = np.where(scores < 0, 1 / powers, powers) * match_to_match
        odds[END, END] = 1
        short = _SHORT_GAP * (1 - _SHORT_EXTENSION) / match_to_match
        long = _LONG_GAP * (1 - _LONG_EXTENSION) / match_to_match
        transitions = short, long, _SHORT_EXTENSION, _LONG_EXTENSION, _LOOSE_END
        return cls(odds, transitions, buried, end_gap)

    def openness(self, codes: NDArray[np.uint8]) -> NDArray[np.float32]:
        """Returns the factor on the weight of a gap that opens before each code.

        At least three ENDs must lie between two sequences, or the window would see both.
        """
        buried = np.pad(self.buried[codes], len(_WINDOW) // 2)
        around = sum(weight * buried[k : k + len(codes)] for k, weight in enumerate(_WINDOW))
        factor = np.asarray(1 - _BURIAL_PENALTY / 16 / sum(_WINDOW) * around)
        for _ in range(4):  # to the power of 16
            factor *= factor
        caps = np.pad(codes == END, (1, 0))
        factor[caps[1:] | caps[:-1]] *= self.end_gap
        return factor.astype(np.float32)
