"""The one queue from which a rank's devices take tasks as they finish."""

import math
import threading
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Generic

from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.gpu.discovery import GpuSize
from lsdbs.worker import pacing
from lsdbs.worker.job import Job, Result, Span, Unfinished
from lsdbs.worker.reports import Capacity


@dataclass(eq=False)
class Lease(Generic[Result]):
    span: Span
    unstarted: list[Span]  # the last is the next
    running: int = 0
    results: list[Result] = field(default_factory=list)


@dataclass(frozen=True)
class Task(Generic[Result]):
    span: Span
    lease: Lease[Result]


@dataclass(frozen=True)
class Chore(Generic[Result]):
    work: Callable[[Cpu], Result]
    lease: Lease[Result]


class TaskQueue(Generic[Result]):
    """Cuts one job's leases into tasks, each sized for the device that takes it."""

    def __init__(
        self,
        job: Job[Result],
        gpus: Mapping[int, GpuSize],
        deliver: Callable[[Span, Result], None],
    ) -> None:
        """`gpus` has the size of each device that is a GPU."""
        self.job, self._gpus, self._deliver = job, gpus, deliver
        self._rates: dict[int, float] = {}  # units a second, for each device that takes tasks
        self._leases: list[Lease[Result]] = []
        self._running: dict[int, Task[Result]] = {}  # by device
        self._chores: deque[Chore[Result]] = deque()
        self._were_filled: set[int] = set()  # the GPUs that have had a task large enough
        self._done = 0
        self.is_closed = False
        self._changed = threading.Condition()

    def capacity(self) -> Capacity:
        with self._changed:
            sizes = [self._gpus[device] for device in self._rates if device in self._gpus]
            gpus = GpuSize(*map(sum, zip(*sizes, strict=True)))
            return Capacity(sum(self._rates.values()), gpus)

    def join(self, device: int, rate: float) -> None:
        """Lets a device take tasks. A CPU that has not joined takes only chores."""
        with self._changed:
            self._rates[device] = rate
            self._changed.notify_all()

    def leave(self, device: int) -> None:
        """Takes a device off the job, and its task back."""
        with self._changed:
            self._rates.pop(device, None)
            if task := self._running.pop(device, None):
                task.lease.unstarted.append(task.span)
                task.lease.running -= 1
            self._changed.notify_all()

    def add(self, span: Span) -> None:
        with self._changed:
            self._leases.append(Lease(span, [span]))
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self.is_closed = True
            self._changed.notify_all()

    def take(self, device: int) -> Task[Result] | Chore[Result] | None:
        """Waits for work that suits the device. None means that the job is over."""
        with self._changed:
            while not self.is_closed:
                if self._chores and device not in self._gpus:
                    return self._chores.popleft()
                if task := self._next_task(device):
                    self._changed.notify_all()  # a device that declined may like the next one
                    return task
                self._changed.wait()
        return None

    def finish(self, device: int, outcome: Result | Unfinished[Result], seconds: float) -> float:
        """Ends the device's task, and returns its rate as that is now known."""
        with self._changed:
            task = self._running.pop(device)
            # The longer a task took, the more it says about the device.
            known = 2 * pacing.SHORTEST_TASK
            rate = (task.span.size + known * self._rates[device]) / (seconds + known)
            self._rates[device] = rate
            self._done += task.span.size
            if isinstance(outcome, Unfinished):
                task.lease.running += len(outcome.chores) - 1
                self._chores.extend(Chore(work, task.lease) for work in outcome.chores)
                self._changed.notify_all()
                return rate
        self.settle(task.lease, outcome)
        return rate

    def settle(self, lease: Lease[Result], result: Result) -> None:
        """Takes the result of a task or a chore, and delivers the lease if that was its last."""
        with self._changed:
            self.job.learn(result)
            lease.results.append(result)
            lease.running -= 1
            if lease.running or lease.unstarted:
                return
            self._leases.remove(lease)
        self._deliver(lease.span, self.job.merge(lease.results))

    def _next_task(self, device: int) -> Task[Result] | None:
        lease = next((lease for lease in self._leases if lease.unstarted), None)
        if lease is None or device not in self._rates:
            return None
        whole = lease.unstarted[-1]
        if device not in (rates := self._rates_for(whole)):
            return None
        rate, power = rates[device], sum(rates.values())
        left = sum(span.size for lease in self._leases for span in lease.unstarted)
        seconds = pacing.LONGEST_TASK
        if len(rates) > 1:
            seconds = pacing.guided(left / power, 2, pacing.SHORTEST_TASK, seconds)
        # Tasks start small, since a job may return much until it has learnt what to leave out.
        size = min(rate * seconds, 4 * self._done + rate * pacing.SHORTEST_TASK)
        span, rest = self.job.cut(whole, size)

        # A GPU may do a whole job in the time of a CPU's shortest task.
        fastest = max(rates, key=rates.__getitem__)
        patience = 0 if fastest in self._gpus else pacing.SHORTEST_TASK
        if 2 * rate < rates[fastest] and span.size / rate > left / (power - rate) + patience:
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
        self._running[device] = Task(span, lease)
        return self._running[device]

    def _rates_for(self, span: Span) -> dict[int, float]:
        """Leaves the GPUs out if the CPUs would do the span before a GPU does its first pair."""
        cpus = {each: rate for each, rate in self._rates.items() if each not in self._gpus}
        if 0 < len(cpus) < len(self._rates):
            cpu_seconds = span.size / sum(cpus.values())
            if self.job.gpu_latency(span) > cpu_seconds + pacing.SHORTEST_TASK:
                return cpus
        return self._rates
