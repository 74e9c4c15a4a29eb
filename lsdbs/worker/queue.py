"""Cuts the leases that a rank holds of one job into tasks, each sized for the device that takes it.

Nothing here waits or locks. The worker calls it under its one lock.
"""

import math
from collections import deque
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.gpu.discovery import GpuSize
from lsdbs.worker import pacing
from lsdbs.worker.job import Job, Span, Unfinished
from lsdbs.worker.reports import Capacity


@dataclass(eq=False)
class Lease:
    span: Span
    unstarted: list[Span]  # the last is the next
    running: int = 0  # its tasks and chores
    results: list[Any] = field(default_factory=list)
    seconds: float = 0.0
    usage: dict[int, tuple[int, float]] = field(default_factory=dict)


class Task(NamedTuple):
    span: Span
    lease: Lease


class Chore(NamedTuple):
    work: Callable[[Cpu], Any]
    lease: Lease


class TaskQueue:
    def __init__(self, job: Job[Any], gpus: Mapping[int, GpuSize]) -> None:
        """`gpus` has the size of each device that is a GPU."""
        self.job, self._gpus = job, gpus
        self.rates: dict[int, float] = {}  # units per second, for each device that takes tasks
        self.leases: list[Lease] = []
        self._chores: deque[Chore] = deque()  # any CPU thread takes these
        self._were_filled: set[int] = set()  # the GPUs that have had a task large enough
        self._done = 0

    def capacity(self) -> Capacity:
        sizes = [size for device, size in self._gpus.items() if device in self.rates]
        return Capacity(sum(self.rates.values()), GpuSize(*map(sum, zip(*sizes, strict=True))))

    def add(self, span: Span) -> None:
        self.leases.append(Lease(span, [span]))

    def has_work_for(self, device: int) -> bool:
        if self._chores and device not in self._gpus:
            return True
        return device in self.rates and any(lease.unstarted for lease in self.leases)

    def take(self, device: int, elsewhere: Container[int] = ()) -> Task | Chore | None:
        """Returns work that suits the device. `elsewhere` are the CPUs that other jobs occupy."""
        if self._chores and device not in self._gpus:
            return self._chores.popleft()
        lease = next((lease for lease in self.leases if lease.unstarted), None)
        if lease is None or device not in (rates := self._rates_for(whole := lease.unstarted[-1])):
            return None
        rate, power = rates[device], sum(rates.values())
        left = sum(span.size for lease in self.leases for span in lease.unstarted)
        seconds = pacing.LONGEST_TASK
        if len(rates) > 1:
            seconds = pacing.guided(left / power, 2, pacing.SHORTEST_TASK, seconds)
        # Tasks start small, since a job may return much until it has learnt what to leave out.
        size = min(rate * seconds, 4 * self._done + rate * pacing.SHORTEST_TASK)
        span, rest = self.job.cut(whole, size)

        # A GPU may do a whole job in the time of a CPU's shortest task.
        fastest = max(rates, key=rates.__getitem__)
        patience = 0 if fastest in self._gpus else pacing.SHORTEST_TASK
        is_slow = 2 * rate < rates[fastest] and fastest not in elsewhere
        if is_slow and span.size / rate > left / (power - rate) + patience:
            return None  # the others would be left waiting for this task
        if device in self._gpus:
            fill = self.job.gpu_fill(span, self._gpus[device])
            # Only the rate of a full card says what part of the work is its due.
            due = left * rate / power if device in self._were_filled else math.inf
            span, rest = self.job.cut(whole, max(size, min(fill, due)))
            if 2 * span.size >= fill:
                self._were_filled.add(device)
        lease.unstarted[-1:] = [rest] if rest.size else []
        lease.running += 1
        return Task(span, lease)

    def put_back(self, task: Task) -> None:
        task.lease.unstarted.append(task.span)
        task.lease.running -= 1

    def measure(self, device: int, task: Task, seconds: float) -> float:
        """Counts a task that is done, and returns the device's rate as it is now known."""
        units, busy = task.lease.usage.get(device, (0, 0.0))
        task.lease.usage[device] = units + task.span.size, busy + seconds
        self._done += task.span.size
        # The longer a task took, the more it says about the device.
        known = 2 * pacing.SHORTEST_TASK
        self.rates[device] = (task.span.size + known * self.rates[device]) / (seconds + known)
        return self.rates[device]

    def settle(self, lease: Lease, outcome: object) -> bool:
        """Takes the outcome of a task or a chore, and returns whether its lease is complete."""
        lease.running -= 1
        if isinstance(outcome, Unfinished):
            lease.running += len(outcome.chores)
            self._chores.extend(Chore(work, lease) for work in outcome.chores)
        else:
            self.job.learn(outcome)
            lease.results.append(outcome)
        if lease.running or lease.unstarted:
            return False
        self.leases.remove(lease)
        return True

    def _rates_for(self, span: Span) -> dict[int, float]:
        """Leaves the GPUs out if the CPUs would do the span before a GPU does its first pair."""
        cpus = {each: rate for each, rate in self.rates.items() if each not in self._gpus}
        if 0 < len(cpus) < len(self.rates):
            cpu_seconds = span.size / sum(cpus.values())
            if self.job.gpu_latency(span) > cpu_seconds + pacing.SHORTEST_TASK:
                return cpus
        return self.rates
