"""Joins groups of sequences into alignments, and nodes into trees. It runs on a CPU only."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels import _native
from lsdbs.kernels.pair_hmm import Posteriors

NeighbourJoining = _native.NeighbourJoining
Sparse = _native.Sparse
Places = NDArray[np.int32]  # a column for each residue or column, or -1 for none

_NO_FACTORS = np.empty(0, np.float32)


class Side(NamedTuple):
    """Where the residues of some sequences lie along one side of a matrix."""

    members: NDArray[np.int64]
    weights: NDArray[np.float32]  # of each member
    places: Places
    starts: NDArray[np.int64]  # of every sequence, in `places`
    width: int


class Evidence:
    """Holds the posterior probabilities of pairs of sequences, given the length of each."""

    def __init__(self, lengths: NDArray[np.int64]) -> None:
        self._evidence, self._lengths = _native.Evidence(lengths), lengths
        self._positions = np.arange(lengths.max(), dtype=np.int32)
        self._zeros = np.zeros(len(lengths), np.int64)

    def add(self, posteriors: Posteriors) -> NDArray[np.float64]:
        """Stores some pairs, and returns each one's sum of squared probabilities."""
        squares = np.empty(len(posteriors.rows))
        self._evidence.add(*posteriors, squares)
        return squares

    def add_support(self, own: Side, others: Side, sums: NDArray[np.float32]) -> None:
        """Adds up each residue's weighted posteriors with the other residues in its column."""
        self._evidence.add_support(own, others, sums)

    def alone(self, sequence: int, weight: float = 1.0) -> Side:
        """Returns the side that consists of one sequence."""
        member, weights = np.array([sequence]), np.array([weight], np.float32)
        return Side(member, weights, self._positions, self._zeros, int(self._lengths[sequence]))

    def sum(
        self,
        down: Side,
        across: Side,
        least: float = 0.0,
        row_factors: NDArray[np.float32] = _NO_FACTORS,
    ) -> Sparse:
        """Sums the weighted posteriors of all pairs across two sides, where above `least`."""
        return self._evidence.sum(down, across, least, row_factors)


def best_path(matrix: Sparse) -> Places:
    """Returns the rising path of cells with the highest sum, as a column or -1 for each row."""
    partners = np.empty(matrix.rows, np.int32)
    matrix.best_path(partners)
    return partners


class GapCosts(NamedTuple):
    """What gaps cost in a group of sequences, as cpu/gapped_path.hpp describes it."""

    opening: NDArray[np.float32]
    extension: NDArray[np.float32]
    occupancy: NDArray[np.float32]


def best_gapped_path(matrix: Sparse, rows: GapCosts, columns: GapCosts, radius: int) -> Places:
    """Returns the path near `best_path` that has the highest sum, less the costs of its gaps."""
    partners = np.empty(matrix.rows, np.int32)
    matrix.best_gapped_path(rows, columns, radius, partners)
    return partners


class Profile(NamedTuple):
    """A group's scores and gap costs for each column, as cpu/profiles.hpp describes them."""

    letters: NDArray[np.float32]
    opening: NDArray[np.float32]
    extension: NDArray[np.float32]


def align_profiles(a: Profile, b: Profile) -> Places:
    """Returns the column of `b` for each of `a`. End gaps are free; a DP cell takes one byte."""
    partners = np.empty(len(a.letters), np.int32)
    _native.align_profiles(a, b, partners)
    return partners
