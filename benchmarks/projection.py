"""Projects a search of several batches to 1,000 ranks, from what the master spends on two.

The real `Shares` and `Window` deal the leases, in simulated time, to a master that does one thing
at a time. As in a real search, the next batch is scanned while one is traced and written.
"""

import heapq
import json
import math
import pickle
import random
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import count
from statistics import median
from typing import NamedTuple

import lsdbs
from benchmarks import data
from benchmarks.timing import Stopwatch
from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.queries import PackedQueries, Query
from lsdbs.analyses.search.ranking import Hits
from lsdbs.analyses.search.scan import LocalScan
from lsdbs.database.selection import Selection
from lsdbs.database.temporary import open_database
from lsdbs.formats.fasta import read_fasta
from lsdbs.kernels.devices import Device
from lsdbs.master.cluster import run_on_cluster
from lsdbs.master.hardware import Resources
from lsdbs.master.launch import is_leader
from lsdbs.master.master import Master
from lsdbs.master.shares import Shares, Window
from lsdbs.results.table import Arrays
from lsdbs.scoring.scheme import load_scoring
from lsdbs.worker import pacing
from lsdbs.worker.job import Span, Unfinished

_RANKS = 1000
_RESIDUES = 24e9
_QUERIES = 500  # a batch: mixed.fasta five times
_BATCHES = 10
_TOP = 500
_PAGE_SECONDS = 0.08
_TRANSFERS = 2000
_BACKLOG = 64
_REPLAY_SECONDS = 2
_TICKS = 1e9  # of a simulated job's line, in a core's second


class Costs(NamedTuple):
    scan: float  # a core's seconds for the batch's scan
    align: float  # and for its alignments, if all lists are full
    found: float  # the hits that pass --evalue in the batch
    lease: float  # the master's seconds for a lease and its answer
    hit: float  # and for each hit in the answer
    transfer: float  # and to send a rank a batch's queries, or a page
    output: float  # and for the batch's output


class Line(LocalScan):
    """Work that can be cut anywhere."""

    def __init__(self, seconds: float) -> None:
        self.size = int(seconds * _TICKS)

    def boundary(self, position: int) -> int:
        return position

    def footprint(self, span: Span) -> int:
        return 0


