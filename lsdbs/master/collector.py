"""Gathers one job's results, from the checkpoint and from the ranks."""

from bisect import bisect_right
from collections.abc import Callable
from typing import Any, Generic

from lsdbs.master.checkpoint import Checkpoint, Entry
from lsdbs.worker.items import Arrays
from lsdbs.worker.job import Job, Pile, Result, Span

MOST_HELD_BYTES = 16 << 20


class Collector(Generic[Result]):
    """Merges results into batches. Each goes to the checkpoint, and on to `collect`."""

    def __init__(
        self,
        job: Job[Result],
        number: int,
        checkpoint: Checkpoint | None,
        collect: Callable[[Result], None],
    ) -> None:
        """Hands on at once what the checkpoint has of the job."""
        self.job, self._number, self._checkpoint, self._collect = job, number, checkpoint, collect
        self._pile = Pile(job)
        self._spans: list[Span] = []  # those in the pile
        self.advice: object = None
        self.left = self._recall() if job.size else []  # what the ranks have to do
        self.done = job.size - sum(span.size for span in self.left)

    def _recall(self) -> list[Span]:
        left, seen = [Span(0, self.job.size)], Pile(self.job)
        for entry in self._checkpoint.recall(self._number) if self._checkpoint else []:
            # Where locks do not work, two runs may have saved the same span.
            if (rest := _without(left, entry.spans)) is not None:
                left, result = rest, self.job.from_arrays(entry.arrays)
                self._collect(result)
                if left and seen.bytes < MOST_HELD_BYTES and seen.add(result):
                    self._learn(seen.merged())
        return left

    def add(self, span: Span, result: Result) -> None:
        self.done += span.size
        self._spans.append(span)
        if self._pile.add(result):
            self._learn(self._pile.merged())
        if self._pile.bytes > MOST_HELD_BYTES or self.done == self.job.size:
            self.flush()

    def flush(self, collects: bool = True) -> None:
        """Without `collects`, as when the job is given up, only the checkpoint gets the batch."""
        if self._spans and (collects or self._checkpoint):
            result, spans = self._pile.merged(), _joined(self._spans)
            self._pile, self._spans = Pile(self.job), []
            if self._checkpoint:
                entry = Entry(self._number, spans, self.job.to_arrays(result))
                self._checkpoint.add(entry, self.job.kept)
            if collects:
                self._collect(result)

    def _learn(self, result: Result) -> None:
        if (advice := self.job.advise(result)) is not None:
            self.job.heed(advice)
            self.advice = advice


class OrderedCollector:
    """Delivers the items of a map in their order. The checkpoint gets each as it is delivered."""

    def __init__(
        self, number: int, checkpoint: Checkpoint | None, deliver: Callable[[int, Arrays], None]
    ) -> None:
        """Delivers at once the items that the checkpoint has, up to the first that it lacks."""
        self._number, self._checkpoint, self._deliver = number, checkpoint, deliver
        self._early: dict[int, Arrays] = {}
        self.done = self.held_bytes = 0
        for entry in checkpoint.recall(number, in_order=True) if checkpoint else []:
            if entry.spans[0].start == self.done:
                deliver(self.done, entry.arrays)
                self.done += 1

    def add(self, span: Span, result: list[Any]) -> None:
        for item, *arrays in result:
            self._early[item] = arrays
            self.held_bytes += sum(array.nbytes for array in arrays)
        while (due := self._early.pop(item := self.done, None)) is not None:
            self.held_bytes -= sum(array.nbytes for array in due)
            if self._checkpoint:
                self._checkpoint.add(Entry(self._number, [Span(item, item + 1)], due))
            self._deliver(item, due)
            self.done += 1

    def flush(self, collects: bool = True) -> None:
        """There is nothing to do, since items are handed on as soon as their order allows."""


def _joined(spans: list[Span]) -> list[Span]:
    joined: list[Span] = []
    for span in sorted(spans):
        touches = joined and joined[-1].stop == span.start
        joined.append(Span(joined.pop().start, span.stop) if touches else span)
    return joined


def _without(spans: list[Span], holes: list[Span]) -> list[Span] | None:
    """Returns what remains of sorted spans, or None if they do not hold all of the holes."""
    rest = spans.copy()
    for hole in holes:
        index = bisect_right(rest, hole.start, key=lambda span: span.start) - 1
        if index < 0 or rest[index].stop < hole.stop:
            return None
        sides = Span(rest[index].start, hole.start), Span(hole.stop, rest[index].stop)
        rest[index : index + 1] = [side for side in sides if side.size]
    return rest
