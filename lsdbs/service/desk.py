"""Takes jobs in, runs them, and answers for them.

A job is on disk before its id is given out. Small results are served from memory as soon as they
exist, and written a moment later. If a kill comes between, the job is run again, to the same bytes.
"""

import logging
import secrets
import threading
import time
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, field

from lsdbs.analyses.msa.output import stored as alignments
from lsdbs.analyses.msa.results import Alignment
from lsdbs.analyses.search.output import stored as hits
from lsdbs.analyses.search.results import SearchResults
from lsdbs.errors import LsdbsError
from lsdbs.master.master import Master
from lsdbs.results.seal import Sealed
from lsdbs.service import notices
from lsdbs.service.queue import next_group
from lsdbs.service.requests import MsaRequest, SearchRequest, Status
from lsdbs.service.store import Store
from lsdbs.service.work import Results, SearchWork, Size, Work, Workshop, run

log = logging.getLogger("lsdbs")

_REQUESTS: dict[str, type[SearchRequest | MsaRequest]] = {
    "search": SearchRequest,
    "msa": MsaRequest,
}
_TICK = 0.25  # seconds; results stay in memory for one to two, while their client fetches them
_MOST_UNSAVED = 32
_EXPIRY_TICKS = 20
_CLOSING_SECONDS = 10
_MOST_DEATHS = 2  # after so many, a job is taken to be their cause, as by running out of memory


class QueueFull(Exception):
    pass


@dataclass(eq=False)
class Ticket:
    """A job that has not ended on disk."""

    status: Status
    size: Size
    results: Results | None = None
    ended: Future[None] = field(default_factory=Future)
    ended_at: float = 0.0
    deaths: int | None = None  # only a job from before a restart is suspected


@dataclass(eq=False)
class _Pass:
    tickets: list[Ticket]
    tenant: Master
    thread: threading.Thread | None = None


