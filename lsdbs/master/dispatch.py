"""Keeps the ranks supplied with the leases of one job.

Each job fills its own slots on the ranks, so a report costs the same however many jobs and ranks
there are. Which job a device serves first is decided on its rank.
"""

from abc import abstractmethod
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

from lsdbs.kernels.gpu.discovery import GpuSize
from lsdbs.master.collector import Collector, OrderedCollector
from lsdbs.master.memory import room_for_work
from lsdbs.master.messages import End, Start, Work
from lsdbs.master.progress import Progress
from lsdbs.master.records import Ledger
from lsdbs.master.roster import HeldInputs, new_number, pickled
from lsdbs.master.scheduler import Activity, Scheduler
from lsdbs.master.shares import Shares, Window
from lsdbs.worker import pacing
from lsdbs.worker.agenda import Priority
from lsdbs.worker.job import Job, Span
from lsdbs.worker.reports import Answer, Capacity, Done

_JOBS_AT_ONCE = 3  # that share the room for results; less urgent ones hardly get to produce any


@dataclass(frozen=True)
class Submission:
    make_job: Callable[[Any], Job[Any]]
    job: Job[Any]  # made from rank 0's inputs, for its devices and its collector
    inputs: HeldInputs
    priority: Priority
    longest_lease: float
    progress: Progress


