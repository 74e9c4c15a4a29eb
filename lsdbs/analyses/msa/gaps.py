"""Charges for the gaps that a join would make, by the weight of the sequences that they split."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.msa.layout import Indices, Layout
from lsdbs.analyses.msa.progressive import Moves
from lsdbs.kernels.joins import GapCosts, Places, Sparse, best_gapped_path

# For each pair of sequences, beside a certain match, which gains 1. Votes are products of two
# posteriors, and so are smaller.
OPENING, OPENING_BY_VOTES = 0.2, 0.07
_EXTENSION = 0.001
_RADIUS = 32  # how far gap costs may move a path, in columns


class Coverage(NamedTuple):
    """Holds the weight of a group's residues in each column, and of its first and last ones."""

    weights: NDArray[np.float64]  # [residues or first ones or last ones, column]

    @classmethod
    def of_sequence(cls, length: int, weight: float = 1) -> Self:
        weights = np.zeros((3, length))
        weights[0] = weights[1, 0] = weights[2, -1] = weight
        return cls(weights)

    @classmethod
    def of_rows(cls, layout: Layout, rows: Indices, row_weights: NDArray[np.float32]) -> Self:
        weights = np.zeros((3, layout.width))
        for row, weight in zip(rows.tolist(), row_weights.tolist(), strict=True):
            places = layout[row]
            weights[0, places] += weight
            weights[1, places[0]] += weight
            weights[2, places[-1]] += weight
        return cls(weights)

    def merged(self, other: "Coverage", moves: Moves) -> "Coverage":
        weights = np.zeros((3, moves.width))
        weights[:, moves.a] = self.weights
        weights[:, moves.b] += other.weights
        return Coverage(weights)

    def gap_costs(self, cost: float) -> GapCosts:
        """Returns costs by which a gap is free past a sequence's ends, and cheap in an old one."""
        present, first, last = self.weights
        opening, extension = np.zeros((2, len(present) + 1), np.float32)
        opening[1:-1] = cost * np.minimum((present - last)[:-1], (present - first)[1:])
        extension[1:-1] = _EXTENSION * np.maximum((first - last).cumsum()[:-1], 0)
        return GapCosts(opening, extension, present.astype(np.float32))


def pair_columns(
    evidence: Sparse, rows: Coverage, columns: Coverage, opening: float = OPENING
) -> Places:
    """Returns the partner of each row, or -1, by the most evidence less the costs of gaps."""
    return best_gapped_path(evidence, rows.gap_costs(opening), columns.gap_costs(opening), _RADIUS)