class Desk:
    def __init__(
        self, workshop: Workshop, store: Store, max_queue: int, keep_seconds: float
    ) -> None:
        self.workshop, self.store = workshop, store
        self._max_queue, self._keep_seconds = max_queue, keep_seconds
        self._tickets: dict[str, Ticket] = {}
        self._passes: list[_Pass] = []
        self._arriving = 0  # jobs that have a place in the queue, and are being written
        self._lock, self._saving = threading.RLock(), threading.Lock()
        self._closing = threading.Event()
        for job in store.unfinished():
            self._recover(job)
        self._keeper = threading.Thread(target=self._keep, daemon=True)
        self._keeper.start()
        self._admit()

    def submit(self, request: SearchRequest | MsaRequest) -> Status:
        with notices.gathered():
            size = (work := self.workshop.check(request)).size
        if isinstance(work, SearchWork):  # after a restart, another may be the default
            request = request.model_copy(update={"database": work.database.name})
        with self._lock:
            if self.count("queued") + self._arriving >= self._max_queue:
                raise QueueFull
            self._arriving += 1
        kind = "search" if isinstance(request, SearchRequest) else "msa"
        status = Status(id=secrets.token_hex(16), kind=kind, state="queued", progress=0)
        try:
            outfmt = None if request.outfmt is None else str(request.outfmt)
            self.store.add(status.id, kind, outfmt, dict(request))
            with self._lock:
                self._tickets[status.id] = Ticket(status, size)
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
        """Of a job that is done."""
        if (ticket := self.ticket(status.id)) and ticket.results is not None:
            return ticket.results
        path = self.store.path(status.id)
        if status.kind == "msa":
            return Alignment(*alignments.read(path))
        return SearchResults(*hits.read_summary(path), Sealed.of(path))

    def cancel(self, job: str) -> None:
        if (ticket := self.ticket(job)) and self._end(ticket, state="cancelled"):
            self.save(ticket)
            with self._lock:
                for each in self._passes:
                    if all(ticket.ended.done() for ticket in each.tickets):
                        each.tenant.cancel()

    def save(self, ticket: Ticket) -> None:
        """Writes a job that has ended, and lets go of it."""
        job = ticket.status.id
        with self._saving:
            if job not in self._tickets:
                return
            try:
                if ticket.results is not None and not self.store.path(job).exists():
                    ticket.results.write(self.store.path(job))
            except LsdbsError as error:
                log.error("%s", error)
                failure = {"state": "failed", "error": "the results could not be stored"}
                ticket.status = ticket.status.model_copy(update=failure)
            self.store.end(job, dict(ticket.status))
            with self._lock:
                del self._tickets[job]

    def close(self) -> None:
        """Once the host has stopped. Jobs that have not ended stay on disk, for the next start."""
        with self._lock:
            self._closing.set()
            threads = [each.thread for each in self._passes if each.thread]
        deadline = time.monotonic() + _CLOSING_SECONDS
        for thread in (self._keeper, *threads):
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
        ticket = self._tickets[job] = Ticket(status, Size(0, None, 0), deaths=stored.deaths)
        self.store.path(job).unlink(missing_ok=True)
        try:
            if stored.deaths >= _MOST_DEATHS:
                raise LsdbsError("the service has died again and again while it ran this job")
            with notices.gathered():
                ticket.size = self._work(ticket).size
            if stored.deaths:  # alone, so that it takes no other with it
                ticket.size = ticket.size._replace(company=object())
        except LsdbsError as error:  # as when its database is no longer served
            self._end(ticket, state="failed", error=str(error))

    def _work(self, ticket: Ticket) -> Work:
        """From the disk, since a long queue would not fit in memory."""
        stored = self.store.get(ticket.status.id)
        if stored is None or stored.request is None:
            raise CancelledError
        return self.workshop.check(_REQUESTS[stored.kind].model_validate(stored.request))

    def _admit(self) -> None:
        with self._lock:
            while not self._closing.is_set():
                waiting = {
                    job: t.size for job, t in self._tickets.items() if t.status.state == "queued"
                }
                if not (
                    group := next_group(waiting, [-each.tenant.priority for each in self._passes])
                ):
                    return
                tickets = [self._tickets[job] for job in group]
                for ticket in tickets:
                    ticket.status = ticket.status.model_copy(update={"state": "running"})
                tenant = self.workshop.host.sibling(-max(ticket.size.cost for ticket in tickets))
                tenant.scratch = self.store.scratch
                self._passes.append(each := _Pass(tickets, tenant))
                each.thread = threading.Thread(target=self._go_through, args=(each,), daemon=True)
                each.thread.start()

    def _go_through(self, each: _Pass) -> None:
        try:
            self._run(each.tenant, each.tickets)
            each.tenant.close()
            if self.count("done") > _MOST_UNSAVED:
                self._save_ended(time.monotonic())
        finally:
            with self._lock:
                self._passes.remove(each)
            self._admit()

    def _run(self, tenant: Master, tickets: list[Ticket]) -> None:
        def progress(done: float) -> None:
            for ticket in tickets:
                if not ticket.ended.done():
                    ticket.status.progress = float(done)

        try:
            works, warnings = [], []
            for ticket in tickets:
                if ticket.deaths is not None:  # in advance; an end or a clean stop takes it back
                    self.store.set_deaths(ticket.status.id, ticket.deaths + 1)
                with notices.gathered() as own:
                    works.append(self._work(ticket))
                warnings.append(own)
            with notices.gathered() as shared:
                paths = [self.store.path(ticket.status.id) for ticket in tickets]
                outcomes = run(tenant, works, paths, progress)
        except Exception as error:
            if tenant.is_cancelled or self.workshop.host.is_stopped:
                return
            if len(tickets) > 1:  # the fault may be one's alone
                for ticket in tickets:
                    self._run(tenant, [ticket])
            elif not tickets[0].ended.done():
                self._end(tickets[0], state="failed", error=_explain(error))
            return
        for ticket, results, own in zip(tickets, outcomes, warnings, strict=True):
            self._end(
                ticket,
                results,
                state="done",
                progress=1.0,
                summary=str(results),
                warnings=own + shared,
            )

    def _end(self, ticket: Ticket, results: Results | None = None, **news: object) -> bool:
        """Returns whether it had not ended before."""
        with self._lock:
            if ticket.ended.done():
                return False
            ticket.results, ticket.ended_at = results, time.monotonic()
            ticket.status = ticket.status.model_copy(update=news)
            ticket.ended.set_result(None)
            return True

    def _keep(self) -> None:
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

    def _save_ended(self, before: float) -> None:
        with self._lock:
            tickets = [t for t in self._tickets.values() if t.ended.done() and t.ended_at <= before]
        for ticket in tickets:
            self.save(ticket)


def _explain(error: Exception) -> str:
    if isinstance(error, LsdbsError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory"
    log.error("a job has met a bug", exc_info=error)
    return "lsdbs has met a bug; the service's log has the details"
