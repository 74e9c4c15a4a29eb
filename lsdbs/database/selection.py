"""A selection is the set of subjects that a search is limited to."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import xxhash
from numpy.typing import NDArray

from lsdbs.database.reader import Database

Integers = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Selection:
    """Admits the subjects that are in both sorted lists. A list that is None admits all."""

    taxa: Integers | None = None
    ordinals: Integers | None = None

    def admits(self, database: Database, subjects: range) -> NDArray[np.bool_]:
        database.verify_index(subjects.start, subjects.stop)
        admitted = np.ones(len(subjects), bool)
        for wanted, stored in (self.taxa, database.taxa), (self.ordinals, database.ordinals):
            if wanted is not None:
                own = stored[subjects.start : subjects.stop]
                admitted &= wanted.searchsorted(own, "right") > wanted.searchsorted(own)
        return admitted

    def measure(self, database: Database) -> tuple[int, int]:
        """Returns the numbers of sequences and of residues that the selection admits."""
        if self.taxa is None and self.ordinals is None:
            return database.manifest.sequences, database.manifest.residues
        sizes = [
            (len(part), database.subjects.lengths(part).sum()) for part in self._parts(database)
        ]
        sequences, residues = np.sum(sizes, axis=0).tolist()
        return sequences, residues

    def every(self, database: Database, step: int) -> Integers:
        """Returns every `step`-th of the subjects that the selection admits."""
        chosen, seen = [], 0
        for part in self._parts(database):
            chosen.append(part[-seen % step :: step].copy())
            seen += len(part)
        return np.concatenate(chosen)

    def identity(self) -> dict[str, object]:
        """Returns what a checkpoint must share with this selection to be resumed."""
        lists = {"choice of taxa": self.taxa, "list of ids": self.ordinals}
        return {
            name: None if numbers is None else xxhash.xxh3_64_hexdigest(numbers.tobytes())
            for name, numbers in lists.items()
        }

    def _parts(self, database: Database) -> Iterator[Integers]:
        for subjects in database.stretches():
            yield subjects.start + np.flatnonzero(self.admits(database, subjects))
