"""Projects a batch of a search to 1,000 ranks, from what the master spends on two.

The real `Shares` deals the leases, in simulated time, to a master that does one thing at a time.
"""

import heapq
import json
import math
import random
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import NamedTuple

import lsdbs
from benchmarks import data
from benchmarks.timing import Stopwatch
from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.queries import Probes, Query
from lsdbs.analyses.search.ranking import Hits
from lsdbs.analyses.search.report import Detail, Listing, paginate
from lsdbs.analyses.search.scan import LocalScan
from lsdbs.database.build import open_database
from lsdbs.database.selection import Selection
from lsdbs.formats.fasta import read_fasta
from lsdbs.kernels.devices import Device
from lsdbs.master.cluster import run_on_cluster
from lsdbs.master.hardware import Resources
from lsdbs.master.launch import is_leader
from lsdbs.master.master import Master
from lsdbs.master.shares import Shares
from lsdbs.scoring.scheme import load_scoring
from lsdbs.worker import pacing
from lsdbs.worker.job import Span, Unfinished

_RANKS = 1000
_RESIDUES = 24e9
_QUERIES = 500  # a batch: mixed.fasta five times
_TOP = 500
_REPLAY_SECONDS = 2
_TICKS = 1e9  # of a simulated job's line, in a core's second


class Costs(NamedTuple):
    scan: float  # a core's seconds for the batch's scan
    align: float  # and for its alignments, if all lists are full
    found: float  # the hits that pass --evalue in the batch
    lease: float  # the master's seconds for a lease and its answer
    hit: float  # and for each hit in the answer
    output: float  # and for the batch's output


class Line(LocalScan):
    """Work that can be cut anywhere."""

    def __init__(self, seconds: float, partitioned: bool) -> None:
        self.size, self.partitioned = int(seconds * _TICKS), partitioned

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


def _time_leases(master: Master) -> None:
    master.load(partial(open_database, "swissprot"), "swissprot")
    options = Options(load_scoring("BLOSUM62"), _TOP, 10, int(_RESIDUES), "score", False)
    queries = Probes.of([Query(*r) for r in read_fasta("mixed.fasta", 10**9)], options.scoring)
    pacing.lease_limits = lambda ranks: (5e-4, 5e-4)
    clock: list[float] = []
    job = partial(Replay, probes=queries, options=options, selection=Selection(), sieve=True)
    master.run(job, lambda hits: None, lambda done: clock.append(time.thread_time()))
    print(json.dumps([(clock[-1] - clock[0]) / (len(clock) - 1), Replay.sent]))


def _measure() -> Costs:
    ranks = ["mpiexec", "-n", "2", sys.executable, "-m", "benchmarks.projection"]
    (short, few), (long, many) = (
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
    return Costs(scan * scale, both - output, found * scale, short, hit, output)


def _simulate(costs: Costs, job: Line, ranks: int, cores: int) -> float:
    """The job's seconds, on ranks whose speeds are up to a tenth off what they measured."""
    rng, power = random.Random(0), cores * _TICKS
    speeds = [power * rng.uniform(0.9, 1.1) for _ in range(ranks)]
    speeds = [speed * power * ranks / sum(speeds) for speed in speeds]
    shares = Shares(job, [Span(0, job.size)], [power] * ranks, math.inf)
    now, free = ranks * costs.lease, [0.0] * ranks  # each rank is started, and answers
    answers = [(k * 1e-9, k % ranks, 0.0, 0.0) for k in range(pacing.LEASES_HELD * ranks)]
    done = 1e-9
    while answers:
        arrival, rank, part, hits = heapq.heappop(answers)
        now, done = max(now, arrival) + costs.lease + costs.hit * hits, done + part
        if span := shares.lease(rank, 0):
            free[rank], part = max(free[rank], now) + span.size / speeds[rank], span.size / job.size
            # The advice lets as many hits through in each part as the lists hold of what is done.
            hits = part * min(costs.found, _QUERIES * _TOP / done) if job.partitioned else 0
            heapq.heappush(answers, (free[rank], rank, part, hits))
    return now


def _efficiency(costs: Costs, cores: int) -> float:
    listings = [Listing(number, "", "", 1, _TOP, True) for number in range(_QUERIES)]
    pages = len(list(paginate(listings, Detail.ALIGNMENT)))
    page = costs.align / pages
    scan = _simulate(costs, Line(costs.scan, True), _RANKS, cores)
    align = pages * _simulate(costs, Line(page, False), pacing.useful_ranks(page), cores)
    return (costs.scan + costs.align) / (_RANKS * cores) / (scan + align + costs.output)


def project(stopwatch: Stopwatch) -> None:
    costs = Costs(*map(median, zip(*(_measure() for _ in range(stopwatch.repeats)), strict=True)))
    print(f"a batch takes a core {costs.scan:,.0f} s, and {costs.align:.1f} s for its alignments")
    print(f"the master spends {costs.lease * 1e6:.0f} us on a lease, {costs.hit * 1e6:.2f} us on a")
    print(f"hit in it ({costs.found:,.0f} pass --evalue), and {costs.output:.2f} s on the output")
    for cores in (1, 4, 16):
        print(f"{_RANKS:,} ranks of {cores:2} cores: {_efficiency(costs, cores):.1%}")


if __name__ == "__main__":
    run_on_cluster(_time_leases, Resources(threads=1, device="cpu"))
