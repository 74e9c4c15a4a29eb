"""The ranked hits of a scan's queries, in memory or, if there are too many, on disk."""

import os
import tempfile
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.ranking import HIT, Hits, join, rank_order, shortlist
from lsdbs.analyses.search.regions import best_by_region
from lsdbs.formats.files import writing

_HELD_HITS = 1 << 19
_BLOCK_HITS = 512  # a merge reads this many at a time


@dataclass(frozen=True, eq=False)
class HitLists:
    """Each query's hits in their order. Those that --top leaves out may follow a query's own."""

    rows: "Hits | ArrayFile"
    starts: NDArray[np.int64]  # of each query's rows
    found: NDArray[np.int64]  # how many hits each has
    kept: NDArray[np.int64]  # and how many of those are reported

    def limited(self, options: Options) -> Self:
        """Returns the same lists, cut by the --top and --keep-ties of these options."""
        kept = np.minimum(self.found, options.top) if options.top else self.found
        for query in np.flatnonzero(kept < self.found).tolist() if options.keep_ties else ():
            kept[query] = self._end_of_ties(query, int(kept[query]), options.rank_fields)
        return replace(self, kept=kept)

    def limited_by_region(self, top: int, scratch: Path | None) -> Self:
        """Returns the lists with just the best `top` of each stretch of their queries."""
        rows, kept = ArrayFile(scratch, HIT), np.zeros_like(self.found)
        for query in np.flatnonzero(self.found).tolist():
            rows.append(hits := best_by_region(self.read(query, range(self.found[query])), top))
            kept[query] = len(hits)
        return type(self)(rows, np.cumsum(kept) - kept, self.found, kept)

    def part(self, queries: slice) -> Self:
        return type(self)(self.rows, self.starts[queries], self.found[queries], self.kept[queries])

    def read(self, query: int, places: range) -> Hits:
        return self.rows[self.starts[query] + places.start : self.starts[query] + places.stop]

    def gather(self, queries: range, firsts: NDArray[np.int64], stops: NDArray[np.int64]) -> Hits:
        """Returns the hits of consecutive queries, each from its first place up to its stop."""
        starts, counts = self.starts[queries.start : queries.stop] + firsts, stops - firsts
        stretch: Hits = self.rows[starts[0] : starts[-1] + counts[-1]]
        if len(stretch) == counts.sum():
            return stretch
        shifts = starts - starts[0] - (np.cumsum(counts) - counts)
        rows: NDArray[np.int64] = shifts.repeat(counts) + np.arange(counts.sum())
        return stretch.take(rows)

    def _end_of_ties(self, query: int, top: int, fields: list[str]) -> int:
        def rank(place: int) -> object:
            return self.read(query, range(place, place + 1))[fields].tolist()

        last = rank(top - 1)
        return bisect_left(range(self.found[query]), True, top, key=lambda at: rank(at) != last)


class HitSorter:
    """Takes a scan's hits as they come, and sorts them on disk if they are too many."""

    def __init__(self, queries: int, options: Options, scratch: Path | None) -> None:
        self._options, self._scratch = options, scratch
        self._held = np.empty(0, HIT)
        self._runs = ArrayFile(scratch, HIT)  # sorted runs, end to end
        self._blocks: list[slice] = []  # of the runs
        self._counts = np.zeros(queries, np.int64)

    def add(self, hits: Hits) -> None:
        """`hits` must be a shortlist."""
        if len(self._held) + len(hits) > _HELD_HITS:
            self._spill()
        if len(self._held):
            hits = shortlist(join([self._held, hits]), self._options)
        self._held = hits

    def finish(self) -> HitLists:
        rows: Hits | ArrayFile = self._held
        if self._blocks:
            self._spill()
            rows = ArrayFile(self._scratch, HIT)
            for hits in self._merged_runs():
                rows.append(hits)
        self._count(self._held)
        counts = self._counts
        lists = HitLists(rows, np.cumsum(counts) - counts, counts, counts)
        if self._options.top_per_region:
            return lists.limited_by_region(self._options.top, self._scratch)
        return lists.limited(self._options)

    def _spill(self) -> None:
        start, stop = self._runs.count, self._runs.count + len(self._held)
        starts = range(start, stop, _BLOCK_HITS)
        self._blocks += [slice(first, min(first + _BLOCK_HITS, stop)) for first in starts]
        self._runs.append(self._held)
        self._count(self._held)
        self._held = np.empty(0, HIT)

    def _count(self, hits: Hits) -> None:
        self._counts += np.bincount(hits["query"], minlength=len(self._counts))

    def _merged_runs(self) -> Iterator[Hits]:
        """Reads blocks in the order of their first hits. No later block has a hit before those."""
        firsts = np.empty(len(self._blocks), HIT)
        for index, block in enumerate(self._blocks):
            firsts[index] = self._runs[block.start : block.start + 1][0]
        order, step = rank_order(firsts, self._options), max(_HELD_HITS // 2 // _BLOCK_HITS, 1)
        hits = np.empty(0, HIT)
        for start in range(0, len(order), step):
            group = order[start : start + step]
            hits = join([hits, *(self._runs[self._blocks[index]] for index in group)])
            hits, last = hits.take(rank_order(hits, self._options)), firsts[group[-1]]
            sure = np.argmax(
                (hits["query"] == last["query"]) & (hits["subject"] == last["subject"])
            )
            yield hits[:sure]
            hits = hits[sure:]
        yield hits


class ArrayFile:
    """An array in a temporary file, which is made when it is first needed."""

    def __init__(self, folder: Path | None, dtype: DTypeLike) -> None:
        self._folder, self._dtype, self.count = folder, np.dtype(dtype), 0

    def append(self, items: NDArray[Any]) -> None:
        if not len(items):
            return
        with writing(self._folder or tempfile.gettempdir()):
            if not self.count:
                self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
            self._file.write(items.view(np.uint8).data)
            self._file.flush()
        self.count += len(items)

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        if rows.start == rows.stop:
            return np.empty(0, self._dtype)
        size, offset = (n * self._dtype.itemsize for n in (rows.stop - rows.start, rows.start))
        return np.frombuffer(os.pread(self._file.fileno(), size, offset), self._dtype)

    def __del__(self) -> None:
        if self.count:
            self._file.close()
