"""Defines the packed layout in which kernels get sequences."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.formats.alphabet import END, LETTERS


class Kinship(IntEnum):
    """Says how a subject is related to the one that is stored before it."""

    STRANGER = 0  # it starts a group
    RELATIVE = 1  # it is in the same group
    COPY = 2  # it is identical too


@dataclass(frozen=True, eq=False)
class Sequences:
    """Holds sequences end to end, each followed by END. Sequence i is at codes[offsets[i]]."""

    codes: NDArray[np.uint8]
    offsets: NDArray[np.int64]  # one more than there are sequences

    @classmethod
    def pack(cls, sequences: Sequence[bytes]) -> Self:
        codes = np.frombuffer(bytes([END]).join([*sequences, b""]), np.uint8)
        return cls(codes, np.cumsum([0, *(len(s) + 1 for s in sequences)], dtype=np.int64))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> bytes:
        return self.codes[self.offsets[index] : self.offsets[index + 1] - 1].tobytes()

    def part(self, first: int, last: int) -> Self:
        """Returns the sequences from `first` up to `last`, without a copy."""
        return type(self)(self.codes, self.offsets[first : last + 1])

    def take(self, indices: NDArray[np.int64]) -> Self:
        """Returns a copy of the sequences at these indices, in their order."""
        return self.pack([self[index] for index in indices.tolist()])

    def lengths(self, indices: NDArray[np.integer] | None = None) -> NDArray[np.int64]:
        if indices is None:
            return np.diff(self.offsets) - 1
        return np.asarray(self.offsets[indices + 1] - self.offsets[indices] - 1)

    def letters(self) -> set[str]:
        """Returns the letters of the residues that occur in the sequences."""
        found: set[str] = set()
        codes = self.codes[self.offsets[0] : self.offsets[-1]]
        for start in range(0, len(codes), 1 << 18):
            piece = codes[start : start + (1 << 18)].tobytes()  # bytes are searched by memchr
            found.update(letter for code, letter in enumerate(LETTERS) if code in piece)
        return found

    @property
    def residues(self) -> int:
        return int(self.offsets[-1] - self.offsets[0]) - len(self)
