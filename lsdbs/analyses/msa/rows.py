"""Holds a finished alignment. Its rows are made on demand, since they may be mostly gaps."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.distances.bands import Band
from lsdbs.analyses.msa.layout import Layout
from lsdbs.formats.fasta import identifier
from lsdbs.trees.clustering import join_neighbours
from lsdbs.trees.tree import Tree

GAP = ord("-")

_STRIPE_CELLS = 1 << 24


@dataclass(frozen=True, eq=False)
class AlignedRows:
    titles: list[str]
    letters: NDArray[np.uint8]  # as the user wrote them, end to end
    layout: Layout
    alphabet: str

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
        """Yields the alignment as [row, column] blocks of `width` columns."""
        for stripe in self._stripes(self.letters, width):
            yield from (stripe[k : k + width].T for k in range(0, len(stripe), width))

    @cached_property
    def tallies(self) -> dict[str, NDArray[np.int64]]:
        """Returns, for each residue, how many rows have it in each column."""
        letters, width = self._canonical_residues(), self.layout.width
        present = np.zeros(128, bool)
        present[letters] = True
        tallies = {chr(letter): np.zeros(width, np.int64) for letter in np.flatnonzero(present)}
        for letter, tally in tallies.items():
            np.add.at(tally, self.layout.places[letters == ord(letter)], 1)
        return tallies

    def conservation(self) -> NDArray[np.float64]:
        """Returns, for each column, the fraction of all rows that have its commonest residue."""
        return np.asarray(np.max(list(self.tallies.values()), axis=0) / len(self))

    @cached_property
    def tree(self) -> Tree:
        """Returns the neighbour-joining tree, from 1 - identities / the shorter length."""
        count, lengths = len(self), self.layout.lengths()
        condensed = np.zeros(count * (count - 1) // 2)
        parts = [condensed[Band(range(row, row + 1), count).pairs] for row in range(count)]
        for stripe in self._stripes(self._canonical_residues(), 1):
            for row, identities in enumerate(parts):
                own = stripe[np.flatnonzero(stripe[:, row] != GAP), row:]
                same = (own[:, 1:] == own[:, :1]).view(np.uint8)
                identities += same.sum(axis=0, dtype=np.min_scalar_type(len(own)))
        for row, identities in enumerate(parts):
            identities[:] = 1 - identities / np.minimum(lengths[row], lengths[row + 1 :])
        return join_neighbours(condensed, count)

    def _canonical_residues(self) -> NDArray[np.uint8]:
        """Returns the residues in upper case, with T for U in nucleotides."""
        upper = self.letters.tobytes().upper()
        return np.frombuffer(upper.replace(b"U", b"T") if self.alphabet == "dna" else upper, "u1")

    def _stripes(self, letters: NDArray[np.uint8], unit: int) -> Iterator[NDArray[np.uint8]]:
        """Yields [column, row] blocks of bounded size, each a multiple of `unit` columns wide."""
        step = unit * max(_STRIPE_CELLS // (unit * len(self)), 1)
        for first in range(0, self.layout.width, step):
            stripe = np.full((min(step, self.layout.width - first), len(self)), GAP, np.uint8)
            for row in range(len(self)):
                places = self.layout[row]
                inside = slice(*places.searchsorted((first, first + step)))
                stripe[places[inside] - first, row] = letters[self.residues(row)][inside]
            yield stripe


def split_rows(rows: Iterable[bytes]) -> tuple[NDArray[np.uint8], Layout]:
    """Splits rows of one length, whose gaps are `-`, into their residues and their layout."""
    letters, places = [], []
    for row in (np.frombuffer(text, np.uint8) for text in rows):
        places.append(np.flatnonzero(row != GAP).astype(np.int32))
        letters.append(row[places[-1]])
    return np.concatenate(letters), Layout.pack(places, len(row))
