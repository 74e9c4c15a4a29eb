"""Holds a finished alignment. Its rows are made on demand, since they may be mostly gaps."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.distances.bands import Band
from lsdbs.analyses.msa.layout import UNKNOWN, Indices, Layout
from lsdbs.formats.fasta import identifier
from lsdbs.trees.clustering import join_neighbours
from lsdbs.trees.substitutions import corrected
from lsdbs.trees.tree import Tree

GAP = ord("-")

_STRIPE_CELLS = 1 << 24


@dataclass(frozen=True, eq=False)
class AlignedRows:
    titles: list[str]
    letters: NDArray[np.uint8]  # as the user wrote them, end to end
    layout: Layout
    alphabet: str
    corrects_distances: bool = False
    given_tree: Tree | None = None  # with its support, if that has been computed

    def __len__(self) -> int:
        return len(self.titles)

    def __iter__(self) -> Iterator[str]:
        for number in range(len(self)):
            row = np.full(self.layout.width, GAP, np.uint8)
            row[self.layout[number]] = self.letters[self.layout.residues(number)]
            yield row.tobytes().decode()

    @property
    def names(self) -> list[str]:
        return list(map(identifier, self.titles))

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
    def confidence(self) -> NDArray[np.float64]:
        """Returns the mean confidence of each column's residues in percent, or NaN if unknown."""
        layout, means = self.layout, np.full(self.layout.width, np.nan)
        if layout.confidence is None:
            return means
        known = layout.only_residues(layout.confidence != UNKNOWN)
        sums, counts = np.bincount(known.places, known.confidence, known.width), known.counts()
        np.divide(sums, counts, out=means, where=counts > 0)
        return means

    def row_confidence(self, number: int) -> NDArray[np.float64]:
        """Returns a row's confidence in each column in percent, or NaN at a gap or if unknown."""
        layout, row = self.layout, np.full(self.layout.width, np.nan)
        if layout.confidence is not None:
            own = layout.confidence[layout.residues(number)]
            row[layout[number]] = np.where(own == UNKNOWN, np.nan, own)
        return row

    @cached_property
    def tree(self) -> Tree:
        """Returns the neighbour-joining tree."""
        return self.given_tree or join_neighbours(self.distances(), len(self))

    def distances(self, repeats: Indices | None = None) -> NDArray[np.float64]:
        """Returns the condensed distance matrix, in which each column counts `repeats` times.

        A distance is 1 - identities / the shorter length. One that is to be corrected is instead
        the share of differences in the columns where both rows have a residue.
        """
        count, lengths, first = len(self), np.zeros(len(self), np.int64), 0
        identities = np.zeros(count * (count - 1) // 2)
        shared = np.zeros(len(identities) * self.corrects_distances, np.uint32)
        parts = [Band(range(row, row + 1), count).pairs for row in range(count)]
        for stripe in self._stripes(self._canonical_residues(), 1):
            if repeats is not None:
                columns, first = slice(first, first + len(stripe)), first + len(stripe)
                stripe = stripe.repeat(repeats[columns], axis=0)
            for row, pairs in enumerate(parts):
                own = stripe[np.flatnonzero(stripe[:, row] != GAP), row:]
                lengths[row] += len(own)
                identities[pairs] += _count_in_columns(own[:, 1:] == own[:, :1])
                if self.corrects_distances:
                    shared[pairs] += _count_in_columns(own[:, 1:] != GAP)
        for row, pairs in enumerate(parts):
            if self.corrects_distances:
                differences = 1 - identities[pairs] / shared[pairs].clip(1)
                identities[pairs] = corrected(differences, self.alphabet)
            else:
                shorter = np.minimum(lengths[row], lengths[row + 1 :])
                identities[pairs] = 1 - identities[pairs] / shorter.clip(1)
        return identities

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
                stripe[places[inside] - first, row] = letters[self.layout.residues(row)][inside]
            yield stripe


def _count_in_columns(marks: NDArray[np.bool_]) -> NDArray[np.unsignedinteger]:
    return np.asarray(marks.view(np.uint8).sum(axis=0, dtype=np.min_scalar_type(len(marks))))


def split_rows(rows: Iterable[bytes]) -> tuple[NDArray[np.uint8], Layout]:
    """Splits rows of one length, whose gaps are `-`, into their residues and their layout."""
    letters, places = [], []
    for row in (np.frombuffer(text, np.uint8) for text in rows):
        places.append(np.flatnonzero(row != GAP).astype(np.int32))
        letters.append(row[places[-1]])
    return np.concatenate(letters), Layout.pack(places, len(row))
