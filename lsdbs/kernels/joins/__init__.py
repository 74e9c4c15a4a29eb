"""The Python face of the native code that joins groups of sequences, and nodes of a tree."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels import _native
from lsdbs.kernels.pair_hmm.problem import Posteriors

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
    """The posteriors of pairs of sequences that have these lengths."""

    def __init__(self, lengths: NDArray[np.int64]) -> None:
        self._evidence, self._lengths = _native.Evidence(lengths), lengths
        self._positions = np.arange(lengths.max(), dtype=np.int32)
        self._zeros = np.zeros(len(lengths), np.int64)

    def add(self, posteriors: Posteriors) -> NDArray[np.float64]:
        """Returns each pair's sum of squared probabilities."""
        sureness = np.empty(len(posteriors.rows))
        self._evidence.add(*posteriors, sureness)
        return sureness

    def alone(self, sequence: int, weight: float = 1.0) -> Side:
        member, weights = np.array([sequence]), np.array([weight], np.float32)
        return Side(member, weights, self._positions, self._zeros, int(self._lengths[sequence]))

    def sum(
        self,
        down: Side,
        across: Side,
        least: float = 0.0,
        row_factors: NDArray[np.float32] = _NO_FACTORS,
    ) -> Sparse:
        """The weighted sum over all pairs of a member from each side, where it is above `least`."""
        return self._evidence.sum(down, across, least, row_factors)


def best_path(matrix: Sparse) -> Places:
    """For each row a column, such that both rise and the cells' sum is highest."""
    partners = np.empty(matrix.rows, np.int32)
    matrix.best_path(partners)
    return partners


class Profile(NamedTuple):
    """As in joins/profiles.hpp."""

    letters: NDArray[np.float32]
    opening: NDArray[np.float32]
    extension: NDArray[np.float32]


def align_profiles(a: Profile, b: Profile) -> Places:
    """The column of `b` for each of `a`'s, with free end gaps. It takes a byte for each pair."""
    partners = np.empty(len(a.letters), np.int32)
    _native.align_profiles(a, b, partners)
    return partners
