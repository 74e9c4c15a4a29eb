"""What an analysis gives the engine. A job knows no MPI and no threads."""

import math
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from numpy.typing import NDArray

from lsdbs.kernels.devices import Cpu, Device
from lsdbs.kernels.gpu.discovery import GpuSize
from lsdbs.worker.pacing import GPU_THREADS_PER_CPU

Result = TypeVar("Result")


class Span(NamedTuple):
    """The part of a job from `start` up to `stop`."""

    start: int
    stop: int

    @property
    def size(self) -> int:
        return self.stop - self.start


@dataclass(frozen=True)
class Unfinished(Generic[Result]):
    """What a runner leaves for CPU threads to do, so that no GPU has to wait for it."""

    chores: Sequence[Callable[[Cpu], Result]]  # one or more, whose merged results are the span's


Runner = Callable[[Span], Result | Unfinished[Result]]


class Job(ABC, Generic[Result]):
    """Work laid out on a line from 0 to `size`, in units that each take about as long.

    Each rank that takes part makes its own copy. However the line is cut into spans, their merged
    results must be the same.
    """

    size: int
    pace: float  # roughly, the units that a CPU thread does in a second
    largest_piece = math.inf  # the units of a lease, however fast a rank seems
    partitioned = False  # whether each rank has a share, or all use one pool
    uses_gpu = False
    reported = True  # whether its units and its time count in the report of the run
    kept = False  # whether the analysis keeps its results in memory, as they come

    @abstractmethod
    def boundary(self, position: int) -> int:
        """Returns the first place at or after `position` where the line may be cut."""

    @abstractmethod
    def runner(self, device: Device) -> Runner[Result]:
        """Called by a device's thread whenever it turns to this job. Runners work concurrently."""

    @abstractmethod
    def merge(self, results: Sequence[Result]) -> Result:
        """Joins one or more results, which come in any order."""

    @abstractmethod
    def to_arrays(self, result: Result) -> Sequence[NDArray[Any]]:
        """Returns a result as a checkpoint stores it, if possible without a copy."""

    @abstractmethod
    def from_arrays(self, arrays: Sequence[NDArray[Any]]) -> Result: ...

    @abstractmethod
    def footprint(self, span: Span) -> int:
        """Returns about the most bytes that a span needs at once, with its input and results."""

    def thread_work(self, span: Span) -> float:
        """Returns about the most units of a span that one thread of a GPU would do alone."""
        return 0

    def gpu_fill(self, span: Span, gpus: GpuSize) -> float:
        """Returns the units that give a pair, like the span's, to each thread that GPUs can run."""
        return gpus.threads * self.thread_work(span)

    def learn(self, result: Result) -> None:
        """Is shown each result of this rank, one at a time, so that later tasks may do less."""

    def advise(self, result: Result) -> object:
        """Returns what a merged result can teach every rank. It should be small, or None."""

    def heed(self, advice: Any) -> None:
        """Takes what `advise` returned, while runners are at work."""

    def gpu_latency(self, span: Span) -> float:
        """Returns roughly the seconds that even the smallest task from this span takes on a GPU."""
        return self.thread_work(self.cut(span, 1)[0]) * GPU_THREADS_PER_CPU / self.pace

    def cut(self, span: Span, size: float) -> tuple[Span, Span]:
        """Returns a front of at least `size` units, if the span has them, and the rest."""
        middle = self.boundary(min(span.start + max(int(size), 1), span.stop))
        return Span(span.start, middle), Span(middle, span.stop)

    def cut_back(self, span: Span, size: float) -> tuple[Span, Span]:
        """Returns an end of about `size` units, and the rest."""
        size = max(int(size), 1)
        while (middle := self.boundary(max(span.stop - size, span.start))) == span.stop:
            size *= 2
        return Span(middle, span.stop), Span(span.start, middle)


class Pile(Generic[Result]):
    """Merges results as they come, but seldom enough that the time stays linear."""

    def __init__(self, job: Job[Result]) -> None:
        self._job = weakref.proxy(job)  # a cycle would keep its inputs open after it
        self._results: list[Result] = []
        self._merged_bytes = self.bytes = 0

    def add(self, result: Result) -> bool:
        """Returns whether everything is now merged."""
        self._results.append(result)
        self.bytes += self._weigh(result)
        if due := 2 * self.bytes > 3 * self._merged_bytes:
            self.merged()
        return due

    def merged(self) -> Result:
        if len(self._results) > 1:
            self._results = [self._job.merge(self._results)]
        self._merged_bytes = self.bytes = self._weigh(self._results[0])
        return self._results[0]

    def _weigh(self, result: Result) -> int:
        return sum(array.nbytes for array in self._job.to_arrays(result))
