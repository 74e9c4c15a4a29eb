"""Pages of reads with their hits, and their tables in a results file."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from operator import methodcaller
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.reads.batch import MOST_READS, Batch, first_batch
from lsdbs.analyses.reads.hits import HIT, Hits, HitStatistics
from lsdbs.analyses.reads.job import BUNDLE_LANES
from lsdbs.analyses.reads.options import Options
from lsdbs.formats.alphabet import reverse_complement
from lsdbs.kernels.reads import DELETED, INSERTED
from lsdbs.kernels.text import Texts
from lsdbs.results.provenance import Kind, Provenance
from lsdbs.results.table import Column, Store, chunks

DECIMALS = {
    "identity": 2,
    "relative_score": 3,
    "base_score": 3,
    "read_coverage": 2,
    "reference_coverage": 2,
}
_COUNTS = (
    *("score", "read_start", "read_end", "reference_start", "reference_end"),
    *("matches", "mismatches", "gaps"),
)
_SEQUENCES = {"title": Column(str), "sequence": Column(str), "length": Column(int)}
_HITS = {
    "read": Column(str, lambda page: page.reads.name_texts[page.numbers("read")]),
    "reference": Column(str, lambda page: page.references.name_texts[page.numbers("reference")]),
    "strand": Column(str),
    **dict.fromkeys(_COUNTS, Column(np.int32)),
    **{name: Column(float, methodcaller("numbers", name)) for name in DECIMALS},
    "cigar": Column(str),
}
COLUMNS = tuple(_HITS)
KIND = Kind(
    "lsdbs read hits",
    1,
    Options,
    inputs={"references": _SEQUENCES},
    tables={
        "reads": {**_SEQUENCES, "qualities": Column(str), "hits": Column(int)},
        "hits": {**_HITS, "read_index": Column(int), "reference_index": Column(int)},
    },
)

_STRAND_SIGNS = Texts.of("+-")
_AS_NUMBERS = str.maketrans({"M": " 0 ", "I": " 1 ", "D": " 2 "})
_PAGE_LETTERS = 1 << 19
_BATCH_ROWS = 1 << 17
_BATCH_ITEMS = 1 << 20
_LEAST_READS = 16  # of a batch, however many hits each has


def sequence_table(batch: Batch) -> dict[str, Any]:
    return {"title": batch.titles, "sequence": batch.letters, "length": batch.lengths}


def references_of(provenance: Provenance[Options]) -> Batch:
    table = provenance.inputs["references"]
    return Batch(0, table["title"].tolist(), table["sequence"].tolist(), None)


def rows_per_read(options: Options, references: int) -> int:
    """Returns about the most hits of a read. More than four seldom come without a filter."""
    return (1 if options.best else references * len(options.strands)) * min(options.hits, 4)


def batch_size(options: Options, references: int) -> int:
    """Returns the most reads that are aligned together."""
    by_items = _BATCH_ITEMS // references * BUNDLE_LANES // 2
    size = min(_BATCH_ROWS // rows_per_read(options, references), by_items)
    return min(max(size, _LEAST_READS), MOST_READS)


def page_edges(lengths: NDArray[np.int64], hits: NDArray[np.int64]) -> list[int]:
    """Cuts reads into pages that are small enough to spell out, with a whole read for each hit."""
    letters = np.cumsum(lengths * (1 + hits))
    return [*np.unique(letters // _PAGE_LETTERS, return_index=True)[1].tolist(), len(lengths)]


@dataclass(frozen=True, eq=False)
class ReadPage:
    options: Options
    references: Batch
    reads: Batch
    hits: Hits  # ranked

    def __len__(self) -> int:
        return len(self.hits.records)

    def numbers(self, column: str) -> NDArray[Any]:
        """Returns a field or a figure of the hits. Positions in a read are on its own strand."""
        figures = HitStatistics(self.hits.records, self.reads.lengths, self.references.lengths)
        if other := {"read_start": "read_end", "read_end": "read_start"}.get(column):
            mirrored = figures.of("read_length") + 1 - figures.of(other)
            return np.where(figures.of("minus"), mirrored, figures.of(column)).astype(np.int32)
        return figures.of(column)

    def values(self, table: str, column: str) -> Any:
        if derive := KIND.tables[table][column].derive:
            return derive(self)
        match table, column:
            case "reads", "qualities":
                return self.reads.qualities or [""] * len(self.reads)
            case "reads", "hits":
                return np.bincount(self.numbers("read"), minlength=len(self.reads))
            case "reads", _:
                return sequence_table(self.reads)[column]
            case _, "strand":
                return _STRAND_SIGNS[self.numbers("minus")]
            case _, "cigar":
                return self.hits.alignments().cigars()
            case _, "read_index":
                return self.numbers("read") + np.int64(self.reads.first)
        return self.numbers(column.removesuffix("_index"))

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
        """Returns each hit's row of the read and of the reference, spelled in these letters."""
        records, alignments = self.hits.records, self.hits.alignments()
        reads = stranded.starts[self.strand_indices] + records["read_start"] - 1
        others = references.starts[records["reference"]] + records["reference_start"] - 1
        return (
            alignments.spelled(stranded.data, reads, DELETED),
            alignments.spelled(references.data, others, INSERTED),
        )


