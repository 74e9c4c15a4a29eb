"""The /run group of a results file."""

from collections.abc import Sequence
from typing import Any

import h5py
import numpy as np

from lsdbs.master.records import RankRecord, Run
from lsdbs.results.hdf5 import append_rows, read_rows
from lsdbs.worker.reports import Usage

_RANKS = ("restarts", "rank", "host", "power", "share", "seconds", "lost")
_DEVICES = ("restarts", "rank", "name", "work", "busy_seconds", "failed")


def write_run(file: h5py.File, run: Run) -> None:
    def table(name: str, names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        columns = zip(*rows, strict=True)
        arrays = [list(c) if isinstance(c[0], str) else np.array(c) for c in columns]
        append_rows(file, name, dict(zip(names, arrays, strict=True)))

    file.create_group("run").attrs["seconds"] = run.seconds
    table("run/ranks", _RANKS, [[getattr(rank, name) for name in _RANKS] for rank in run.ranks])
    devices = [
        (
            rank.restarts,
            rank.rank,
            usage.device,
            float(usage.work),
            usage.busy_seconds,
            usage.failed,
        )
        for rank in run.ranks
        for usage in rank.usage
    ]
    table("run/devices", _DEVICES, devices)


def read_run(file: h5py.File) -> Run:
    def rows(table: str, names: Sequence[str]) -> list[tuple[Any, ...]]:
        columns = [read_rows(file[table][name]) for name in names]
        return list(zip(*(c if isinstance(c, list) else c.tolist() for c in columns), strict=True))

    ranks = {row[:2]: RankRecord(*row) for row in rows("run/ranks", _RANKS)}
    for restarts, rank, name, work, seconds, failed in rows("run/devices", _DEVICES):
        ranks[restarts, rank].usage.append(Usage(name, int(work), seconds, failed))
    return Run(float(file["run"].attrs["seconds"]), list(ranks.values()))
