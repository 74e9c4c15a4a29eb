"""An analysis's handle on the ranks: its inputs, its jobs, its checkpoint and its report."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from lsdbs.errors import LateRefusal, LsdbsError, Stopped, UsageError
from lsdbs.formats.files import PathLike
from lsdbs.formats.outputs import claim, is_stream
from lsdbs.kernels.devices import Device
from lsdbs.master.checkpoint import Checkpoint
from lsdbs.master.collector import MOST_HELD_BYTES, Collector, OrderedCollector
from lsdbs.master.dispatch import Dispatch, JobDispatch, MapDispatch, Submission
from lsdbs.master.messages import Examine, Inputs, Load
from lsdbs.master.progress import Progress, unwatched
from lsdbs.master.records import Ledger, RankRecord, Run
from lsdbs.master.roster import HeldInputs, new_number
from lsdbs.master.scheduler import Scheduler
from lsdbs.worker import pacing
from lsdbs.worker.agenda import Priority
from lsdbs.worker.items import Arrays, ItemWork, MapJob
from lsdbs.worker.job import Job, Result

CHECKPOINT_SECONDS = 60.0
# A kill loses the leases under way, and all since the last save. Together those take an interval.
_LEASE_PART = 0.1

Opened = TypeVar("Opened", bound=Inputs)
Finding = TypeVar("Finding")


class Resident(NamedTuple):
    """Stands for inputs that every rank keeps open from one analysis to the next."""

    number: int
    name: str


class Pending:
    """A job that has been submitted. It is cancelled if its analysis ends before it does."""

    def __init__(self, outcome: Future[None], step: Callable[[], bool]) -> None:
        self._outcome, self._step = outcome, step

    def wait(self) -> None:
        """Returns once all results are handed on, or raises the job's error."""
        while not self._outcome.done() and self._step():
            pass
        self._outcome.result()


