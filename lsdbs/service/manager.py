"""Takes jobs in, runs them, and answers for them.

A job is on disk before its id is given out. Small results are served from memory as soon as they
exist, and written a moment later. If a kill comes between, the job is run again, to the same bytes.
"""

import hashlib
import json
import logging
import secrets
import threading
import time
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, field
from typing import get_args
from weakref import WeakValueDictionary

from lsdbs.errors import LsdbsError
from lsdbs.master.master import Master
from lsdbs.results.base import read_file
from lsdbs.service import notices
from lsdbs.service.archives import Archive
from lsdbs.service.queue import next_group
from lsdbs.service.requests import KINDS, AnyRequest, Status
from lsdbs.service.sharing import write_results
from lsdbs.service.store import Store
from lsdbs.service.work import Estimate, HmmerWork, RequestValidator, Results, SearchWork, Work, run
from lsdbs.threads import start_thread

log = logging.getLogger("lsdbs")

_TICK = 0.25  # seconds; results stay in memory for one to two, while their client fetches them
_MOST_UNSAVED = 32
_SAVED_TOGETHER = 8  # a cancellation may have to wait for so many files
_KEPT_REQUEST_BYTES = 16 << 10  # a longer request waits on disk alone, and is checked again
_EXPIRY_TICKS = 20
_CLOSING_SECONDS = 10
_MOST_DEATHS = 2  # after so many, a job is taken to be their cause, as by running out of memory


class QueueFull(Exception):
    pass


@dataclass(eq=False)
class Ticket:
    """A job that has not ended on disk."""

    status: Status
    estimate: Estimate
    checked: tuple[Work, list[str]] | None = None  # the work of a short request, and its warnings
    results: Results | None = None
    ended: Future[None] = field(default_factory=Future)
    ended_at: float = 0.0
    deaths: int | None = None  # only a job from before a restart is suspected


@dataclass(eq=False)
class _Pass:
    """An alignment, or jobs that go over a database together, on a thread of their own."""

    tickets: list[Ticket]
    master: Master
    thread: threading.Thread | None = None


