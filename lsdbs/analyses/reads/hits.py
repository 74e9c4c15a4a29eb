"""Holds the hits of reads, derives their statistics, and ranks them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels.reads import Records, integers
from lsdbs.kernels.text import Integers, Runs, join_rows

# `read` is a place in the batch. Positions in it are on the strand that is aligned.
HIT = integers(
    "read reference minus score read_start read_end reference_start reference_end"
    " matches mismatches gaps runs"
)


class Hits(NamedTuple):
    records: Records
    starts: Integers  # of each hit's CIGAR runs
    runs: NDArray[np.uint32]

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        before = np.cumsum([0, *(len(part.runs) for part in parts)])
        starts = [part.starts + offset for part, offset in zip(parts, before, strict=False)]
        return cls(
            np.concatenate([np.empty(0, HIT), *(part.records for part in parts)]),
            np.concatenate([np.empty(0, np.int64), *starts]),
            np.concatenate([np.empty(0, np.uint32), *(part.runs for part in parts)]),
        )

    @classmethod
    def in_turn(cls, records: Records, runs: NDArray[np.uint32]) -> Self:
        """Makes hits from records whose CIGAR runs are stored in the same order."""
        return cls(records, np.cumsum(records["runs"], dtype=np.int64) - records["runs"], runs)

    def take(self, rows: NDArray[Any]) -> Self:
        """Returns the hits at some indices. They share the CIGAR runs of all the hits."""
        return type(self)(self.records.take(rows), self.starts[rows], self.runs)

    def compacted(self) -> Self:
        """Returns the hits with only their own CIGAR runs, in order."""
        own = join_rows([self.alignments().as_bytes()])
        return self.in_turn(self.records, own.data.view(np.uint32))

    def alignments(self) -> Runs:
        return Runs(self.runs, self.starts, self.starts + self.records["runs"])


class HitStatistics(NamedTuple):
    """Derives the statistics of hits, given the lengths of all reads and references."""

    records: Records
    read_lengths: Integers
    reference_lengths: Integers

    def of(self, name: str) -> NDArray[Any]:
        return _FIGURES[name](self) if name in _FIGURES else self.records[name]

    def span(self, side: str) -> NDArray[Any]:
        return np.asarray(self.records[f"{side}_end"] - self.records[f"{side}_start"] + 1)


_FIGURES: dict[str, Callable[[HitStatistics], NDArray[Any]]] = {
    "read_length": lambda f: f.read_lengths[f.of("read")],
    "reference_length": lambda f: f.reference_lengths[f.of("reference")],
    "length": lambda f: f.of("matches") + f.of("mismatches") + f.of("gaps"),
    "identity": lambda f: 100.0 * f.of("matches") / f.of("length"),
    "read_coverage": lambda f: 100.0 * f.span("read") / f.of("read_length"),
    "reference_coverage": lambda f: 100.0 * f.span("reference") / f.of("reference_length"),
    "relative_score": lambda f: f.of("score") / f.of("length"),
    "base_score": lambda f: f.of("score") / f.of("reference_length"),
}


def ranked(records: Records, merits: NDArray[Any], best: bool) -> Integers:
    """Returns indices that sort hits by read, descending merit, reference and strand, stably.

    With `best`, a read keeps only the hits on the reference and strand of its best one.
    """
    targets = 2 * records["reference"].astype(np.int64) + records["minus"]
    order = np.lexsort((targets, -merits, records["read"].astype(np.uint16)))  # a radix sort
    if not best:
        return order
    reads, targets = records["read"][order], targets[order]
    return np.asarray(order[targets == targets[reads.searchsorted(reads)]])