class Replay(LocalScan):
    """Rank 1 answers thousands of short leases, each with the hits of some real scanning.

    It takes no advice, which would leave it fewer hits to send.
    """

    sent = 0

    def heed(self, advice: Hits | None) -> None:
        super().heed(advice if is_leader() else None)

    def runner(self, device: Device) -> Callable[[Span], Hits]:
        middle = Span(self.boundary(self.size // 2), self.size)
        hits = super().runner(device)(self.cut(middle, float(sys.argv[1]))[0])
        assert not isinstance(hits, Unfinished)
        Replay.sent = len(hits)

        def replay(span: Span) -> Hits:
            time.sleep(0.1 if is_leader() else _REPLAY_SECONDS * span.size / self.size)
            return hits

        return replay


def _time_messages(master: Master) -> None:
    master.load(partial(open_database, "swissprot"), "swissprot")
    options = Options(load_scoring("BLOSUM62"), top=_TOP, db_size=int(_RESIDUES))
    mixed = [Query(*record) for record in read_fasta("mixed.fasta", 10**9)]
    pacing.lease_limits = lambda ranks: (5e-4, 5e-4)
    pacing.LEASES_HELD = _BACKLOG
    clock: list[float] = []

    def read_clock(done: float) -> None:
        """Lets answers pile up, since a master that has a thousand ranks does not poll in vain."""
        clock.append(time.thread_time())
        if len(clock) % (_BACKLOG // 2) == 0:
            time.sleep(_BACKLOG / 2 * 5e-4)

    packed = PackedQueries.of(mixed, options.scoring)
    job = partial(Replay, packed=packed, options=options, selection=Selection())
    master.run(job, lambda hits: None, read_clock)
    pacing.LEASES_HELD = 2
    lease = (clock[-1] - clock[0]) / (len(clock) - 1)

    batch = pickle.dumps(PackedQueries.of(mixed * (_QUERIES // len(mixed)), options.scoring))
    start = time.thread_time()
    master.map(_idle, lambda k: batch, [1.0] * _TRANSFERS, lambda k, arrays: None).wait()
    print(json.dumps([lease, Replay.sent, (time.thread_time() - start) / _TRANSFERS]))


def _idle(*arguments: object) -> Arrays:
    """Leaves nearly all items to rank 1, since rank 0's own need no message."""
    time.sleep(0.02 * is_leader())
    return []


def _measure() -> Costs:
    ranks = ["mpiexec", "-n", "2", sys.executable, "-m", "benchmarks.projection"]
    (short, few, _), (long, many, transfer) = (
        json.loads(subprocess.check_output([*ranks, cells])) for cells in ("1", "1e11")
    )
    mixed = list(data.read("mixed.fasta"))
    queries = data.write("batch.fasta", mixed * (_QUERIES // len(mixed)))
    search = partial(lsdbs.search, queries, "subset", threads=1, device="cpu", top=_TOP)
    scale = _RESIDUES / lsdbs.info("subset")["residues"]
    found = len(search("batch.h5", db_size=int(_RESIDUES)))
    scan = lsdbs.info("batch.h5")["ranks"][0]["seconds"]

    clocks: list[tuple[float, float]] = []  # of the master's thread, and of the whole process

    def read_clocks(done: float) -> None:
        clocks.append((time.thread_time(), time.process_time()))

    search("batch.tsv", evalue=1e9, progress=read_clocks)
    read_clocks(1)
    output, both = (after - before for before, after in zip(*clocks[-2:], strict=True))
    hit = (long - short) / (many - few)
    return Costs(scan * scale, both - output, found * scale, short, hit, transfer, output)


class Simulation:
    """Ranks whose speeds are up to a tenth off what they measured, and their master."""

    def __init__(self, costs: Costs, cores: int) -> None:
        self._costs, self._cores, rng = costs, cores, random.Random(0)
        speeds = [rng.uniform(0.9, 1.1) for _ in range(_RANKS)]
        self._speeds = [speed * cores * _RANKS / sum(speeds) for speed in speeds]
        self._now, self._serial = 0.0, count()  # the master's clock
        self._events: list[tuple[float, int, Callable[[], None]]] = []
        self._free = [0.0] * _RANKS  # when each rank will have done what it holds
        self._paused = [0.0] * _RANKS  # for how long pages have kept it from its scans so far
        self._scanned: set[int] = set()
        self._written, self._is_writing = 0, False

    def efficiency(self) -> float:
        self._scan(0)
        self._scan(1)
        while self._events:
            arrival, _, act = heapq.heappop(self._events)
            self._now = max(self._now, arrival)
            act()
        assert self._written == _BATCHES
        work = _BATCHES * (self._costs.scan + self._costs.align)
        return work / (_RANKS * self._cores) / self._now

    def _at(self, moment: float, act: Callable[[], None]) -> None:
        heapq.heappush(self._events, (moment, next(self._serial), act))

    def _scan(self, batch: int) -> None:
        costs, job, done = self._costs, Line(self._costs.scan), 0
        shares = Shares(job, [Span(0, job.size)], [self._cores * _TICKS] * _RANKS, math.inf)

        def lease(rank: int) -> None:
            if span := shares.lease(rank, 0, is_followed=batch + 1 < _BATCHES):
                # Advice lets as many hits through in each part as the lists hold of what is done.
                passing = min(costs.found, _QUERIES * _TOP * job.size / max(done, 1))
                hits = passing * span.size / job.size
                self._queue(rank, span.size / _TICKS, partial(settle, rank, span.size, hits))

        def settle(rank: int, size: int, hits: float) -> None:
            nonlocal done
            self._now += costs.lease + costs.hit * hits
            done += size
            lease(rank)
            if done == job.size:
                self._scanned.add(batch)
                self._write()

        self._now += _RANKS * (costs.transfer + costs.lease)  # all orders leave together
        for rank in [*range(_RANKS)] * pacing.LEASES_HELD:
            lease(rank)

    def _queue(self, rank: int, seconds: float, settle: Callable[[], None]) -> None:
        """Gives a rank a lease of a scan, which it does after those that it holds."""
        self._free[rank] = max(self._free[rank], self._now) + seconds / self._speeds[rank]
        end, paused = self._free[rank], self._paused[rank]

        def finish() -> None:
            nonlocal end, paused
            if self._paused[rank] == paused:
                return settle()
            end, paused = end + self._paused[rank] - paused, self._paused[rank]
            self._at(end, finish)

        self._at(end, finish)

    def _write(self) -> None:
        """Has the ranks trace the next batch, ahead of their scans, once its turn has come."""
        if self._is_writing or self._written not in self._scanned:
            return
        self._is_writing, costs = True, self._costs
        left = pages = math.ceil(costs.align / _PAGE_SECONDS)
        threads = dict.fromkeys(range(min(pacing.useful_ranks(costs.align), _RANKS)), self._cores)
        window = Window([_PAGE_SECONDS] * pages, 0, threads, math.inf)

        def lease(rank: int) -> None:
            if span := window.lease(rank, sys.maxsize, 0):
                self._now += costs.lease + span.size * (costs.transfer + costs.output / pages)
                pause = span.size * _PAGE_SECONDS / self._speeds[rank]
                self._free[rank] = max(self._free[rank], self._now) + pause
                self._paused[rank] += pause
                wait = pacing.LONGEST_TASK  # for each thread to end its task of the scan
                self._at(self._now + wait + max(pause, _PAGE_SECONDS), partial(settle, rank, span))

        def settle(rank: int, span: Span) -> None:
            nonlocal left
            window.settle(span, 0)
            lease(rank)
            if not (left := left - span.size):
                self._written, self._is_writing = self._written + 1, False
                if self._written + 1 < _BATCHES:
                    self._scan(self._written + 1)
                self._write()

        for rank in [*threads] * pacing.LEASES_HELD:
            lease(rank)


def project(stopwatch: Stopwatch) -> None:
    costs = Costs(*map(median, zip(*(_measure() for _ in range(stopwatch.repeats)), strict=True)))
    print(f"a batch takes a core {costs.scan:,.0f} s, and {costs.align:.1f} s for its alignments")
    print(f"the master spends {costs.lease * 1e6:.0f} us on a lease, {costs.hit * 1e6:.2f} us on a")
    print(f"hit in it ({costs.found:,.0f} pass --evalue), {costs.transfer * 1e6:.0f} us on")
    print(f"sending a batch or a page, and {costs.output:.2f} s on a batch's output")
    for cores in (1, 4, 16):
        print(f"{_RANKS:,} ranks of {cores:2} cores: {Simulation(costs, cores).efficiency():.1%}")


if __name__ == "__main__":
    run_on_cluster(_time_messages, Resources(threads=1, device="cpu"))