class Dispatch(Activity):
    """A rank hears of the job with its first lease, unless it owes a sample test."""

    collector: Collector[Any] | OrderedCollector

    def __init__(self, scheduler: Scheduler, submission: Submission) -> None:
        super().__init__(scheduler.roster, new_number())
        self._scheduler, self._submission, self._job = scheduler, submission, submission.job
        self._ranks: list[int] = []  # that take part
        self._started: set[int] = set()
        self._held: dict[int, list[Span]] = defaultdict(list)
        self._slots: deque[int] = deque()  # a rank for each further lease that it could hold

    @abstractmethod
    def _plan(self) -> None:
        """Chooses the ranks, and opens their slots when the work can be shared out."""

    @abstractmethod
    def _lease(self, rank: int, room: int) -> Work | None: ...

    @abstractmethod
    def _settle(self, rank: int, done: Done) -> None: ...

    @property
    def is_complete(self) -> bool:
        return self.collector.done == self._job.size

    def begin(self) -> None:
        self.roster.count_users(self._submission.inputs, +1)
        if not self.is_complete:
            self._plan()
            self._supply()

    def hear(self, rank: int, report: Answer | Done) -> None:
        assert isinstance(report, Done)
        self.roster.insists_on_gpu = False
        self._held[rank].remove(report.span)
        self._slots.append(rank)
        self._settle(rank, report)
        self._submission.progress(self.collector.done / self._job.size)

    def end(self) -> None:
        halts = not self.is_complete
        for rank in self._started:
            self.roster.order(rank, End(self.number, halts), can_wait=not halts)
        self.roster.count_users(self._submission.inputs, -1)
        self.collector.flush(collects=False)

    @cached_property
    def _pickled(self) -> object:
        return pickled(self._submission.make_job)

    def _start(self, rank: int, answers: bool = False) -> None:
        inputs, priority = self._submission.inputs, self._submission.priority
        if rank:
            self.roster.provide(rank, inputs)
        job, ranks = self._pickled if rank else self._job, len(self._ranks)
        self.roster.order(rank, Start(self.number, job, inputs.number, priority, ranks, answers))
        self._started.add(rank)

    def _supply(self) -> None:
        allotments, sharers = self.roster.allotments, min(self._scheduler.live_count, _JOBS_AT_ONCE)
        while self._slots:
            if not self.roster.records[rank := self._slots[0]].lost:
                memory = min(allotments[0].memory, allotments[rank].memory)  # results go to rank 0
                if not (work := self._lease(rank, room_for_work(memory) // max(sharers, 1))):
                    break
                if rank not in self._started:
                    self._start(rank)
                self._held[rank].append(work.span)
                self.roster.order(rank, work)
            self._slots.popleft()
        self.roster.send()


class JobDispatch(Dispatch):
    """Shares a job out by the ranks' powers, as they last reported them for its kind."""

    collector: Collector[Any]

    def __init__(
        self,
        scheduler: Scheduler,
        submission: Submission,
        collector: Collector[Any],
        ledger: Ledger,
    ) -> None:
        super().__init__(scheduler, submission)
        self.collector, self._ledger = collector, ledger
        self._awaited: set[int] = set()  # the ranks whose sample tests are under way
        self._advised: dict[int, object] = {}

    def hear(self, rank: int, report: Answer | Done) -> None:
        if isinstance(report, Done):
            return super().hear(rank, report)
        self._capacities[rank] = report.value
        self._stop_awaiting(rank)

    def lose(self, rank: int) -> None:
        if self._awaited:
            self._ranks = [each for each in self._ranks if each != rank]
            self._stop_awaiting(rank)
        else:
            self._shares.lose(rank, self._held.pop(rank, []))
            self._supply()

    def _plan(self) -> None:
        job, self._ranks = self._job, self.roster.alive
        self._capacities = self.roster.capacities[type(job)]
        if not job.partitioned:
            self._ranks = self._ranks[: pacing.useful_ranks(job.size / job.pace)]
        if (job.partitioned and len(self._ranks) > 1) or (job.uses_gpu and self.roster.gpus):
            self._awaited = {rank for rank in self._ranks if rank not in self._capacities}
        for rank in self._awaited:
            self._start(rank, answers=True)
        if not self._awaited:
            self._share_out()

    def _stop_awaiting(self, rank: int) -> None:
        self._awaited.discard(rank)
        if not self._awaited:
            self._share_out()
            self._supply()

    def _share_out(self) -> None:
        job, powers = self._job, [0.0] * len(self.roster.records)
        capacities = {
            rank: self._capacities.get(rank)
            or Capacity(job.pace * self.roster.threads(rank), GpuSize())
            for rank in self._ranks
        }
        for rank, capacity in capacities.items():
            powers[rank] = capacity.power
        self._shares = Shares(job, self.collector.left, powers, self._submission.longest_lease)
        for rank, capacity in capacities.items() if self.roster.gpus else []:
            self._shares.gpus[rank] = capacity.gpus
        if job.partitioned and len(powers) > 1:
            self._ledger.allot({rank: powers[rank] for rank in self._ranks})
        self._slots.extend(self._ranks * pacing.LEASES_HELD)

    def _lease(self, rank: int, room: int) -> Work | None:
        is_followed = self._scheduler.has_later(self)
        if not (span := self._shares.lease(rank, room // pacing.LEASES_HELD, is_followed)):
            return None
        advice = self.collector.advice  # rank 0's job is the collector's, and has heeded it
        news = advice if rank and advice is not self._advised.get(rank) else None
        self._advised[rank] = advice
        return Work(self.number, span, news)

    def _settle(self, rank: int, done: Done) -> None:
        if done.capacity.power:
            self._capacities[rank] = done.capacity
            self._shares.powers[rank], self._shares.gpus[rank] = done.capacity
        if self._job.reported:
            self._ledger.add(rank, done)
        self._supply()  # first, so that the rank does not wait for the merging
        self.collector.add(done.span, done.result)


class MapDispatch(Dispatch):
    """Leases the items of a map in order, each with its parcel."""

    collector: OrderedCollector

    def __init__(
        self,
        scheduler: Scheduler,
        submission: Submission,
        collector: OrderedCollector,
        parcel: Callable[[int], object],
        seconds: Sequence[float],
    ) -> None:
        super().__init__(scheduler, submission)
        self.collector, self._parcel, self._seconds = collector, parcel, seconds

    def lose(self, rank: int) -> None:
        self._window.lose(rank, self._held.pop(rank, []))
        self._supply()

    def _plan(self) -> None:
        first, longest = self.collector.done, self._submission.longest_lease
        self._ranks = self.roster.alive[: max(pacing.useful_ranks(sum(self._seconds[first:])), 1)]
        threads = {rank: self.roster.threads(rank) for rank in self._ranks}
        self._window = Window(self._seconds, first, threads, longest)
        self._slots.extend(self._ranks * pacing.LEASES_HELD)

    def _lease(self, rank: int, room: int) -> Work | None:
        span = self._window.lease(rank, room, self.collector.held_bytes)
        return span and Work(self.number, span, {k: self._parcel(k) for k in range(*span)})

    def _settle(self, rank: int, done: Done) -> None:
        arrays = chain.from_iterable(piece[1:] for piece in done.result)
        self._window.settle(done.span, sum(array.nbytes for array in arrays))
        with self._scheduler.signals.held(False):  # delivery may block, as on a full pipe
            self.collector.add(done.span, done.result)
        self._supply()
