"""A selection is the set of subjects that a search is limited to."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import xxhash
from numpy.typing import NDArray

from lsdbs.database.reader import Database

Integers = NDArray[np.int64]

_GOLDEN_STEP = np.uint32(0x9E3779B9)  # its multiples spread evenly over 32 bits


@dataclass(frozen=True, eq=False)
class Selection:
    """Admits the subjects that are in both sorted lists. A list that is None admits all.

    As in blastp, it is enough that one of a subject's taxa is listed.
    """

    taxa: Integers | None = None
    subjects: Integers | None = None

    @property
    def admits_all(self) -> bool:
        return self.taxa is None and self.subjects is None

    def admits(self, database: Database, subjects: range) -> NDArray[np.bool_]:
        admitted = np.full(len(subjects), self.subjects is None)
        if self.subjects is not None:
            first, last = self.subjects.searchsorted([subjects.start, subjects.stop])
            if first == last:
                return admitted
            admitted[self.subjects[first:last] - subjects.start] = True
        database.verify_index(subjects.start, subjects.stop)
        if self.taxa is not None:
            own, more = database.taxa_of(subjects)
            passes = _among(own, self.taxa)
            passes[more[_among(more[:, 1], self.taxa), 0] - subjects.start] = True
            admitted &= passes
        return admitted

    def measure(self, database: Database) -> tuple[int, int]:
        """Returns the numbers of sequences and of residues that the selection admits."""
        if self.admits_all:
            return database.manifest.sequences, database.manifest.residues
        sizes = [
            (len(part), database.subjects.lengths(part).sum()) for part in self._parts(database)
        ]
        sequences, residues = np.sum(sizes, axis=0).tolist()
        return sequences, residues

    def sample(self, database: Database, step: int) -> Integers:
        """Returns about one in `step` of the admitted subjects, however they are stored."""
        chosen = []
        for part in self._parts(database):
            spread = database.ordinals[part].astype(np.uint32) * _GOLDEN_STEP
            chosen.append(part[spread < 2**32 / step])
        subjects = np.concatenate(chosen)
        return subjects[np.argsort(database.ordinals[subjects])]

    def identity(self, database: Database) -> dict[str, object]:
        """Returns what a checkpoint must share with this selection to be resumed."""
        ordinals = None
        if (subjects := self.subjects) is not None:
            parts = [database.ordinals[subjects[p]] for p in database.scattered(len(subjects))]
            ordinals = np.sort(np.concatenate(parts))
        lists = {"choice of taxa": self.taxa, "list of ids": ordinals}
        return {
            name: None if numbers is None else xxhash.xxh3_64_hexdigest(numbers.tobytes())
            for name, numbers in lists.items()
        }

    def _parts(self, database: Database) -> Iterator[Integers]:
        for subjects in database.stretches(holding=self.subjects):
            yield subjects.start + np.flatnonzero(self.admits(database, subjects))


def _among(numbers: Integers, listed: Integers) -> NDArray[np.bool_]:
    return listed.searchsorted(numbers, "right") > listed.searchsorted(numbers)
