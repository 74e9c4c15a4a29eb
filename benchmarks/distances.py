"""Distances, beside ClustalW if it is installed."""

import shutil
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

import lsdbs
from benchmarks import data
from benchmarks.families import read_families
from benchmarks.timing import (
    Stopwatch,
    one_core,
    require_same_bytes,
    show_memory,
)
from lsdbs.analyses.distances.analysis import count_cells

_SMALL = 500  # sequences, for ClustalW


def compare(stopwatch: Stopwatch, folders: Sequence[Path]) -> None:
    """On the largest family."""
    families = [family for folder in folders for family in read_families(folder)]
    family = max(families, key=lambda family: len(family.sequences))

    def show(count: int, times: dict[str, float]) -> None:
        cells = count_cells(np.array(list(map(len, family.sequences.values()))[:count]))
        for name, seconds in times.items():
            print(f"  {count:6,} {name:20} {seconds:7.2f} s {cells / seconds / 1e9:7.3f} GCUPS")

    ours = "lsdbs distance part.fasta --threads 1 --device cpu"
    commands = {"lsdbs": ours}
    if "avx512" in lsdbs.info()["simd"]:
        commands["lsdbs, AVX2"] = f"LSDBS_SIMD=avx2 {ours}"
    peers = {"ClustalW": "clustalw -infile=part.fasta -newtree=part.dnd -quiet"}
    print(family.path.name)
    for count, others in (_SMALL, peers if shutil.which("clustalw") else {}), (3000, {}):
        data.write("part.fasta", islice(family.sequences.items(), count))
        with one_core():
            times = stopwatch.race(commands | others)
        require_same_bytes(times[name] for name in commands)
        show(count, {name: measured.seconds for name, measured in times.items()})
    times = stopwatch.race({"one rank": ours, "two ranks": f"mpiexec -n 2 {ours}"})
    require_same_bytes(times.values())
    show(count, {name: measured.seconds for name, measured in times.items()})
    for outputs in "-o all.phy", "-o all.h5 --tree all.nwk":
        show_memory(f"lsdbs distance {family.path} {outputs} --quiet")