class Master:
    """To resume, an analysis is simply run again, and its jobs are answered from the checkpoint.

    So it must submit the same jobs in the same order, whatever the hardware. Rank 0 works on the
    very objects that it is given, so they must not change while a job needs them. A job's callbacks
    run while the analysis waits for any job, and must not wait themselves.
    """

    def __init__(
        self, scheduler: Scheduler, priority: float = 0, longest_lease: float = math.inf
    ) -> None:
        self._began = time.monotonic()
        self._scheduler, self._roster = scheduler, scheduler.roster
        self._signals, self._longest_lease = scheduler.signals, longest_lease
        self.priority, self.is_cancelled = priority, False
        self._inputs, self._ledger = HeldInputs(), Ledger(self._roster.records)
        self._job_numbers = count()  # for the checkpoint
        self._folder: Path | None = None
        self._checkpoint: Checkpoint | None = None
        self._interval = self._next_save = math.inf
        self.scratch: Path | None = None  # for large temporary files; None is the system's folder

    @property
    def ranks(self) -> int:
        return len(self._roster.records)

    @property
    def memory(self) -> int:
        """The bytes that rank 0 may use."""
        return self._roster.allotments[0].memory

    @property
    def keeps_checkpoint(self) -> bool:
        """Whether `resume` needs an identity."""
        return self._folder is not None

    @property
    def is_stopped(self) -> bool:
        """Whether the ranks take no more jobs, from this analysis or its siblings."""
        return self._scheduler.is_closed

    def report(self) -> Run:
        earlier = self._checkpoint.earlier if self._checkpoint else Run()
        ranks = self._ledger.records(earlier.starts)
        return Run(earlier.seconds + time.monotonic() - self._began, earlier.ranks + ranks)

    @contextmanager
    def producing(self, output: PathLike | None, checkpoint_every: float) -> Iterator[None]:
        """Claims the output while the block writes it. If that fails, a checkpoint stays."""
        check_interval(checkpoint_every)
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
                self._scheduler.cancel(self)
                self._save()
                stop.resumable = self._folder is not None
                raise
            except BaseException as error:
                self._scheduler.cancel(self)
                with suppress(LsdbsError):  # the first failure is the one to tell
                    if self._checkpoint and isinstance(error, LateRefusal):
                        self._checkpoint.remove()
                    else:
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
        self._switch_to(inputs := HeldInputs(name=name))
        self._open(open_inputs, inputs)
        return cast(Opened, self._inputs.value)

    def share(self, inputs: object) -> None:
        """Sets the inputs of later jobs. They are sent to each rank that takes part in one."""
        self._switch_to(HeldInputs(inputs))

    def keep(self, open_inputs: Callable[[int], Inputs], name: str) -> Resident:
        """Like `load`, for inputs that stay until the cluster releases them. `use` selects them."""
        self._open(open_inputs, inputs := HeldInputs(name=name))
        inputs.is_resident = True
        return Resident(inputs.number, name)

    def use(self, resident: Resident) -> Any:
        """Makes resident inputs those of later jobs, and returns rank 0's."""
        if (inputs := self._roster.inputs.get(resident.number)) is None:
            raise UsageError(f"{resident.name}: has been closed, or belongs to another session")
        self._switch_to(inputs)
        return inputs.value

    @contextmanager
    def keeping_inputs(self) -> Iterator[Callable[[], None]]:
        """Keeps the current inputs open for a block. Yields a function that selects them again."""
        inputs = self._inputs

        def count_users(change: int) -> None:
            self._scheduler.call(partial(self._roster.count_users, inputs, change))

        def select() -> None:
            count_users(1)
            self._switch_to(inputs)

        count_users(1)
        try:
            yield select
        finally:
            count_users(-1)

    def examine(self, examine: Callable[[Device], Finding]) -> list[tuple[RankRecord, Finding]]:
        """Calls a function on each GPU of each rank, and on one of its CPU threads."""
        order = Examine(new_number(), examine)
        answers = self._scheduler.ask(self, order.number, lambda rank: order)
        return [(self._roster.records[rank], each) for rank in answers for each in answers[rank]]

    def submit(
        self,
        make_job: Callable[[Any], Job[Result]],
        collect: Callable[[Result], None],
        progress: Progress = unwatched,
        priority: float = 0,
    ) -> Pending:
        """Starts the job that `make_job` makes from each rank's inputs, and returns at once.

        Its results go to `collect` in any order, merged into batches of bounded size. Devices serve
        the job with the highest priority first, and of equal ones the earliest.
        """
        job = self._submission(make_job, progress, priority)
        collector = Collector(job.job, next(self._job_numbers), self._checkpoint, collect)
        return self._launch(JobDispatch(self._scheduler, job, collector, self._ledger))

    def run(
        self,
        make_job: Callable[[Any], Job[Result]],
        collect: Callable[[Result], None],
        progress: Progress = unwatched,
        priority: float = 0,
    ) -> None:
        """Submits a job, and waits for it."""
        self.submit(make_job, collect, progress, priority).wait()

    def map(
        self,
        work: ItemWork,
        parcel: Callable[[int], object],
        seconds: Sequence[float],
        deliver: Callable[[int, Arrays], None],
        progress: Progress = unwatched,
        priority: float = 0,
    ) -> Pending:
        """Submits a job with an item k for each of `seconds`, its rough cost on one thread.

        When an item is leased, `parcel(k)` goes to the rank that does it, where a CPU thread calls
        `work(inputs, cpu, parcel)`. `deliver(k, arrays)` gets what that returns, in the order of k.
        """
        job = self._submission(partial(MapJob, work=work, size=len(seconds)), progress, priority)
        collector = OrderedCollector(next(self._job_numbers), self._checkpoint, deliver)
        return self._launch(MapDispatch(self._scheduler, job, collector, parcel, seconds))

    def sibling(self, priority: float) -> "Master":
        """Returns the master of an analysis for another thread. It runs while this one serves.

        It keeps no checkpoint, and its leases are short, so that a more urgent one waits little.
        """
        lease = max(pacing.SHARED_LEASE, pacing.lease_limits(self.ranks)[0])
        return Master(self._scheduler, priority, lease)

    def serve(self, until: Callable[[], bool] = lambda: False) -> None:
        """Drives the jobs of siblings until a signal or a condition, and then cancels them."""
        try:
            while not until():
                self._scheduler.step(1)
        finally:
            self._scheduler.close()

    def cancel(self) -> None:
        """Makes its jobs, and any later ones, raise CancelledError. Any thread may call this."""
        self.is_cancelled = True
        self._scheduler.cancel(self)

    def close(self) -> None:
        """Ends a sibling's analysis, and lets go of its inputs."""
        self.cancel()
        self._switch_to(HeldInputs())

    def _switch_to(self, inputs: HeldInputs) -> None:
        former, self._inputs = self._inputs, inputs
        self._scheduler.call(partial(self._roster.count_users, former, -1))

    def _open(self, open_inputs: Callable[[int], Inputs], inputs: HeldInputs) -> None:
        roster, order = self._roster, Load(inputs.number, open_inputs)
        self._scheduler.call(partial(roster.note_holders, inputs, roster.alive))
        fingerprints = self._scheduler.ask(self, order.number, lambda rank: order)
        for rank, fingerprint in fingerprints.items():
            if fingerprint != fingerprints[0]:
                raise LsdbsError(
                    f"{inputs.name}: is not the same on {roster.name(rank)} as on rank 0"
                )
        inputs.value = roster.own.inputs[inputs.number]

    def _submission(
        self, make_job: Callable[[Any], Job[Any]], progress: Progress, priority: float
    ) -> Submission:
        lease = min(max(self._interval * _LEASE_PART, pacing.SHORTEST_LEASE), self._longest_lease)
        job, both = make_job(self._inputs.value), Priority(self.priority, priority)
        return Submission(make_job, job, self._inputs, both, lease, progress)

    def _launch(self, dispatch: Dispatch) -> Pending:
        self._scheduler.launch(self, dispatch)
        return Pending(dispatch.outcome, self._step)

    def _step(self) -> bool:
        """Acts on one message, and saves what is due. Returns False on a thread that may not."""
        if not self._scheduler.is_driver:
            return False
        self._scheduler.step(self._next_save - time.monotonic())
        if time.monotonic() >= self._next_save:
            with self._signals.held():
                for activity in self._scheduler.activities(self):
                    if isinstance(activity, Dispatch):
                        activity.collector.flush()
            self._save()
        elif self._checkpoint and self._checkpoint.unsaved_bytes > MOST_HELD_BYTES:
            with self._signals.held():
                self._checkpoint.save(self.report(), in_background=True)
        return True

    def _save(self) -> None:
        if self._checkpoint:
            with self._signals.held():
                self._checkpoint.save(self.report())
            self._schedule_save()

    def _schedule_save(self) -> None:
        self._next_save = time.monotonic() + self._interval * (1 - _LEASE_PART)


def check_interval(checkpoint_every: float) -> None:
    if not checkpoint_every >= 0:
        raise UsageError(f"--checkpoint-every must be 0 seconds or more, not {checkpoint_every}")
