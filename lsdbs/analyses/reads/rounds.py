"""Finds each pair's hits in rounds that ban earlier ones' cells (Waterman and Eggert 1987)."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.reads.hits import HIT, Hits, HitStatistics, ranked
from lsdbs.analyses.reads.options import SCORES, Options
from lsdbs.kernels.devices import Device
from lsdbs.kernels.reads import (
    BAN,
    DELETED,
    INSERTED,
    PAIRED,
    TRACE,
    ReadProblem,
    Records,
    read_aligner,
)
from lsdbs.kernels.text import Integers


class HitFinder:
    """Finds hits on one device. The problem holds a batch of `count` reads, on any strands."""

    def __init__(
        self,
        device: Device,
        problem: ReadProblem,
        count: int,
        options: Options,
        floors: NDArray[np.float64],
    ) -> None:
        self._aligner, self._count = read_aligner(device, problem), count
        self._options, self._floors = options, floors
        self._lengths = problem.reads.lengths(), problem.references.lengths()
        self._filters = {name: x for name, x in options.minimums.items() if name not in SCORES}

    def hits(self, pairs: Records) -> Hits:
        """Returns the hits that pass the filters. With `best`, each read keeps only its best."""
        hits = Hits.join(list(self._rounds(pairs)))
        if not self._filters:
            return hits
        figures = HitStatistics(hits.records, *self._lengths)
        passes = np.all([figures.of(name) >= x for name, x in self._filters.items()], axis=0)
        hits = hits.take(np.flatnonzero(passes))
        return (hits.take(self._best(hits.records)) if self._options.best else hits).compacted()

    def _rounds(self, pairs: Records) -> Iterator[Hits]:
        bans, owners = np.empty(0, BAN), np.empty(0, np.int64)
        for number in range(1, self._options.hits + 1):
            self._aligner.find(pairs, bans)
            kept = np.flatnonzero(pairs["score"] >= self._floors[pairs["reference"]])
            if number == 1 and self._options.best and not self._filters:
                kept = np.sort(kept[self._best(self._records(pairs.take(kept)))])
            pairs = pairs.take(kept)
            traces, records = self._aligner.trace(pairs, bans), self._records(pairs)
            for name in TRACE.names or ():
                records[name] = traces.records[name]
            yield (hits := Hits(records, traces.starts, traces.runs))
            if number == self._options.hits or not len(pairs):
                return
            bans, owners = _with_more_bans(bans, owners, kept, hits)
            pairs["bans"] = np.bincount(owners, minlength=len(pairs))
            pairs["first_ban"] = np.cumsum(pairs["bans"]) - pairs["bans"]

    def _records(self, pairs: Records) -> Records:
        """Returns the pairs' hits, with the fields that are known before the traceback."""
        records = np.zeros(len(pairs), HIT)
        records["read"] = np.minimum(pairs["read"], 2 * self._count - 1 - pairs["read"])
        records["minus"], records["reference"] = pairs["read"] >= self._count, pairs["reference"]
        records["score"], records["read_end"] = pairs["score"], pairs["right"]
        return records

    def _best(self, records: Records) -> Integers:
        return ranked(
            records, HitStatistics(records, *self._lengths).of(self._options.rank_by), True
        )


def _with_more_bans(
    bans: Records, owners: Integers, kept: Integers, hits: Hits
) -> tuple[Records, Integers]:
    """Returns the kept pairs' bans with those of their new hits, and the pair that owns each."""
    hits = hits.compacted()
    counts, lengths, operations = hits.records["runs"], hits.runs >> 4, hits.runs & 15
    new = np.empty(len(lengths), BAN)
    new["length"] = lengths
    for axis, side, lacking in (("row", "reference", INSERTED), ("column", "read", DELETED)):
        steps = np.where(operations == lacking, 0, lengths).astype(np.int64)
        before = np.cumsum(steps) - steps
        new[axis] = before + (hits.records[f"{side}_start"] - before[hits.starts]).repeat(counts)
    stays, is_paired = np.isin(owners, kept), operations == PAIRED
    new_owners = np.arange(len(kept)).repeat(counts)[is_paired]
    owners = np.append(kept.searchsorted(owners[stays]), new_owners)
    order = np.argsort(owners, kind="stable")
    return np.append(bans[stays], new[is_paired]).take(order), owners[order]
