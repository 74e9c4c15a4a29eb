"""Represents an alignment by the column of each residue."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lsdbs.kernels.joins import Places, Side

Indices = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Layout:
    places: Places  # sequence after sequence
    starts: Indices  # of each sequence in those, and their end
    width: int

    @classmethod
    def pack(cls, rows: Sequence[Places], width: int) -> Self:
        return cls(np.concatenate(rows, dtype=np.int32), offsets(list(map(len, rows))), width)

    @classmethod
    def ungapped(cls, lengths: Indices) -> Self:
        """Returns a layout in which each sequence starts in the first column and has no gaps."""
        return cls(counting(lengths), offsets(lengths), int(lengths.max()))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: int) -> Places:
        return self.places[self.starts[index] : self.starts[index + 1]]

    def take(self, indices: Indices) -> Self:
        return self.pack([self[index] for index in indices.tolist()], self.width)

    def lengths(self) -> Indices:
        return np.diff(self.starts)

    def side(self, members: Indices, weights: NDArray[np.float32]) -> Side:
        return Side(members, weights, self.places, self.starts[:-1], self.width)


def offsets(lengths: ArrayLike) -> Indices:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def counting(lengths: Indices) -> Places:
    """Returns range(length) for each of the lengths, concatenated."""
    starts = offsets(lengths)
    return (np.arange(starts[-1]) - np.repeat(starts[:-1], lengths)).astype(np.int32)
