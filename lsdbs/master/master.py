"""Leads the ranks through the jobs of an analysis, and keeps a checkpoint of them."""

import math
import pickle
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, cast

from lsdbs.errors import LsdbsError, Stopped, UsageError
from lsdbs.formats.files import PathLike
from lsdbs.formats.outputs import claim, is_stream
from lsdbs.kernels.devices import Device
from lsdbs.master.checkpoint import Checkpoint
from lsdbs.master.collector import MOST_HELD_BYTES, Collector
from lsdbs.master.crew import Crew
from lsdbs.master.dispatch import Dispatch
from lsdbs.master.messages import Examine, Inputs, Load, Loaded, Lost, Share
from lsdbs.master.progress import Progress, unwatched
from lsdbs.master.records import RankRecord, Run
from lsdbs.worker import pacing
from lsdbs.worker.job import Job, Result
from lsdbs.worker.reports import Done, Examined

CHECKPOINT_SECONDS = 60.0
# A kill loses the leases under way, and all since the last save. Together those take an interval.
_LEASE_PART = 0.1

Opened = TypeVar("Opened", bound=Inputs)
Finding = TypeVar("Finding")


class Master:
    """To resume, an analysis is simply run again, and its jobs are answered from the checkpoint.

    So it must ask for the same jobs in the same order, whatever the hardware.
    """

    _longest_wait = math.inf  # for a message, before it is asked again whether a job pauses

    def __init__(self, crew: Crew) -> None:
        self._began = time.monotonic()
        self._crew, self._signals = crew, crew.link.signals
        self._jobs = 0
        self._folder: Path | None = None
        self._checkpoint: Checkpoint | None = None
        self._interval = self._next_save = math.inf
        self.scratch: Path | None = None  # for large temporary files; None is the system's folder

    @property
    def ranks(self) -> int:
        return len(self._crew.records)

    @property
    def memory(self) -> int:
        """The bytes that rank 0 may use."""
        return self._crew.allotments[0].memory

    @property
    def keeps_checkpoint(self) -> bool:
        """Whether `resume` needs an identity."""
        return self._folder is not None

    def report(self) -> Run:
        earlier = self._checkpoint.earlier if self._checkpoint else Run()
        ranks = [replace(record, restarts=earlier.starts) for record in self._crew.records]
        return Run(earlier.seconds + time.monotonic() - self._began, earlier.ranks + ranks)

    @contextmanager
    def producing(self, output: PathLike | None, checkpoint_every: float) -> Iterator[None]:
        """Claims the output while the block writes it. If that fails, a checkpoint stays."""
        if not checkpoint_every >= 0:
            raise UsageError(
                f"--checkpoint-every must be 0 seconds or more, not {checkpoint_every}"
            )
        if output is None or is_stream(output):
            yield
            return
        self.scratch = Path(output).parent
        if checkpoint_every:
            self._folder, self._interval = Path(f"{Path(output)}.checkpoint"), checkpoint_every
        with claim(output):
            try:
                yield
            except Stopped as stop:
                self._save()
                stop.resumable = self._folder is not None
                raise
            except BaseException:
                with suppress(LsdbsError):  # the first failure is the one to tell
                    self._save()
                raise
            self._signals.muted = True
            if self._checkpoint:
                self._checkpoint.remove()

    def resume(self, identity: Mapping[str, object]) -> None:
        """Names all that decides the results. A checkpoint with another identity is refused."""
        if self._folder is not None:
            self._checkpoint = Checkpoint(self._folder, identity)
            self._schedule_save()

    def load(self, open_inputs: Callable[[int], Opened], name: str) -> Opened:
        """Has every rank open the inputs of later jobs, given its memory. Returns rank 0's."""
        answers = self._crew.ask(self._crew.alive, Load(open_inputs), Loaded)
        for rank, answer in answers.items():
            if answer != answers[0]:
                raise LsdbsError(f"{name}: is not the same on {self._crew.name(rank)} as on rank 0")
        return cast(Opened, self._crew.own.inputs)

    def share(self, inputs: object) -> None:
        """Sends every rank the inputs of later jobs."""
        order = Share(pickle.dumps(inputs))
        for rank in self._crew.alive:
            self._crew.order(rank, order)

    def examine(self, examine: Callable[[Device], Finding]) -> list[tuple[RankRecord, Finding]]:
        """Calls a function on each GPU of each rank, and on one of its CPU threads."""
        answers = self._crew.ask(self._crew.alive, Examine(examine), Examined)
        records = self._crew.records
        return [(records[rank], each) for rank in answers for each in answers[rank].findings]

    def run(
        self,
        make_job: Callable[[Any], Job[Result]],
        collect: Callable[[Result], None],
        progress: Progress = unwatched,
    ) -> None:
        """Runs the job that `make_job` makes from each rank's inputs.

        Its results go to `collect` in any order, merged into batches of bounded size.
        """
        with self.running(make_job, collect, progress):
            pass

    @contextmanager
    def running(
        self,
        make_job: Callable[[Any], Job[Result]],
        collect: Callable[[Result], None],
        progress: Progress = unwatched,
    ) -> Iterator[None]:
        """Like `run`, with a block that rank 0 goes through while the first leases are done."""
        collector = Collector(
            make_job(self._crew.own.inputs), self._jobs, self._checkpoint, collect
        )
        self._jobs += 1
        longest_lease = max(self._interval * _LEASE_PART, pacing.SHORTEST_LEASE)
        with self._working(make_job, collector, progress, longest_lease, lambda: False):
            yield

    @contextmanager
    def _working(
        self,
        make_job: Callable[[Any], Job[Result]],
        collector: Collector[Result],
        progress: Progress,
        longest_lease: float,
        pauses: Callable[[], bool],
    ) -> Iterator[None]:
        """Does what the collector has left. Once `pauses` holds, only the leases under way."""
        if not collector.left:
            yield
            return
        with self._signals.held():
            dispatch = Dispatch(self._crew, make_job, collector.job, collector.left, longest_lease)
            dispatch.supply_all(collector.advice)
            try:
                with self._signals.held(False):
                    yield
                while collector.left and (dispatch.is_busy or not dispatch.paused):
                    dispatch.paused = pauses() or dispatch.paused
                    if self._step(dispatch, collector):
                        progress(collector.done / collector.job.size)
            finally:
                collector.flush()
            self._save_if_large()

    def _step(self, dispatch: Dispatch, collector: Collector[Any]) -> bool:
        """Returns whether more of the job is done."""
        rank, message = self._crew.hear(min(self._next_save - time.monotonic(), self._longest_wait))
        if isinstance(message, Done):
            dispatch.settle(rank, message)
            dispatch.supply(rank, collector.advice)
            collector.add(message.span, message.result)
        elif isinstance(message, Lost):
            dispatch.lose(rank)
            dispatch.supply_all(collector.advice)
        if time.monotonic() >= self._next_save:
            collector.flush()
            self._save()
        self._save_if_large()
        return isinstance(message, Done)

    def _save_if_large(self) -> None:
        if self._checkpoint and self._checkpoint.unsaved_bytes > MOST_HELD_BYTES:
            self._checkpoint.save(self.report())

    def _save(self) -> None:
        if self._checkpoint:
            with self._signals.held():
                self._checkpoint.save(self.report())
            self._schedule_save()

    def _schedule_save(self) -> None:
        self._next_save = time.monotonic() + self._interval * (1 - _LEASE_PART)