class JobManager:
    def __init__(
        self,
        master: Master,
        validator: RequestValidator,
        store: Store,
        max_queue: int,
        keep_seconds: float,
    ) -> None:
        """Each pass gets a sibling of `master`, whose priority is higher the less it costs."""
        self.master, self.validator, self.store = master, validator, store
        self._max_queue, self._keep_seconds = max_queue, keep_seconds
        self._tickets: dict[str, Ticket] = {}
        self._passes: list[_Pass] = []
        self._arriving = 0  # jobs that have a place in the queue, and are being written
        self._lock, self._saving = threading.RLock(), threading.Lock()
        self._submitting: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._closing = threading.Event()
        for job in store.unfinished():
            self._recover(job)
        self._housekeeper = start_thread(self._keep_house)
        self._admit()

    def submit(self, request: AnyRequest, key: str | None = None, retries: bool = False) -> Status:
        """Queues a job. The same request with the same `key` gives the same job, queued once.

        With `retries`, one that has failed or was cancelled is queued again.
        """
        if key is None:
            return self._submit(request, secrets.token_hex(16))
        text = json.dumps([key, type(request).__name__, dict(request)], sort_keys=True)
        job = hashlib.sha256(text.encode()).hexdigest()[:32]
        with self._lock:
            turn = self._submitting.setdefault(job, threading.Lock())
        with turn:
            status = self.status(job)
            if status and retries and status.state in ("failed", "cancelled"):
                self.save(*filter(None, [self.ticket(job)]))
                self.store.remove(job, status.kind)
                status = None
            return status or self._submit(request, job)

    def _submit(self, request: AnyRequest, job: str) -> Status:
        with notices.gathered() as warnings:
            work = self.validator.check(request)
        if isinstance(work, SearchWork | HmmerWork):  # after a restart, another may be the default
            request = request.model_copy(update={"database": work.database})
        with self._lock:
            if self.count("queued") + self._arriving >= self._max_queue:
                raise QueueFull
            self._arriving += 1
        kind = next(name for name, each in KINDS.items() if isinstance(request, each))
        status = Status(id=job, kind=kind, state="queued", progress=0)
        try:
            outfmt = None if request.outfmt is None else str(request.outfmt)
            self.store.add(status.id, kind, outfmt, text := json.dumps(dict(request)))
            checked = (work, warnings) if len(text) <= _KEPT_REQUEST_BYTES else None
            with self._lock:
                self._tickets[status.id] = Ticket(status, work.estimate, checked)
        finally:
            with self._lock:
                self._arriving -= 1
        self._admit()
        return status

    def count(self, state: str) -> int:
        with self._lock:
            return sum(ticket.status.state == state for ticket in self._tickets.values())

    def ticket(self, job: str) -> Ticket | None:
        return self._tickets.get(job)

    def status(self, job: str) -> Status | None:
        if ticket := self.ticket(job):
            return ticket.status
        stored = self.store.get(job)
        return Status.model_construct(**stored.status) if stored and stored.status else None

    def results(self, status: Status) -> Results:
        """Returns the results of a job that is done."""
        if (ticket := self.ticket(status.id)) and ticket.results is not None:
            return ticket.results
        results: Results = read_file(self.store.path(status.id, status.kind), *get_args(Results))
        return results

    def cancel(self, job: str) -> None:
        if (ticket := self.ticket(job)) and self._end(ticket, state="cancelled"):
            self.save(ticket)
            with self._lock:
                for each in self._passes:
                    if all(ticket.ended.done() for ticket in each.tickets):
                        each.master.cancel()

    def save(self, *tickets: Ticket) -> None:
        """Writes jobs that have ended, and lets go of them."""
        with self._saving:
            unsaved = {t.status.id: t for t in tickets if t.status.id in self._tickets}
            for job, ticket in unsaved.items():
                try:
                    path = self.store.path(job, ticket.status.kind)
                    if ticket.results is not None and not path.exists():
                        write_results(ticket.results, path)
                except LsdbsError as error:
                    log.error("%s", error)
                    failure = {"state": "failed", "error": "the results could not be stored"}
                    ticket.status = ticket.status.model_copy(update=failure)
            self.store.end({job: dict(ticket.status) for job, ticket in unsaved.items()})
            with self._lock:
                for job in unsaved:
                    del self._tickets[job]

    def close(self) -> None:
        """Is called once the master has stopped. Unfinished jobs stay on disk for a restart."""
        with self._lock:
            self._closing.set()
            threads = [each.thread for each in self._passes if each.thread]
        deadline = time.monotonic() + _CLOSING_SECONDS
        for thread in (self._housekeeper, *threads):
            thread.join(max(deadline - time.monotonic(), 0))
        self._save_ended(time.monotonic())
        for ticket in list(self._tickets.values()):
            if ticket.deaths is not None:
                self.store.set_deaths(ticket.status.id, ticket.deaths)
        self.store.close()

    def _recover(self, job: str) -> None:
        stored = self.store.get(job)
        assert stored
        status = Status(id=job, kind=stored.kind, state="queued", progress=0)
        ticket = self._tickets[job] = Ticket(status, Estimate(0, None, 0), deaths=stored.deaths)
        self.store.path(job, stored.kind).unlink(missing_ok=True)
        try:
            if stored.deaths >= _MOST_DEATHS:
                raise LsdbsError("the service has died again and again while it ran this job")
            ticket.estimate = self._check_stored(job)[0].estimate
            if stored.deaths:  # alone, so that it takes no other with it
                ticket.estimate = ticket.estimate._replace(batch_key=object())
        except LsdbsError as error:  # as when its database is no longer served
            self._end(ticket, state="failed", error=str(error))

    def _check_stored(self, job: str) -> tuple[Work, list[str]]:
        """Returns the work of a request that is on disk, and its warnings."""
        if (stored := self.store.get(job)) is None or stored.status:
            raise CancelledError
        request = KINDS[stored.kind].model_validate(self.store.request(job))
        with notices.gathered() as warnings:
            return self.validator.check(request), warnings

    def _admit(self) -> None:
        with self._lock:
            while not self._closing.is_set():
                waiting = {
                    job: t.estimate
                    for job, t in self._tickets.items()
                    if t.status.state == "queued"
                }
                if not (
                    group := next_group(waiting, [-each.master.priority for each in self._passes])
                ):
                    return
                tickets = [self._tickets[job] for job in group]
                for ticket in tickets:
                    ticket.status = ticket.status.model_copy(update={"state": "running"})
                master = self.master.sibling(-max(ticket.estimate.cost for ticket in tickets))
                master.scratch = self.store.scratch
                self._passes.append(each := _Pass(tickets, master))
                try:
                    each.thread = start_thread(self._run_pass, each)
                except LsdbsError as error:
                    self._passes.remove(each)
                    for ticket in tickets:
                        self._end(ticket, state="failed", error=_explain(error))

    def _run_pass(self, each: _Pass) -> None:
        try:
            self._run(each.master, each.tickets)
            each.master.close()
            self._save_ended(time.monotonic(), spared=_MOST_UNSAVED)
        finally:
            with self._lock:
                self._passes.remove(each)
            self._admit()

    def _run(self, master: Master, tickets: list[Ticket]) -> None:
        def progress(done: float) -> None:
            for ticket in tickets:
                if not ticket.ended.done():
                    ticket.status.progress = float(done)

        try:
            works, warnings = [], []
            for ticket in tickets:
                if ticket.deaths is not None:  # in advance; an end or a clean stop takes it back
                    self.store.set_deaths(ticket.status.id, ticket.deaths + 1)
                work, own = ticket.checked or self._check_stored(ticket.status.id)
                works.append(work)
                warnings.append(own)
            with notices.gathered() as shared:
                paths = [
                    self.store.path(ticket.status.id, ticket.status.kind) for ticket in tickets
                ]
                outcomes = run(master, works, paths, progress)
        except Exception as error:
            if master.is_cancelled or self.master.is_stopped:
                return
            if len(tickets) > 1:  # the fault may be one's alone
                for ticket in tickets:
                    self._run(master, [ticket])
            elif not tickets[0].ended.done():
                self._end(tickets[0], state="failed", error=_explain(error))
            return
        for ticket, results, own in zip(tickets, outcomes, warnings, strict=True):
            self._end(
                ticket,
                None if isinstance(results, Archive) else results,
                state="done",
                progress=1.0,
                summary=str(results),
                warnings=own + shared,
            )

    def _end(self, ticket: Ticket, results: Results | None = None, **news: object) -> bool:
        """Ends a job in memory, and returns whether it had not ended before."""
        with self._lock:
            if ticket.ended.done():
                return False
            ticket.checked, ticket.results, ticket.ended_at = None, results, time.monotonic()
            ticket.status = ticket.status.model_copy(update=news)
            ticket.ended.set_result(None)
            return True

    def _keep_house(self) -> None:
        """Writes the jobs that have ended, and removes those that have expired."""
        ticks = 0
        while not self._closing.wait(_TICK):
            try:
                self._save_ended(time.monotonic() - _TICK)
                if ticks % _EXPIRY_TICKS == 0:
                    self.store.expire(self._keep_seconds)
            except Exception as error:  # such as a full disk, which may pass
                log.error("the jobs' folder cannot be kept up: %s", error)
                self._closing.wait(_TICK * _EXPIRY_TICKS)
            ticks += 1

    def _save_ended(self, before: float, spared: int = 0) -> None:
        """Spares the latest to end, whose clients may be about to fetch them from memory."""
        with self._lock:
            tickets = [t for t in self._tickets.values() if 0 < t.ended_at <= before]
        tickets = sorted(tickets, key=lambda ticket: -ticket.ended_at)[spared:][::-1]
        for first in range(0, len(tickets), _SAVED_TOGETHER):
            self.save(*tickets[first : first + _SAVED_TOGETHER])


def _explain(error: Exception) -> str:
    if isinstance(error, LsdbsError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory"
    log.error("a job has met a bug", exc_info=error)
    return "lsdbs has met a bug; the service's log has the details"
