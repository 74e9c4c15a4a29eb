"""Reads with their hits, as the outputs get them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.reads.batch import Batch
from lsdbs.analyses.reads.hits import Figures, Hits
from lsdbs.analyses.reads.letters import reverse_complement
from lsdbs.analyses.reads.options import Options
from lsdbs.kernels.reads import DELETED, INSERTED
from lsdbs.kernels.text import Texts
from lsdbs.master.records import Run

DECIMALS = {
    "identity": 2,
    "relative_score": 3,
    "base_score": 3,
    "read_coverage": 2,
    "reference_coverage": 2,
}
COLUMNS = (
    *("read", "reference", "strand", "score"),
    *("read_start", "read_end", "reference_start", "reference_end"),
    *("matches", "mismatches", "gaps", *DECIMALS, "cigar"),
)
STRAND_SIGNS = Texts.of("+-")

_PAGE_LETTERS = 1 << 22


@dataclass(frozen=True, eq=False)
class Origin:
    version: str
    options: Options
    references: Batch


@dataclass(frozen=True, eq=False)
class Report:
    origin: Origin
    reads: Batch
    hits: Hits  # ranked

    @classmethod
    def empty(cls, origin: Origin) -> "Report":
        return cls(origin, Batch(0, [], [], None), Hits.join([]))

    def numbers(self, column: str) -> NDArray[Any]:
        """Positions in a read are on its own strand."""
        figures = Figures(self.hits.records, self.reads.lengths, self.origin.references.lengths)
        if other := {"read_start": "read_end", "read_end": "read_start"}.get(column):
            mirrored = figures.of("read_length") + 1 - figures.of(other)
            return np.where(figures.of("minus"), mirrored, figures.of(column)).astype(np.int32)
        return figures.of(column)

    def values(self, column: str) -> NDArray[Any] | list[str]:
        match column:
            case "read" | "reference":
                names = (self.reads if column == "read" else self.origin.references).names
                return [names[index] for index in self.numbers(column).tolist()]
            case "strand":
                return STRAND_SIGNS.take(self.numbers("minus")).tolist()
            case "cigar":
                return self.hits.alignments().cigars().tolist()
        return self.numbers(column)

    @cached_property
    def stranded(self) -> list[str]:
        """The reads, and then the reverse complements that any hit needs."""
        letters = self.reads.letters
        turns = self.numbers("minus").any()
        return [*letters, *map(reverse_complement, letters if turns else [])]

    @cached_property
    def strand_indices(self) -> NDArray[np.int64]:
        """Each hit's place in `stranded`."""
        return np.asarray(self.numbers("read") + len(self.reads) * self.numbers("minus"), np.int64)

    def rows(self, stranded: Texts, references: Texts) -> tuple[Texts, Texts]:
        """Each hit's row of the read and of the reference, spelled in these letters."""
        records, alignments = self.hits.records, self.hits.alignments()
        reads = stranded.starts[self.strand_indices] + records["read_start"] - 1
        others = references.starts[records["reference"]] + records["reference_start"] - 1
        return (
            alignments.spelled(stranded.data, reads, DELETED),
            alignments.spelled(references.data, others, INSERTED),
        )

    def pages(self) -> Iterator["Report"]:
        """Parts that are small enough to spell out, with a whole read for each hit."""
        reads = self.numbers("read")
        letters = self.reads.lengths * (1 + np.bincount(reads, minlength=len(self.reads)))
        firsts = np.unique(np.cumsum(letters) // _PAGE_LETTERS, return_index=True)[1].tolist()
        for first, last in pairwise([*firsts, len(self.reads)]):
            hits = self.hits.take(np.arange(*reads.searchsorted([first, last])))
            hits.records["read"] -= first
            yield Report(self.origin, self.reads.part(first, last), hits)


class Totals(NamedTuple):
    reads: int = 0
    letters: int = 0
    aligned: int = 0
    hits: int = 0

    def plus(self, report: Report) -> "Totals":
        counts = np.bincount(report.numbers("read"))
        more = len(report.reads), report.reads.lengths.sum(), np.count_nonzero(counts), counts.sum()
        return Totals(*(np.array(self) + np.array(more)).tolist())


class Output(Protocol):
    def write(self, report: Report) -> None: ...

    def end(self, run: Run) -> None: ...
