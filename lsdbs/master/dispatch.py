"""Keeps the ranks supplied with leases of one job."""

import pickle
import time
from collections.abc import Callable, Sequence
from typing import Any

from lsdbs.master.crew import Crew
from lsdbs.master.memory import room_for_work
from lsdbs.master.messages import Start, Work
from lsdbs.master.shares import Shares
from lsdbs.worker import pacing
from lsdbs.worker.job import Job, Span
from lsdbs.worker.reports import Done, Started


class Dispatch:
    def __init__(
        self,
        crew: Crew,
        make_job: Callable[[Any], Job[Any]],
        job: Job[Any],
        spans: Sequence[Span],
        longest_lease: float,
    ) -> None:
        """Starts the job on the ranks that it needs, and runs the sample test."""
        self._crew, self._job = crew, job
        ranks = crew.alive
        if not job.partitioned:
            ranks = ranks[: pacing.useful_ranks(job.size / job.pace)]
        started = crew.ask(ranks, Start(pickle.dumps(make_job)), Started)
        powers = [
            started[r].capacity.power if r in started else 0.0 for r in range(len(crew.records))
        ]
        self._shares = Shares(job, spans, powers, longest_lease)
        for rank, answer in started.items():
            self._shares.gpus[rank] = answer.capacity.gpus
        self._held: dict[int, list[Span]] = {rank: [] for rank in started}
        self.paused = False  # then no more is leased
        self._advised: dict[int, object] = {}
        self._last_heard = dict.fromkeys(started, time.monotonic())
        if job.partitioned and len(crew.records) > 1:
            total = sum(powers)
            for record, power in zip(crew.records, powers, strict=True):
                if not record.power:
                    record.power, record.share = power, power / total

    @property
    def is_busy(self) -> bool:
        return any(self._held.values())

    def supply_all(self, advice: object) -> None:
        for _ in range(pacing.LEASES_HELD):
            for rank in self._held:
                self.supply(rank, advice)

    def supply(self, rank: int, advice: object) -> None:
        if self.paused or len(self._held[rank]) == pacing.LEASES_HELD:
            return
        # A lease's result has to fit on rank 0 too.
        memory = min(self._crew.allotments[r].memory for r in (0, rank))
        if span := self._shares.lease(rank, room_for_work(memory) // pacing.LEASES_HELD):
            self._held[rank].append(span)
            news = None if advice is self._advised.get(rank) else advice
            self._advised[rank] = advice
            self._crew.order(rank, Work(span, news))

    def settle(self, rank: int, report: Done) -> None:
        self._held[rank].remove(report.span)
        self._shares.powers[rank], self._shares.gpus[rank] = report.capacity
        if self._job.reported:
            record, now = self._crew.records[rank], time.monotonic()
            record.usage = report.usage
            record.seconds += now - self._last_heard[rank]
            self._last_heard[rank] = now
            if len(self._crew.records) == 1:
                record.power, record.share = record.work / record.seconds, 1.0
            elif not self._job.partitioned:
                record.power = record.work / record.seconds

    def lose(self, rank: int) -> None:
        self._shares.lose(rank, self._held.pop(rank, []))
