"""Measures what does not depend on a card's speed, for one query against all of a database.

It runs under the emulator of tests/emulator. Its arguments are a database and a file of one query.
"""

import os
import re
import sys
import tempfile
from pathlib import Path

from benchmarks import data
from benchmarks.gpu.warm_scan import jobs_for, time_scan
from lsdbs.analyses.search.jobs import SearchJobs
from lsdbs.analyses.search.queries import PackedQueries, Query
from lsdbs.formats.fasta import read_fasta
from lsdbs.kernels import pairwise
from lsdbs.kernels.devices import Device, Gpu
from lsdbs.kernels.gpu.structs import LANES
from lsdbs.kernels.pairwise import Floors
from lsdbs.master.cluster import run_on_cluster
from lsdbs.master.hardware import Resources
from lsdbs.master.master import Master


def _measure(master: Master) -> None:
    database, query = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        small = data.write(str(Path(folder, "small.fasta")), data.read(query))
        time_scan(jobs_for(master, small), query, repeats=1)  # the trials need their kernels
        jobs = jobs_for(master, database)
        os.environ["EMULATED_WITHOUT_KERNELS"] = "1"
        seconds = time_scan(jobs, query).seconds
        print(f"with the kernel left out, a repeated scan takes {1e3 * seconds:.1f} ms", flush=True)
        del os.environ["EMULATED_WITHOUT_KERNELS"]
        os.environ["EMULATED_LOG"] = str(Path(folder, "log"))
        master.examine(lambda device: _count_slots(device, jobs, query))


def _count_slots(device: Device, jobs: SearchJobs, query: str) -> None:
    """Sieves the whole database as one task, which takes the emulator minutes."""
    if not isinstance(device, Gpu):
        return
    packed = PackedQueries.of([Query(*record) for record in read_fasta(query, 10**9)], jobs.scoring)
    problem = packed.problem(jobs.scoring, subjects := jobs.database.subjects)
    pairwise.scanner(device, problem, True).scan(Floors.level(10**6, 1, range(len(subjects))))
    launch = r"ROWS=(\d+).* steps=(\d+) time=(\d+)"
    launches = re.findall(launch, Path(os.environ["EMULATED_LOG"]).read_text())
    rows, steps, time = max((tuple(map(int, each)) for each in launches), key=lambda each: each[1])
    filled = problem.queries.residues * subjects.residues / (2 * LANES * rows)
    print(f"it fills {filled / steps:.1%} of the slots in the steps that warps take")
    print(
        f"and {filled / (time * device.info.size.threads / LANES):.1%} if waiting warps count too"
    )


run_on_cluster(_measure, Resources(device="gpu"))
