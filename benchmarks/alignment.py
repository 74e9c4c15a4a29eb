"""Distances and multiple alignment, beside the other tools that are installed."""

import os
import shutil
import time
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

import numpy as np

import lsdbs
from benchmarks import data
from benchmarks.families import Family, Rows, read_families, read_rows
from benchmarks.timing import Stopwatch, one_core, peak_megabytes, require_same_bytes, run
from lsdbs.analyses.distances.analysis import count_cells

_SMALL = 500  # sequences; the slow methods get no more


def distances(stopwatch: Stopwatch, folders: Sequence[Path]) -> None:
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
        _show_memory(f"lsdbs distance {family.path} {outputs} --quiet")


def accuracy(stopwatch: Stopwatch, folders: Sequence[Path]) -> None:
    """Processor time, on one thread. Only ClustalW's includes the start of a process."""
    for folder in folders:
        families = read_families(folder)
        largest = max(families, key=lambda family: len(family.sequences))
        aligners = _aligners(small=len(largest.sequences) <= _SMALL)
        print(f"{folder.name}: {len(families)} families; SP, TC and seconds")
        with one_core():
            table = np.array([_measure(stopwatch, family, aligners) for family in families])
        for name, rows in zip(aligners, table.transpose(1, 0, 2), strict=True):
            sp, tc, seconds = rows.T
            print(f"  {name:16} {_figures(sp.mean(), tc.mean(), seconds.sum())}")
            for family, row in zip(families, rows, strict=True) if len(families) < 6 else ():
                print(f"    {family.path.name:14} {_figures(*row)}")
        _show_memory(f"lsdbs msa {largest.path} --quiet")


Aligner = Callable[[Family], Rows]


def _aligners(small: bool) -> dict[str, Aligner]:
    known: list[tuple[str, Aligner, object]] = [
        ("lsdbs", partial(_lsdbs, "auto"), True),
        ("lsdbs fast", partial(_lsdbs, "fast"), True),
        ("lsdbs clustalw", partial(_lsdbs, "clustalw"), small),
        ("ClustalW", _clustalw, small and shutil.which("clustalw")),
        ("FAMSA", _famsa, find_spec("pyfamsa")),
        ("Kalign fast", partial(_kalign, "fast"), find_spec("kalign")),
        ("Kalign accurate", partial(_kalign, "accurate"), small and find_spec("kalign")),
    ]
    return {name: aligner for name, aligner, usable in known if usable}


def _measure(
    stopwatch: Stopwatch, family: Family, aligners: dict[str, Aligner]
) -> list[tuple[float, float, float]]:
    def once(aligner: Aligner) -> tuple[float, float, float]:
        start = _processor_seconds()
        rows = aligner(family)
        seconds = _processor_seconds() - start
        return *family.accuracy(rows), seconds

    turns = [list(map(once, aligners.values())) for _ in range(stopwatch.repeats)]
    return [min(runs, key=lambda figures: figures[2]) for runs in zip(*turns, strict=True)]


def _processor_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _figures(sp: float, tc: float, seconds: float) -> str:
    return f"{sp:.3f} {tc:.3f} {seconds:7.2f}"


def _show_memory(command: str) -> None:
    start = time.perf_counter()
    resident = peak_megabytes(command)[1]
    print(f"  {command}: {time.perf_counter() - start:.1f} s on all cores, {resident:.0f} MB")


def _lsdbs(method: str, family: Family) -> Rows:
    alignment = lsdbs.msa(family.path, method=method, threads=1, device="cpu")
    return dict(zip(alignment.names, alignment.rows(), strict=True))


def _clustalw(family: Family) -> Rows:
    """It cuts names, and so gets numbers."""
    data.write("part.fasta", ((str(k), each) for k, each in enumerate(family.sequences.values())))
    run("clustalw -infile=part.fasta -output=fasta -outorder=input -outfile=part.afa -quiet")
    return dict(zip(family.sequences, read_rows(Path("part.afa")).values(), strict=True))


def _famsa(family: Family) -> Rows:
    import pyfamsa

    given = [pyfamsa.Sequence(name.encode(), s.encode()) for name, s in family.sequences.items()]
    return {
        row.id.decode(): row.sequence.decode() for row in pyfamsa.Aligner(threads=1).align(given)
    }


def _kalign(mode: str, family: Family) -> Rows:
    import kalign

    rows = kalign.align(list(family.sequences.values()), mode=mode, n_threads=1)
    return dict(zip(family.sequences, rows, strict=True))
