"""Times the scan alone, with the database on the card and the kernels loaded, as in a service.

Its arguments are a device, a database and files of queries. It prints a Timing for each, as JSON.
"""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from statistics import median
from typing import Any, NamedTuple
from unittest.mock import patch

from lsdbs.analyses.search.jobs import SearchJobs
from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.queries import PackedQueries, Query
from lsdbs.database.selection import Selection
from lsdbs.database.temporary import open_database
from lsdbs.formats.fasta import read_fasta
from lsdbs.master.cluster import run_on_cluster
from lsdbs.master.hardware import Resources
from lsdbs.master.master import Master
from lsdbs.master.progress import unwatched
from lsdbs.scoring.scheme import load_scoring

TOP = 10
_SCORING = load_scoring("BLOSUM62", 10, 1)  # the only one that CUDASW++4 has
_LEAST_SECONDS, _LEAST_REPEATS, _MOST_REPEATS = 1.0, 2, 50


class Timing(NamedTuple):
    cells: int
    seconds: float  # the median
    host_seconds: float  # of those, in which the host was not waiting for a kernel
    scores: list[list[int]]  # each query's best


def jobs_for(master: Master, path: str) -> SearchJobs:
    database = master.load(partial(open_database, path), path)
    return SearchJobs(master, database, Selection(), _SCORING)


def time_scan(jobs: SearchJobs, path: str, repeats: int = _MOST_REPEATS) -> Timing:
    """The first scan, which warms the card up, does not count unless it is the only one."""
    queries = [Query(*record) for record in read_fasta(path, 10**9)]
    residues, runs = jobs.database.subjects.residues, list[tuple[float, float]]()
    options = Options(_SCORING, top=TOP, db_size=residues)
    while len(runs) < repeats and (
        len(runs) <= _LEAST_REPEATS or sum(seconds for seconds, _ in runs[1:]) < _LEAST_SECONDS
    ):
        with _timing_waits() as waits:
            start = time.perf_counter()
            lists = jobs.scan(PackedQueries.of(queries, _SCORING), options, unwatched)()
            runs.append((seconds := time.perf_counter() - start, seconds - sum(waits)))
    best = (lists.read(k, range(lists.kept[k])) for k in range(len(queries)))
    seconds, host_seconds = map(median, zip(*runs[1:] or runs, strict=True))
    cells = residues * sum(len(query.codes) for query in queries)
    return Timing(cells, seconds, host_seconds, [hits["score"].tolist() for hits in best])


@contextmanager
def _timing_waits() -> Iterator[list[float]]:
    from lsdbs.kernels.gpu.context import Context  # this needs PyCUDA

    waits, wait = [], Context.wait

    def timed(context: Any) -> None:
        start = time.perf_counter()
        wait(context)
        waits.append(time.perf_counter() - start)

    with patch.object(Context, "wait", timed):
        yield waits


def _lead(master: Master) -> None:
    jobs = jobs_for(master, sys.argv[2])
    print(json.dumps([time_scan(jobs, path) for path in sys.argv[3:]]))
    if any(usage.failed for rank in master.report().ranks for usage in rank.usage):
        raise SystemExit("the GPU has failed")


if __name__ == "__main__":
    run_on_cluster(_lead, Resources(device=sys.argv[1]))
