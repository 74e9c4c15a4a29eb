"""Runs analyses on however many ranks there are. Without a launcher, that is one."""

import os
import threading
import weakref
from collections.abc import Callable
from contextlib import closing
from typing import TypeVar, cast

from lsdbs.errors import LsdbsError, UsageError
from lsdbs.master.hardware import Resources
from lsdbs.master.link import Link
from lsdbs.master.master import Master, Resident
from lsdbs.master.messages import Bye, Finish, Lost
from lsdbs.master.rank import Rank, portable
from lsdbs.master.roster import Roster
from lsdbs.master.scheduler import Scheduler
from lsdbs.signals import Signals
from lsdbs.worker.reports import DeviceLost, Failed

Value = TypeVar("Value")


class Cluster:
    """The ranks and their devices, which start with the first analysis and stay for later ones.

    Every rank makes the same calls. Without MPI they may come from any thread, and take turns.
    """

    def __init__(self, resources: Resources) -> None:
        self._link = Link()
        self._rank = Rank(self._link, resources)
        self._roster = Roster(self._link, self._rank)
        self._is_started = self._is_running = self._is_closed = False
        self._turn = threading.RLock()
        self._process = os.getpid()
        # This also runs at exit, since a GPU's context has to be closed by its own thread.
        self._close_devices = weakref.finalize(self, self._rank.close)

    def run(self, analysis: Callable[[Master], Value]) -> Value:
        """Rank 0 runs `analysis`. All ranks return its value, or raise its error."""
        if os.getpid() != self._process:
            raise UsageError("the session's threads are in the parent process; start one here")
        with self._turn:
            if self._is_closed or self._is_running:
                raise UsageError(f"the session is {'closed' if self._is_closed else 'in a call'}")
            with closing(Signals()) as self._link.signals:
                try:
                    self._is_running = True
                    return cast(Value, self._follow()) if self._link.rank else self._lead(analysis)
                finally:
                    self._is_running = False
                    self._link.flush()

    def release(self, resident: Resident) -> None:
        """Drops resident inputs on all ranks, unless they are gone already."""

        def drop(master: Master) -> None:
            if inputs := self._roster.inputs.get(resident.number):
                self._roster.drop(inputs)

        if not self._is_closed:
            self.run(drop)

    def close(self) -> None:
        with self._turn:
            if self._is_running:
                raise UsageError("the session is in a call")
            self._is_closed = True
            self._roster.inputs.clear()
            self._close_devices()
            self._link.close()

    def _lead(self, analysis: Callable[[Master], Value]) -> Value:
        scheduler = Scheduler(self._roster)
        try:
            try:
                if not self._is_started:
                    scheduler.start_ranks()
                    self._is_started = True
                value = analysis(Master(scheduler))
            finally:
                self._link.signals.muted = True
                scheduler.close()
        except BaseException as error:
            self._dismiss(None, portable(error) if self._link.size > 1 else None)
            raise
        self._dismiss(value, None)
        return value

    def _dismiss(self, value: object, error: BaseException | None) -> None:
        """Reads whatever is still under way, so that no rank is left waiting to send."""
        link, kept = self._link, []
        present = set(range(1, link.size)) - link.lost
        for other in present:
            link.send(other, Finish(value, error, self._is_started))
        while present:
            sender, message = link.receive()
            is_ahead = sender != 0 and sender not in present  # it has begun the next analysis
            if is_ahead or isinstance(message, Lost | DeviceLost):
                kept.append((message, sender))
            if isinstance(message, Bye | Lost):
                present.discard(sender)
        for each in kept:  # the next analysis has to know
            link.post(*each)

    def _follow(self) -> object:
        """No rank leaves before the master's word, since a launcher may then kill the others."""
        link, finish, must_greet = self._link, None, not self._is_started
        with link.signals.held():
            while finish is None:
                try:
                    if must_greet:
                        must_greet = False
                        self._rank.greet()
                    finish = self._attend()
                except BaseException as error:
                    link.send(0, Failed(portable(error)))
            link.signals.muted = True
        link.send(0, Bye())
        self._is_started = finish.is_started
        if finish.error is not None:
            raise finish.error
        return finish.value

    def _attend(self) -> Finish | None:
        match self._rank.receive():
            case 0, Finish() as finish:
                return finish
            case 0, Lost():
                self._is_closed = True
                return Finish(error=LsdbsError("rank 0 is lost"))
            case 0, list(orders):
                for order in orders:
                    self._rank.obey(order)
            case _, Failed(error, number):
                self._link.send(0, Failed(portable(error), number))
            case sender, report if sender == self._link.rank and report is not None:
                self._link.send(0, report)
        return None


def run_on_cluster(analysis: Callable[[Master], Value], resources: Resources) -> Value:
    """Runs one analysis on a cluster of its own. Every rank calls this."""
    with closing(Cluster(resources)) as cluster:
        return cluster.run(analysis)


def run_on_leader(work: Callable[[], Value]) -> Value:
    """Like `run_on_cluster`, for work that rank 0 does alone."""
    return run_on_cluster(lambda master: work(), Resources(threads=1, device="cpu"))
