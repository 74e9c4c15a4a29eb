"""Which rank gets which part of a job."""

from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from lsdbs.kernels.gpu.discovery import GpuSize
from lsdbs.worker import pacing
from lsdbs.worker.items import ITEM_BYTES
from lsdbs.worker.job import Job, Span

Cut = Callable[[Span, float], tuple[Span, Span]]


def partition(job: Job[Any], spans: Sequence[Span], powers: Sequence[float]) -> list[deque[Span]]:
    """Returns some consecutive spans for each rank, in proportion to its power."""
    left, units_per_power = deque(spans), sum(span.size for span in spans) / sum(powers)
    shares: list[deque[Span]] = [deque() for _ in powers]
    dealt = 0
    for share, power in zip(shares[:-1], accumulate(powers), strict=False):
        while left and (wanted := int(power * units_per_power) - dealt) > 0:
            front, rest = job.cut(left.popleft(), wanted)
            left.extendleft([rest] if rest.size else [])
            share.append(front)
            dealt += front.size
    return [*shares[:-1], left]


class Shares:
    """The work that has not been leased yet.

    A rank works through its own share from the front. Then it helps whoever has the most time to
    go, from the back. A job that is not partitioned is one share, which all take from the front.
    """

    def __init__(
        self, job: Job[Any], spans: Sequence[Span], powers: Sequence[float], longest_lease: float
    ) -> None:
        """A rank whose power is 0 takes no part."""
        self._job = job
        self.powers = np.array(powers, float)  # units per second, as last reported
        self.gpus = np.zeros((len(powers), len(GpuSize())), np.int64)  # a GpuSize for each rank
        self._ranks = int(np.count_nonzero(self.powers))
        limits = pacing.lease_limits(self._ranks)
        self._shortest, self._longest = (min(limit, longest_lease) for limit in limits)
        self._left = partition(job, spans, powers) if job.partitioned else [deque(spans)]
        self._sizes = np.array([sum(span.size for span in share) for share in self._left], float)
        self._whole = self._unleased = sum(span.size for span in spans)
        self._first_leases = (
            pacing.LEASES_HELD * self._ranks * (job.partitioned and self._ranks > 1)
        )

    def lease(self, rank: int, room: int, is_followed: bool = False) -> Span | None:
        """Returns the next span for a rank. It needs at most `room` bytes, if any span can.

        Leases shrink near the end, unless a job follows that will keep the first to finish busy.
        """
        if not self._unleased:
            return None
        seconds = self._longest
        if self._ranks > 1:
            seconds_left = (self._whole if is_followed else self._unleased) / self.powers.sum()
            seconds = pacing.guided(seconds_left, 2 * pacing.LEASES_HELD, self._shortest, seconds)
        self._first_leases -= 1
        if self._first_leases >= 0 and seconds > 2 * self._shortest:
            seconds = self._shortest  # these return many results, since no advice comes with them
        size, owner = self.powers[rank] * seconds, self._owner(rank)
        if share := self._left[owner]:
            span, rest = self._fitting(self._job.cut, share.popleft(), rank, size, room)
            share.extendleft([rest] if rest.size else [])
        else:
            owner = int(np.argmax(self._sizes / (self.powers + 1)))
            share = self._left[owner]
            span, rest = self._fitting(self._job.cut_back, share.pop(), rank, size, room)
            share.extend([rest] if rest.size else [])
        self._count(owner, -span.size)
        return span

    def lose(self, rank: int, leases: Iterable[Span]) -> None:
        self.powers[rank] = self.gpus[rank] = 0
        for span in leases:
            self._left[self._owner(rank)].appendleft(span)
            self._count(self._owner(rank), span.size)

    def _owner(self, rank: int) -> int:
        return rank if self._job.partitioned else 0

    def _fitting(
        self, cut: Cut, whole: Span, rank: int, size: float, room: int
    ) -> tuple[Span, Span]:
        """Cuts off about `size` units: more to fill the rank's GPUs, and fewer to fit `room`."""
        if (gpus := GpuSize(*self.gpus[rank].tolist())).threads:
            fair = self._job.size * gpus.threads / int(self.gpus[:, 0].sum())
            size = max(size, min(self._job.gpu_fill(cut(whole, size)[0], gpus), fair))
        span, rest = cut(whole, size := min(size, self._job.largest_piece))
        while size >= 1 and (needed := self._job.footprint(span)) > room:
            size = min(size, span.size) * min(room / needed, 0.7)
            span, rest = cut(whole, size)
        return span, rest

    def _count(self, owner: int, change: int) -> None:
        self._unleased += change
        self._sizes[owner] = max(self._sizes[owner] + change, 1) if self._left[owner] else 0


class Window:
    """The items of a map that have not been leased yet. They go out in order, never far ahead.

    The results that are under way, with those that wait for earlier ones, have to fit in memory.
    """

    def __init__(
        self, seconds: Sequence[float], first: int, threads: Mapping[int, int], longest_lease: float
    ) -> None:
        """`threads` has the CPU threads of each rank that takes part."""
        self._starts = [0.0, *accumulate(seconds)]  # of each item, in the time of one thread
        self._next, self._threads, self._all_threads = first, threads, sum(threads.values())
        shortest = min(pacing.lease_limits(len(threads))[0], longest_lease)
        self._limits = shortest, max(shortest, min(pacing.SHARED_LEASE, longest_lease))
        self._returned: list[Span] = []  # by lost ranks; later items wait for these
        self._leased = self._received = self._received_bytes = 0

    def lease(self, rank: int, room: int, held: int) -> Span | None:
        """Returns the next items for a rank. `held` of the `room` bytes are taken by results."""
        if self._returned:
            return self._returned.pop()
        start, size = self._next, len(self._starts) - 1
        item_bytes = max(ITEM_BYTES, self._received_bytes // max(self._received, 1))
        free = (room - held) // item_bytes - self._leased
        fair = max(room // item_bytes // (pacing.LEASES_HELD * len(self._threads)), 1)
        left = (self._starts[-1] - self._starts[start]) / self._all_threads
        seconds = pacing.guided(left, 2 * pacing.LEASES_HELD, *self._limits) * self._threads[rank]
        wanted = bisect_left(self._starts, self._starts[start] + seconds, start + 1) - start
        count = min(max(wanted, self._threads[rank]), fair, size - start)
        if not count or (count > free and self._leased):
            return None
        self._next, self._leased = start + count, self._leased + count
        return Span(start, self._next)

    def settle(self, span: Span, result_bytes: int) -> None:
        self._leased -= span.size
        self._received += span.size
        self._received_bytes += result_bytes

    def lose(self, rank: int, leases: Iterable[Span]) -> None:
        self._returned = sorted([*self._returned, *leases], reverse=True)
