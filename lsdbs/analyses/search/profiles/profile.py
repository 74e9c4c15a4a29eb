"""A query's position-specific matrix."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.formats.alphabet import LETTERS
from lsdbs.scoring.background import AMINO_ACIDS, STANDARD_CODES
from lsdbs.scoring.matrix import HIGHEST_ENTRY, Matrix

_MEMBERS = {"B": "ND", "Z": "QE", "J": "IL", "U": "CC", "O": "KK"}


class Profile(NamedTuple):
    """Only the scores bear on a search."""

    scores: NDArray[np.int8]  # [position, code]
    shares: NDArray[np.float32]  # [position, amino acid], among the weighted sequences
    information: NDArray[np.float32]  # of each position, in bits
    weights: NDArray[np.float32]  # of those shares, beside the pseudocounts

    @classmethod
    def plain(cls, matrix: Matrix, query: bytes) -> Self:
        """It scores as the query does."""
        scores = matrix.scores[np.frombuffer(query, np.uint8)]
        nothing = np.zeros((len(query), len(AMINO_ACIDS)), np.float32)
        return cls(scores, nothing, nothing[:, 0], nothing[:, 0])

    def rescored(self, standard: NDArray[np.integer]) -> Self:
        """With other scores for the 20 amino acids. Letters that stand for them move along."""
        changes = standard.astype(np.int64) - self.scores[:, STANDARD_CODES]
        scores = self.scores.astype(np.int64)
        scores[:, STANDARD_CODES] = standard
        for letter, members in _MEMBERS.items():
            scores[:, LETTERS.index(letter)] += (
                sum(changes[:, AMINO_ACIDS.index(m)] for m in members) // 2
            )
        return self._replace(scores=scores.clip(-HIGHEST_ENTRY, HIGHEST_ENTRY).astype(np.int8))
