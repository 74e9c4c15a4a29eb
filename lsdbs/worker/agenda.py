"""Decides which of a rank's live jobs each device serves next, and which tasks must give way.

Nothing here waits, locks or reads a clock. The worker calls it under its one lock.
"""

from bisect import insort
from dataclasses import dataclass, field
from typing import NamedTuple

from lsdbs.worker import pacing
from lsdbs.worker.queue import Chore, Task, TaskQueue


class Priority(NamedTuple):
    """Higher priorities go first, and equal ones in the order of submission."""

    analysis: float = 0
    job: float = 0  # among the jobs of analyses with equal priorities


@dataclass(eq=False)
class LiveJob:
    number: int
    priority: Priority
    queue: TaskQueue
    unsampled: set[int] = field(default_factory=set)  # the devices that owe a sample test
    awaited: set[int] = field(default_factory=set)  # those of them that the master waits for
    waiting_since: float = 0.0  # when a device last served it, or it was given work after a pause
    turn_ends: float = 0.0  # until then it goes first, since it has waited too long
    grace: float = pacing.GRACE  # how long its tasks may keep a more urgent analysis waiting


@dataclass(eq=False)
class Assignment:
    live: LiveJob
    work: Task | Chore | None  # None is the sample test
    began: float
    share_before: float
    is_halted: bool = False


class Agenda:
    def __init__(self, cpus: list[int]) -> None:
        self._cpus = cpus
        self.jobs: list[LiveJob] = []  # the most urgent first
        self.running: dict[int, Assignment] = {}  # by device
        # The rank's seconds that would have fallen to a task that had run all along, and when.
        self._share = self._shared_at = 0.0

    def add(self, live: LiveJob) -> None:
        insort(self.jobs, live, key=lambda j: (-j.priority.analysis, -j.priority.job, j.number))

    @property
    def is_contested(self) -> bool:
        """Whether there are jobs of analyses with different priorities."""
        return bool(self.jobs) and self.jobs[0].priority.analysis != self.jobs[-1].priority.analysis

    def assign(self, device: int, now: float) -> Assignment | None:
        """Gives the device work from the most urgent job that has some for it."""
        for live in self._in_turn(now):
            work = None
            if device not in live.unsampled:
                if not live.queue.has_work_for(device):
                    continue
                busy = {d for d, each in self.running.items() if each.live is not live}
                if not (work := live.queue.take(device, busy.intersection(self._cpus))):
                    continue
            live.waiting_since = now
            self.running[device] = Assignment(live, work, now, self._advance_share(now))
            return self.running[device]
        return None

    def release(self, device: int, now: float) -> float:
        """Ends the device's assignment, and returns its share of the rank's time."""
        return self._advance_share(now) - self.running.pop(device).share_before

    def overstaying(self, now: float) -> list[int]:
        """Returns the devices whose tasks have kept a more urgent analysis waiting for too long.

        Their jobs get twice as long the next time, so that any task is completed in the end. Chores
        are left alone, since they are short and cannot be done twice.
        """
        devices = [
            device
            for device, each in self.running.items()
            if not each.is_halted
            and not isinstance(each.work, Chore)
            and any(
                rival.priority.analysis > each.live.priority.analysis
                and now - max(rival.waiting_since, each.began) > each.live.grace
                and (device in rival.unsampled or rival.queue.has_work_for(device))
                for rival in self.jobs
            )
        ]
        for live in {self.running[device].live for device in devices}:
            live.grace *= 2
        return devices

    def _in_turn(self, now: float) -> list[LiveJob]:
        if not self.is_contested:
            return self.jobs
        for live in self.jobs:
            if (live.queue.leases or live.awaited) and now - live.waiting_since > pacing.PATIENCE:
                live.turn_ends = now + pacing.TURN
        return sorted(self.jobs, key=lambda live: live.turn_ends <= now)

    def _advance_share(self, now: float) -> float:
        if self.running:
            self._share += (now - self._shared_at) / len(self.running)
        self._shared_at = now
        return self._share
