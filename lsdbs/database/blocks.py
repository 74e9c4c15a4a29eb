"""A block holds some subjects in memory, with all that a database stores in their order."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.database import _records
from lsdbs.database.taxa import by_subject
from lsdbs.formats.batches import Integers, Packed

FACTS = np.dtype(
    [
        ("ordinal", "<i8"),
        ("size", "<i8"),  # of its codes, with their END
        ("taxon", "<i8"),
        ("more_taxa", "<i4"),  # how many
        ("has_stop", "?"),
        ("kinship", "u1"),
    ]
)


@dataclass(frozen=True, eq=False)
class Block:
    codes: NDArray[np.uint8]
    facts: NDArray[np.void]  # a row of FACTS for each subject
    more_taxa: Integers  # those past each subject's first, end to end

    @classmethod
    def of(cls, sequences: Packed, first: int, taxa: Integers, stops: Integers) -> Self:
        """Takes the records from ordinal `first` on, their rows of taxa, and those with stops."""
        facts, places = np.zeros(len(sequences), FACTS), np.arange(len(sequences))
        facts["ordinal"], facts["size"] = first + places, sequences.sizes
        facts["taxon"], more_taxa = by_subject(taxa, places)
        facts["more_taxa"] = np.bincount(more_taxa[:, 0], minlength=len(places))
        facts["has_stop"][stops - first] = True
        return cls(sequences.data, facts, more_taxa[:, 1])

    def __len__(self) -> int:
        return len(self.facts)

    @property
    def sequences(self) -> Packed:
        return Packed(self.codes, np.append(0, np.cumsum(self.facts["size"])))

    def take(self, order: Integers) -> Self:
        counts = self.facts["more_taxa"]
        shifts = np.cumsum(counts)[order] - np.cumsum(counts[order])
        sources = np.repeat(shifts, counts[order]) + np.arange(len(self.more_taxa))
        codes = self.sequences.take(order).data
        return type(self)(codes, self.facts.take(order), self.more_taxa[sources])

    def longest_first(self) -> Integers:
        return np.argsort(-self.facts["size"], kind="stable")

    def grouped(self) -> tuple[Self, Integers]:
        """Returns the subjects longest first and group by group, and where each one has gone."""
        offsets = self.sequences.offsets
        order, kinship = _records.find_groups(self.codes, offsets, self.longest_first())
        grouped, places = self.take(order), np.empty_like(order)
        grouped.facts["kinship"], places[order] = kinship, np.arange(len(order))
        return grouped, places