def read_pages(store: Store, options: Options, references: Batch) -> Iterator[ReadPage]:
    """Yields the pages that the run had, so that even compressed outputs get the same bytes."""
    own, hits, most = slice(0, 0), slice(0, 0), batch_size(options, len(references))
    while (start := own.stop) < store.count("reads"):
        rows = slice(start, start + most)
        lengths, counts = store.read("reads", rows, ("length", "hits")).values()
        count = first_batch(lengths)
        for first, last in pairwise(page_edges(lengths[:count], counts[:count])):
            own = slice(start + first, start + last)
            texts = store.read("reads", own, ("title", "sequence", "qualities")).values()
            reads = Batch(own.start, *(each.tolist() for each in texts))
            hits = slice(hits.stop, hits.stop + int(counts[first:last].sum()))
            yield ReadPage(options, references, reads, _restore(store.read("hits", hits), reads))


def _restore(columns: dict[str, Any], reads: Batch) -> Hits:
    """Undoes `ReadPage.values`."""
    records = np.zeros(len(columns["cigar"]), HIT)
    for name in _COUNTS:
        records[name] = columns[name]
    records["read"] = columns["read_index"] - reads.first
    records["reference"] = columns["reference_index"]
    records["minus"] = minus = columns["strand"].data[columns["strand"].starts] == ord("-")
    mirror = reads.lengths[records["read"]][minus] + 1
    start, end = records["read_start"][minus], records["read_end"][minus]
    records["read_start"][minus], records["read_end"][minus] = mirror - end, mirror - start
    cigars = columns["cigar"].tolist()
    records["runs"] = [sum(map(cigar.count, "MID")) for cigar in cigars]
    numbers = np.fromstring("".join(cigars).translate(_AS_NUMBERS), np.uint32, sep=" ")
    return Hits.in_turn(records, (numbers[::2] << 4 | numbers[1::2]).astype(np.uint32))


class Totals(NamedTuple):
    reads: int = 0
    letters: int = 0
    aligned: int = 0
    hits: int = 0

    @classmethod
    def of(cls, store: Store) -> Self:
        totals = cls()
        for rows in chunks(store.count("reads"), MOST_READS):
            totals = totals.plus(*store.read("reads", rows, ("length", "hits")).values())
        return totals

    def plus(self, lengths: NDArray[np.int64], hits: NDArray[np.int64]) -> Self:
        """Adds reads of these lengths, with so many hits each."""
        more = len(lengths), lengths.sum(), np.count_nonzero(hits), hits.sum()
        return type(self)(*(np.array(self) + more).tolist())
