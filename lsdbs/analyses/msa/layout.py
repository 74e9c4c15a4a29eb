"""Represents an alignment by the column of each residue."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lsdbs.kernels.joins import Places, Side

Indices = NDArray[np.int64]
Confidence = NDArray[np.int8]  # in percent, or UNKNOWN

UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class Layout:
    places: Places  # sequence after sequence
    starts: Indices  # of each sequence in those, and their end
    width: int
    confidence: Confidence | None = None  # of each residue, if the method has any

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
        return self.places[self.residues(index)]

    def residues(self, index: int) -> slice:
        return slice(*self.starts[index : index + 2].tolist())

    def take(self, indices: Indices) -> Self:
        parts = list(map(self.residues, indices.tolist()))

        def taken(values: NDArray[Any]) -> NDArray[Any]:
            return np.concatenate([values[part] for part in parts])

        confidence = None if self.confidence is None else taken(self.confidence)
        return type(self)(
            taken(self.places), offsets(self.lengths()[indices]), self.width, confidence
        )

    def only_residues(self, is_kept: NDArray[np.bool_]) -> Self:
        confidence = None if self.confidence is None else self.confidence[is_kept]
        return type(self)(
            self.places[is_kept], offsets(is_kept)[self.starts], self.width, confidence
        )

    def only_columns(self, is_kept: NDArray[np.bool_]) -> Self:
        """Returns the layout without some columns, which must be empty."""
        numbers = np.cumsum(is_kept, dtype=np.int32) - 1
        return replace(self, places=numbers[self.places], width=int(numbers[-1]) + 1)

    def counts(self) -> Indices:
        """Returns the number of residues in each column."""
        return np.bincount(self.places, minlength=self.width)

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
