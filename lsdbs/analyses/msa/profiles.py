"""Joins groups by their weighted profiles, with ClustalW's gap costs for each position.

Weights and factors are whole numbers, so a product of matrices is exact in any order of summing.
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.msa.layout import Indices
from lsdbs.analyses.msa.progressive import Moves
from lsdbs.database.sequences import Sequences
from lsdbs.formats.alphabet import END, LETTERS, encode
from lsdbs.kernels.joins import Places, Profile, Side, align_profiles
from lsdbs.scoring.matrix import load_matrix, nucleotide_matrix

# [column, channel]: the weights of the sequences that have each residue there, a residue in a
# hydrophilic run, their first residue, and their last.
Counts = NDArray[np.float64]
_HYDROPHILIC, _FIRST, _LAST = range(END, END + 3)

_WHOLE_WEIGHT = 1 << 24
_MATRIX_SERIES = ((0.8, "BLOSUM80"), (0.3, "BLOSUM62"), (0.0, "BLOSUM45"))  # from this identity up
_OPENING, _OPENING_SCALE, _EXTENSION = 10.0, 0.22, 0.05
_DNA_OPENING, _DNA_EXTENSION = 4.0, 0.5
_HYDROPHILIC_RESIDUES, _HYDROPHILIC_RUN = "DEGKNQPRS", 5
_NEAR = 4  # columns, within which a gap makes another dearer

# How seldom a gap follows each residue, in percent (Pascarella and Argos 1992).
_GAP_FACTORS = dict(zip("ACDEFGHIKLMNPQRSTVWY", [
    113, 113, 96, 131, 120, 61, 100, 132, 96, 121, 129, 63, 74, 107, 72, 76, 89, 125, 123, 100,
], strict=True))  # fmt: skip
_FACTORS = np.array([_GAP_FACTORS.get(letter, 100) for letter in LETTERS], float)


class ProfileJoiner:
    def __init__(
        self,
        sequences: Sequences,
        weights: NDArray[np.float64],
        nucleic: bool,
        distance: Callable[[Indices, Indices], float],
    ) -> None:
        self._sequences, self._nucleic, self._distance = sequences, nucleic, distance
        self._weights = np.ceil(weights * _WHOLE_WEIGHT)
        self._hydrophilic = _in_hydrophilic_runs(sequences.codes)

    def leaf(self, sequence: int) -> Counts:
        start, stop = self._sequences.offsets[sequence : sequence + 2] - (0, 1)
        counts, weight = np.zeros((stop - start, _LAST + 1)), self._weights[sequence]
        counts[np.arange(len(counts)), self._sequences.codes[start:stop]] = weight
        counts[:, _HYDROPHILIC] = self._hydrophilic[start:stop] * weight
        counts[0, _FIRST] = counts[-1, _LAST] = weight
        return counts

    def pair(self, a: Counts, b: Counts, sides: Callable[[], tuple[Side, Side]]) -> Places:
        if self._nucleic:
            scores, opening, extension = _shifted_matrix(None), _DNA_OPENING, _DNA_EXTENSION
        else:
            identity = 1 - self._distance(*(side.members for side in sides()))
            matrix = next(name for least, name in _MATRIX_SERIES if identity >= least)
            scores = _shifted_matrix(matrix)
            opening, extension = _OPENING + _log(min(len(a), len(b))), _EXTENSION
            opening *= _OPENING_SCALE * (1 + identity)
        profiles = [
            self._profile(counts, residues, opening, extension)
            for counts, residues in ((a, a[:, :END]), (b, b[:, :END] @ scores))
        ]
        return align_profiles(*profiles)

    def merge(self, a: Counts, b: Counts, moves: Moves) -> Counts:
        counts = np.zeros((moves.width, _LAST + 1))
        counts[moves.a] = a
        counts[moves.b] += b
        return counts

    def _profile(
        self, counts: Counts, residues: Counts, opening: float, extension: float
    ) -> Profile:
        present = counts[:, :END] @ np.ones(END)
        begun, ended = counts[:, _FIRST].cumsum(), counts[:, _LAST].cumsum()
        spanning, whole = begun - ended + counts[:, _LAST], begun[-1]
        gapped = present < spanning

        factors = np.ones(len(counts))
        if not self._nucleic:
            factors = counts[:, :END] @ _FACTORS / (100 * present)
            factors[counts[:, _HYDROPHILIC] > 0] = 2 / 3
        away = _distances_to(gapped)
        factors *= np.where(away <= _NEAR, 2 + (_NEAR - away) * 2 / _NEAR, 1)
        factors[gapped] = (0.3 * present / spanning)[gapped]

        # A gap between two columns goes by the one that takes it more easily.
        openings, extensions = np.zeros((2, len(counts) + 1), np.float32)
        openings[1:-1] = opening * np.minimum(factors[:-1], factors[1:])
        extensions[1:-1] = np.where(gapped[:-1] | gapped[1:], extension / 2, extension)
        return Profile((residues / whole).astype(np.float32), openings, extensions)


@cache
def _shifted_matrix(name: str | None) -> NDArray[np.float64]:
    """Returns a substitution matrix, or for None that of DNA, shifted so its minimum is 0."""
    scores = (load_matrix(name) if name else nucleotide_matrix()).scores[:END, :END].astype(float)
    return np.asarray(scores - scores.min())


def _in_hydrophilic_runs(codes: NDArray[np.uint8]) -> NDArray[np.bool_]:
    window = np.ones(_HYDROPHILIC_RUN, np.int8)
    ends = np.convolve(np.isin(codes, list(encode(_HYDROPHILIC_RESIDUES))), window) == len(window)
    return np.convolve(ends, window, "valid") > 0


def _distances_to(marked: NDArray[np.bool_]) -> Indices:
    columns = np.arange(len(marked))
    far = 2 * len(marked) + _NEAR
    before = np.maximum.accumulate(np.where(marked, columns, -far))
    after = np.minimum.accumulate(np.where(marked, columns, far)[::-1])[::-1]
    return np.asarray(np.minimum(columns - before, after - columns))


def _log(x: int) -> float:
    """Returns the natural logarithm to within 0.06, with the same bits on every machine."""
    fraction, exponent = math.frexp(x)
    return 0.6931 * (exponent + 2 * fraction - 2)
