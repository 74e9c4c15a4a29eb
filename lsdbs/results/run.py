"""The report of a run, as the tables of a results file and as `info` shows it."""

from typing import Any

from lsdbs.master.records import RankRecord, Run
from lsdbs.results.table import Column, Columns, Store
from lsdbs.worker.reports import Usage

_RANKS = {
    "restarts": Column(int),
    "rank": Column(int),
    "host": Column(str),
    "power": Column(float),
    "share": Column(float),
    "seconds": Column(float),
    "lost": Column(bool),
}
_DEVICES = {
    "restarts": Column(int),
    "rank": Column(int),
    "name": Column(str),
    "work": Column(float),
    "busy_seconds": Column(float),
    "failed": Column(bool),
}
RUN_TABLES = {"run/ranks": _RANKS, "run/devices": _DEVICES}


def tabulate_run(run: Run) -> dict[str, Columns]:
    ranks = [vars(rank) for rank in run.ranks]
    devices = [vars(r) | vars(u) | {"name": u.device} for r in run.ranks for u in r.usage]
    return {
        table: {name: column.typed([row[name] for row in rows]) for name, column in columns.items()}
        for (table, columns), rows in zip(RUN_TABLES.items(), (ranks, devices), strict=True)
    }


def read_run(store: Store, seconds: float) -> Run:
    def rows(table: str) -> list[Any]:
        return list(zip(*(column.tolist() for column in store.read(table).values()), strict=True))

    ranks = {row[:2]: RankRecord(*row) for row in rows("run/ranks")}
    for restarts, rank, name, work, busy, failed in rows("run/devices"):
        ranks[restarts, rank].usage.append(Usage(name, int(work), busy, failed))
    return Run(seconds, list(ranks.values()))


def describe_run(run: Run) -> dict[str, Any]:
    work = sum(rank.work for rank in run.ranks) or 1
    ranks = [
        {
            "restarts": rank.restarts,
            "rank": rank.rank,
            "host": rank.host,
            "gcups": rank.power / 1e9,
            "share": rank.share,
            "done": rank.work / work,
            "seconds": rank.seconds,
            "lost": rank.lost,
        }
        for rank in run.ranks
    ]
    devices = [
        {
            "restarts": rank.restarts,
            "rank": rank.rank,
            "device": usage.device,
            "gcups": usage.work / usage.busy_seconds / 1e9 if usage.work else 0.0,
            "done": usage.work / work,
            "busy_seconds": usage.busy_seconds,
            "failed": usage.failed,
        }
        for rank in run.ranks
        for usage in rank.usage
        if usage.work or usage.failed
    ]
    return {"seconds": run.seconds, "restarts": run.starts - 1, "ranks": ranks, "devices": devices}
