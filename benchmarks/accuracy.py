"""The accuracy of multiple alignments, beside that of the other tools that are installed."""

import os
import shutil
import time
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

import lsdbs
from benchmarks import data
from benchmarks.families import Family, Rows, read_families, read_rows, stranded
from benchmarks.timing import Stopwatch, one_core, run, show_memory

Aligner = Callable[[Family], Rows]

_SMALL = 500  # sequences; the slow methods get no more
_SURE = 90  # percent

# Each aligns part.fasta into part.afa.
_COMMANDS = {
    "mafft": "mafft --quiet --anysymbol part.fasta > part.afa",
    "mafft-linsi": "mafft --quiet --anysymbol --localpair --maxiterate 1000 part.fasta > part.afa",
    "muscle": "muscle -align part.fasta -output part.afa -threads 1",
    "clustalw": "clustalw -infile=part.fasta -output=fasta -outfile=part.afa -quiet",
}
_SLOW = {"lsdbs-clustalw", "kalign-accurate", "mafft-linsi", "muscle", "clustalw"}
ALIGNERS = (
    *("lsdbs", "lsdbs-fast", "lsdbs-clustalw", "lsdbs-homologues", "lsdbs-command", "released"),
    *("famsa", "kalign-fast", "kalign-accurate", *_COMMANDS),
)


def compare(
    stopwatch: Stopwatch, folders: Sequence[Path], wanted: Sequence[str], released: Path | None
) -> None:
    """Processor time, on one thread. That of a command includes its start."""
    for folder in folders:
        families = read_families(folder)
        largest = max(families, key=lambda family: len(family.sequences))
        unfit = _SLOW if len(largest.sequences) > _SMALL else set()
        aligners = {
            name: aligner
            for name, aligner in _installed(released).items()
            if (name in wanted if wanted else name not in unfit | {"lsdbs-homologues"})
        }
        if "lsdbs-homologues" in aligners:
            data.prepare()
        print(f"{folder.name}: {len(families)} families; SP, TC, stranded rows and seconds")
        with one_core():
            table = np.array([_measure(stopwatch, family, aligners) for family in families])
        for name, rows in zip(aligners, table.transpose(1, 0, 2), strict=True):
            totals = [*rows[:, :-1].mean(axis=0), rows[:, -1].sum()]
            print(f"  {name:16} {_figures(*totals)}")
            for family, row in zip(families, rows, strict=True) if len(families) < 6 else ():
                print(f"    {family.path.name:14} {_figures(*row)}")
        if "lsdbs" in aligners:
            _show_calibration(families)
            show_memory(f"lsdbs msa {largest.path} --quiet")


def _installed(released: Path | None) -> dict[str, Aligner]:
    own = "msa part.fasta --threads 1 --device cpu > part.afa"
    known: list[tuple[str, Aligner, object]] = [
        ("lsdbs", _lsdbs, True),
        ("lsdbs-fast", partial(_lsdbs, method="fast"), True),
        ("lsdbs-clustalw", partial(_lsdbs, method="clustalw"), True),
        ("lsdbs-homologues", partial(_lsdbs, homologues="swissprot"), True),
        ("lsdbs-command", partial(_command, f"lsdbs {own}"), released),
        ("released", partial(_command, f"env -u PYTHONPATH {released} {own}"), released),
        ("famsa", _famsa, find_spec("pyfamsa")),
        ("kalign-fast", partial(_kalign, "fast"), find_spec("kalign")),
        ("kalign-accurate", partial(_kalign, "accurate"), find_spec("kalign")),
    ]
    for name, command in _COMMANDS.items():
        known.append((name, partial(_command, command), shutil.which(command.split()[0])))
    return {name: aligner for name, aligner, usable in known if usable}


def _measure(
    stopwatch: Stopwatch, family: Family, aligners: dict[str, Aligner]
) -> list[tuple[float, ...]]:
    def once(aligner: Aligner) -> tuple[float, ...]:
        start = _processor_seconds()
        rows = aligner(family)
        seconds = _processor_seconds() - start
        return *family.accuracy(rows), stranded(rows), seconds

    turns = [list(map(once, aligners.values())) for _ in range(stopwatch.repeats)]
    return [min(runs, key=lambda figures: figures[-1]) for runs in zip(*turns, strict=True)]


def _show_calibration(families: Sequence[Family]) -> None:
    counts = np.zeros((2, 2))
    for family in families:
        found = lsdbs.msa(family.path)
        rows = dict(zip(found.names, found.rows(), strict=True))
        counts += [family.sure_pairs(rows, found.confidence() >= least) for least in (_SURE, 0)]
    (right, sure), (_, pairs) = counts
    print(f"  columns {_SURE}% sure have {sure / pairs:.0%} of the pairs, {right / sure:.1%} right")


def _processor_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _figures(sp: float, tc: float, stranded_rows: float, seconds: float) -> str:
    return f"{sp:.3f} {tc:.3f} {stranded_rows:5.1%} {seconds:7.2f}"


def _lsdbs(family: Family, **options: Any) -> Rows:
    alignment = lsdbs.msa(family.path, threads=1, device="cpu", **options)
    return dict(zip(alignment.names, alignment.rows(), strict=True))


def _command(command: str, family: Family) -> Rows:
    """Some programs cut names or reorder the rows, so all get numbers."""
    data.write("part.fasta", ((str(k), each) for k, each in enumerate(family.sequences.values())))
    run(command)
    rows = read_rows(Path("part.afa"))
    return {name: rows[str(k)] for k, name in enumerate(family.sequences)}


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
