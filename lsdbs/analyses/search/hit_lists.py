"""The ranked hits of a scan's queries, in memory or, if there are too many, on disk."""

import os
import tempfile
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.ranking import HIT, Hits, join, rank_order, shortlist
from lsdbs.formats.files import writing

_HELD_HITS = 1 << 19
_BLOCK_HITS = 512  # a merge reads this many at a time


class HitLists:
    def __init__(self, queries: int, options: Options, scratch: Path | None) -> None:
        self._options, self._scratch = options, scratch
        self._held = np.empty(0, HIT)
        self._runs = _HitFile(scratch)  # sorted runs, end to end
        self._blocks: list[slice] = []  # of the runs
        self._counts = np.zeros(queries, np.int64)

    def add(self, hits: Hits) -> None:
        """`hits` must be a shortlist."""
        if len(self._held) + len(hits) > _HELD_HITS:
            self._spill()
        if len(self._held):
            hits = shortlist(join([self._held, hits]), self._options)
        self._held = hits

    def finish(self) -> None:
        self._sorted: Hits | _HitFile = self._held
        if self._blocks:
            self._spill()
            self._sorted = _HitFile(self._scratch)
            for hits in self._merged_runs():
                self._sorted.append(hits)
            del self._runs
        self._count(self._held)
        self._starts = [0, *np.cumsum(self._counts).tolist()]

    def reported(self, query: int, top: int | None) -> tuple[int, bool]:
        """How many of a query's hits --top keeps, and whether it leaves any out.

        `top` may replace the scan's with a lower one.
        """
        options, found = self._options, int(self._counts[query])
        kept = min(found, top or options.top or found)
        if options.keep_ties and kept < found:

            def rank(place: int) -> tuple[object, object]:
                (hit,) = self.read(query, range(place, place + 1))
                return hit["score"], hit[options.rank_field]

            last = rank(kept - 1)
            kept = bisect_left(range(found), True, kept, key=lambda place: rank(place) != last)
        return kept, kept < found

    def read(self, query: int, places: range) -> Hits:
        return self._sorted[self._starts[query] + places.start : self._starts[query] + places.stop]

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


class _HitFile:
    """An array of hits in a temporary file, which is made when it is first needed."""

    def __init__(self, folder: Path | None) -> None:
        self._folder, self.count = folder, 0

    def append(self, hits: Hits) -> None:
        if not len(hits):
            return
        with writing(self._folder or tempfile.gettempdir()):
            if not self.count:
                self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
            self._file.write(hits.view(np.uint8).data)
            self._file.flush()
        self.count += len(hits)

    def __getitem__(self, rows: slice) -> Hits:
        size, offset = (rows.stop - rows.start) * HIT.itemsize, rows.start * HIT.itemsize
        return np.frombuffer(os.pread(self._file.fileno(), size, offset), HIT)

    def __del__(self) -> None:
        if self.count:
            self._file.close()
