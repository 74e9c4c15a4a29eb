"""Measures what does not depend on a card's speed, for one query against all of a database.

It needs the emulator of tests/emulator. Its arguments are a database and a file of one query.
"""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks import data
from benchmarks.gpu.warm_scan import engine_for, time_scan
from lsdbs.master.cluster import run_on_cluster
from lsdbs.master.hardware import Resources
from lsdbs.master.master import Master


def _time_the_host(master: Master) -> None:
    database, query = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:  # the kernels must run to pass their trials
        small = data.write(str(Path(folder, "small.fasta")), data.read(query))
        time_scan(engine_for(master, small), query, repeats=1)
    os.environ["EMULATED_WITHOUT_KERNELS"] = "1"
    timing = time_scan(engine_for(master, database), query)
    print(f"with the kernel left out, a repeated scan takes {1e3 * timing.seconds:.1f} ms")


run_on_cluster(_time_the_host, Resources(device="gpu"))
