"""Defines a query's position-specific scoring matrix (PSSM)."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.formats.alphabet import LETTERS
from lsdbs.scoring.background import AMINO_ACIDS, STANDARD_CODES
from lsdbs.scoring.matrix import HIGHEST_ENTRY, Matrix

_MEMBERS = {"B": "ND", "Z": "QE", "J": "IL", "U": "CC", "O": "KK"}


class Profile(NamedTuple):
    """A profile is a PSSM with the statistics that its file shows. Searches use only `scores`."""

    scores: NDArray[np.int8]  # [position, code]
    shares: NDArray[np.float32]  # [position, amino acid], among the weighted sequences
    information: NDArray[np.float32]  # of each position, in bits
    weights: NDArray[np.float32]  # of those shares, beside the pseudocounts

    @classmethod
    def plain(cls, matrix: Matrix, query: bytes) -> Self:
        """Returns the PSSM that scores as the query does with a substitution matrix."""
        scores = matrix.scores[np.frombuffer(query, np.uint8)]
        zeros = np.zeros((len(query), len(AMINO_ACIDS)), np.float32)
        return cls(scores, zeros, zeros[:, 0], zeros[:, 0])

    def rescored(self, standard: NDArray[np.integer]) -> Self:
        """Returns a copy with new scores for the 20 amino acids; B, Z, J, U and O follow them."""
        changes = standard.astype(np.int64) - self.scores[:, STANDARD_CODES]
        scores = self.scores.astype(np.int64)
        scores[:, STANDARD_CODES] = standard
        for letter, members in _MEMBERS.items():
            change = sum(changes[:, AMINO_ACIDS.index(member)] for member in members) // 2
            scores[:, LETTERS.index(letter)] += change
        return self._replace(scores=scores.clip(-HIGHEST_ENTRY, HIGHEST_ENTRY).astype(np.int8))
