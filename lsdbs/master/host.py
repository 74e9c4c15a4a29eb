"""Shares the ranks among analyses that run side by side, each on a thread of its own.

Only the main thread leads the ranks. It gives them to the job of the cheapest analysis, and takes
them from a dearer one between two leases. Leases that cannot be cut short, such as one pair of very
long sequences, are dropped and done again later.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NoReturn, cast

from lsdbs.master.collector import Collector
from lsdbs.master.crew import Crew
from lsdbs.master.master import Master, Opened
from lsdbs.master.messages import Inputs
from lsdbs.master.progress import Progress, unwatched
from lsdbs.master.records import RankRecord, Run
from lsdbs.worker import pacing
from lsdbs.worker.job import Job, Result

_LEASE = 0.1  # seconds; a cheaper job waits for two
_PATIENCE, _TURN = 3.0, 0.5  # a job that has waited so long gets the ranks for so long
_KEPT = 0.1  # how long the ranks are kept for the next job of a cheaper analysis
_GRACE = 10  # the leases' worth of time that a job has to give way; it doubles whenever it has not

MakeJob = Callable[[Any], Job[Any]]


class Shelf(dict[str, Inputs]):
    """The inputs that every rank keeps open, by name."""

    @classmethod
    def open(cls, openers: Mapping[str, Callable[[int], Inputs]], memory: int) -> "Shelf":
        return cls({name: open_inputs(memory) for name, open_inputs in openers.items()})

    @property
    def fingerprint(self) -> str:
        return " ".join(inputs.fingerprint for inputs in self.values())


class _Overstayed(Exception):
    pass


@dataclass(eq=False)
class _Call:
    tenant: "Tenant"
    make_job: MakeJob
    collector: Collector[Any]
    progress: Progress
    waiting_since: float = field(default_factory=time.monotonic)
    grace: int = _GRACE
    outcome: Future[None] = field(default_factory=Future)


class Host(Master):
    _longest_wait = _LEASE

    def __init__(self, master: Master, openers: Mapping[str, Callable[[int], Inputs]]) -> None:
        super().__init__(master._crew)
        self.shelf = self.load(partial(Shelf.open, openers), ", ".join(openers))
        self._calls: list[_Call] = []
        self._lock = threading.Lock()
        self.is_closed = False

    def tenant(self, cost: float) -> "Tenant":
        return Tenant(self._crew, self, cost)

    def serve(self) -> NoReturn:
        """Until a signal stops it."""
        try:
            last, kept_until = None, 0.0
            while True:
                call, left = self._next(), kept_until - time.monotonic()
                if call is None:
                    self._crew.hear()
                elif left > 0 and last and not last.has_left and last.cost < call.tenant.cost:
                    self._crew.hear(left)
                else:
                    self._take_turn(call)
                    last, kept_until = call.tenant, time.monotonic() + _KEPT
        finally:
            with self._lock:
                self.is_closed = True
            for call in self._calls:
                call.outcome.cancel()

    def submit(self, call: _Call) -> None:
        with self._lock:
            if self.is_closed:
                raise CancelledError
            self._calls.append(call)
        self._crew.link.post(None)  # wakes the main thread

    def _next(self) -> _Call | None:
        with self._lock:
            now = time.monotonic()
            overdue = [
                c for c in self._calls if now - c.waiting_since > _PATIENCE or c.tenant.cancelled
            ]
            return min(overdue or self._calls, key=lambda call: call.tenant.cost, default=None)

    def _take_turn(self, call: _Call) -> None:
        began, before = time.monotonic(), [replace(record) for record in self._crew.records]
        sure_until = began + _TURN * (began - call.waiting_since > _PATIENCE)
        lease, deadline, failure = max(_LEASE, pacing.lease_limits(self.ranks)[0]), math.inf, None

        def pauses() -> bool:
            nonlocal deadline
            now = call.waiting_since = time.monotonic()
            if call.tenant.cancelled:
                deadline = min(deadline, now + lease * _GRACE)
            elif now > sure_until and self._next() is not call:
                deadline = min(deadline, now + lease * call.grace)
            if now > deadline:
                raise _Overstayed
            return deadline < math.inf

        try:
            if not call.tenant.cancelled:
                with self._working(call.make_job, call.collector, call.progress, lease, pauses):
                    pass
            call.tenant.account(before, self._crew.records)
        except _Overstayed:
            self._crew.reequip()
            call.grace *= 2
        except Exception as error:
            self._crew.reequip()
            failure = error
        if failure or call.tenant.cancelled or not call.collector.left:
            with self._lock:
                self._calls.remove(call)
            if failure or call.tenant.cancelled:
                call.outcome.set_exception(failure or CancelledError())
            else:
                call.outcome.set_result(None)


class Tenant(Master):
    """The master of one analysis, for any thread. It keeps no checkpoint."""

    _bind: Callable[[MakeJob], MakeJob]  # makes a job take its inputs from the shelf

    def __init__(self, crew: Crew, host: Host, cost: float) -> None:
        super().__init__(crew)
        self._host, self.cost = host, cost
        self.cancelled = False  # then its next job raises CancelledError, as does one under way
        self.has_left = False
        self._records = [
            replace(r, seconds=0.0, usage=[replace(u, work=0, busy_seconds=0.0) for u in r.usage])
            for r in crew.records
        ]

    def leave(self) -> None:
        """It has no more jobs."""
        self.has_left = True
        self._crew.link.post(None)

    def report(self) -> Run:
        return Run(time.monotonic() - self._began, self._records)

    def account(self, before: list[RankRecord], after: list[RankRecord]) -> None:
        """Adds what the ranks have done in one of its turns."""
        for own, old, new in zip(self._records, before, after, strict=True):
            own.power, own.share, own.lost = new.power, new.share, new.lost
            own.seconds += new.seconds - old.seconds
            for usage, then, now in zip(own.usage, old.usage, new.usage, strict=True):
                usage.work += max(now.work - then.work, 0)  # new devices start again from 0
                usage.busy_seconds += max(now.busy_seconds - then.busy_seconds, 0)

    def load(self, open_inputs: Callable[[int], Opened], name: str) -> Opened:
        """They are open already."""
        self._bind = partial(partial, _on_shelved, name)
        return cast(Opened, self._host.shelf[name])

    def share(self, inputs: object) -> None:
        """They travel with each job, since another's may come between."""
        self._bind = partial(partial, _on_given, inputs)

    @contextmanager
    def running(
        self,
        make_job: Callable[[Any], Job[Result]],
        collect: Callable[[Result], None],
        progress: Progress = unwatched,
    ) -> Iterator[None]:
        bound = self._bind(make_job)
        call = _Call(self, bound, Collector(bound(self._host.shelf), 0, None, collect), progress)
        self._host.submit(call)
        yield
        call.outcome.result()


def _on_shelved(name: str, make_job: MakeJob, shelf: Shelf) -> Job[Any]:
    return make_job(shelf[name])


def _on_given(inputs: object, make_job: MakeJob, shelf: Shelf) -> Job[Any]:
    return make_job(inputs)
