"""A finished alignment. Its rows are made when they are read, since they may be mostly gaps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.distances.bands import Band
from lsdbs.formats.fasta import identifier
from lsdbs.msa.layout import Layout
from lsdbs.trees.clustering import join_neighbours
from lsdbs.trees.tree import Tree

GAP = ord("-")

_STRIPE_CELLS = 1 << 24


@dataclass(frozen=True, eq=False)
class Rows:
    titles: list[str]
    letters: NDArray[np.uint8]  # as the user wrote them, end to end
    layout: Layout
    alphabet: str

    @classmethod
    def parse(cls, titles: list[str], rows: Sequence[bytes], alphabet: str) -> Self:
        """From rows of one length, whose gaps are `-`."""
        letters = np.frombuffer(b"".join(row.replace(b"-", b"") for row in rows), np.uint8)
        return cls(titles, letters, layout_of(rows), alphabet)

    def __len__(self) -> int:
        return len(self.titles)

    def __iter__(self) -> Iterator[str]:
        for number in range(len(self)):
            row = np.full(self.layout.width, GAP, np.uint8)
            row[self.layout[number]] = self.letters[self.residues(number)]
            yield row.tobytes().decode()

    @property
    def names(self) -> list[str]:
        return list(map(identifier, self.titles))

    def residues(self, number: int) -> slice:
        return slice(*self.layout.starts[number : number + 2])

    def blocks(self, width: int) -> Iterator[NDArray[np.uint8]]:
        """All rows, this many columns at a time."""
        step = width * max(_STRIPE_CELLS // (width * len(self)), 1)
        for first in range(0, self.layout.width, step):
            stripe = self._columns(self.letters, first, min(first + step, self.layout.width)).T
            yield from (stripe[:, k : k + width] for k in range(0, stripe.shape[1], width))

    @cached_property
    def plain_letters(self) -> NDArray[np.uint8]:
        """In upper case, and with T for U in nucleotides."""
        upper = self.letters.tobytes().upper()
        return np.frombuffer(upper.replace(b"U", b"T") if self.alphabet == "dna" else upper, "u1")

    def conservation(self) -> NDArray[np.float64]:
        """For each column, the fraction of all rows that have its commonest letter."""
        most = np.zeros(self.layout.width, np.int64)
        for letter in np.unique(self.plain_letters):
            columns = self.layout.places[self.plain_letters == letter]
            most = np.maximum(most, np.bincount(columns, minlength=len(most)))
        return most / len(self)

    @cached_property
    def tree(self) -> Tree:
        """By neighbour joining, on 1 - identities in this alignment / the shorter length."""
        count, lengths = len(self), self.layout.lengths()
        columns = self._columns(self.plain_letters, 0, self.layout.width)
        condensed = np.empty(count * (count - 1) // 2)
        for row in range(count - 1):
            same = (
                columns[self.layout[row], row + 1 :] == self.plain_letters[self.residues(row), None]
            )
            identities = same.view(np.uint8).sum(axis=0, dtype=np.min_scalar_type(lengths[row]))
            shorter = np.minimum(lengths[row], lengths[row + 1 :])
            condensed[Band(range(row, row + 1), count).pairs] = 1 - identities / shorter
        return join_neighbours(condensed, count)

    def _columns(self, letters: NDArray[np.uint8], first: int, last: int) -> NDArray[np.uint8]:
        """[column, row]"""
        places = self.layout.places
        inside = np.flatnonzero((first <= places) & (places < last))
        columns = np.full((last - first, len(self)), GAP, np.uint8)
        rows = self.layout.starts.searchsorted(inside, "right") - 1
        columns[places[inside] - first, rows] = letters[inside]
        return columns


def layout_of(rows: Sequence[bytes]) -> Layout:
    places = [np.flatnonzero(np.frombuffer(row, np.uint8) != GAP).astype(np.int32) for row in rows]
    return Layout.pack(places, len(rows[0]))
