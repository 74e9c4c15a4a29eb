"""Aligns each of some queries with a run of subjects, for scores or identities."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsdbs.database.sequences import Sequences
from lsdbs.kernels import pairwise
from lsdbs.kernels.devices import Device
from lsdbs.kernels.gpu.structs import LANES
from lsdbs.kernels.pairwise import Problem, count_identities
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress
from lsdbs.scoring.scheme import Scoring
from lsdbs.worker.items import PieceJob
from lsdbs.worker.job import Span

Indices = NDArray[np.int64]

_BUNDLE = 32  # subjects that stay together, to fill the lanes of any instruction set...
_MOST_BUNDLE_CELLS = 1 << 30  # ...unless they would make a task too long
_PAIR_BYTES = 32


class PairRows(NamedTuple):
    """Query k is aligned with the subjects before stops[k]. Longest first is fastest for both."""

    scoring: Scoring
    queries: Indices
    subjects: Indices
    stops: Indices
    identities: bool  # or else scores


class PairValues(NamedTuple):
    first: Indices  # its first pair, counting row by row
    values: NDArray[np.uint32]


class RowsJob(PieceJob[PairValues]):
    """Aligns the pairs row by row. A unit of its work is a DP cell."""

    piece = PairValues
    pace = 4e9
    uses_gpu = True

    def __init__(self, sequences: Sequences, rows: PairRows) -> None:
        self._rows, self._stops = rows, rows.stops
        self._queries, self._subjects = sequences.take(rows.queries), sequences.take(rows.subjects)
        self._query_lengths = self._queries.lengths()
        self._columns = np.concatenate([[0], np.cumsum(self._subjects.lengths())])
        self._starts = np.concatenate(
            [[0], np.cumsum(self._query_lengths * self._columns[rows.stops])]
        )
        self._first_pairs = np.concatenate([[0], np.cumsum(rows.stops)])
        self.size = int(self._starts[-1])

    def boundary(self, position: int) -> int:
        if position >= self.size:
            return self.size
        query, subject = self._pair_at(position)
        height, first = self._query_lengths[query], subject - subject % _BUNDLE
        end = min(first + _BUNDLE, self._stops[query])
        if first < subject and height * np.ptp(self._columns[[first, end]]) <= _MOST_BUNDLE_CELLS:
            subject = end
        return int(self._starts[query] + height * self._columns[subject])

    def footprint(self, span: Span) -> int:
        _, starts, stops = self._ranges(span)
        return _PAIR_BYTES * int((stops - starts).sum())

    def thread_work(self, span: Span) -> float:
        query = self._pair_at(span.start)[0]
        return float(self._query_lengths[query] * self._columns[1] / LANES)  # a warp shares a pair

    def runner(self, device: Device) -> Callable[[Span], list[PairValues]]:
        def run(span: Span) -> list[PairValues]:
            first, starts, stops = self._ranges(span)
            queries = self._queries.part(first, first + len(starts))
            problem = Problem(self._rows.scoring, queries, self._subjects)
            if self._rows.identities:
                values = count_identities(device, problem, starts, stops)
            else:
                values = pairwise.packed_scores(device, problem, starts, stops).astype(np.uint32)
            return [PairValues(self._first_pairs[[first]] + starts[0], values)]

        return run

    def _pair_at(self, position: int) -> tuple[int, int]:
        """Returns the query that a cell is in, and the first subject that starts at or after it."""
        query = int(self._starts.searchsorted(position, "right")) - 1
        column = -((self._starts[query] - position) // self._query_lengths[query])  # rounded up
        return query, int(self._columns.searchsorted(column))

    def _ranges(self, span: Span) -> tuple[int, Indices, Indices]:
        """Returns a span's first query, and where the subjects of each query start and stop."""
        (first, start), (last, _) = self._pair_at(span.start), self._pair_at(span.stop - 1)
        stops = self._stops[first : last + 1].copy()
        starts = np.zeros_like(stops)
        starts[0] = start
        stops[-1] = self._columns.searchsorted(
            (span.stop - self._starts[last]) // self._query_lengths[last]
        )
        return first, starts, stops


def compare(master: Master, rows: PairRows, progress: Progress) -> NDArray[np.uint32]:
    """Returns [query, subject] values, with 0 past a stop. Share the sequences beforehand."""
    values = np.empty(rows.stops.sum(), np.uint32)

    def collect(pieces: list[PairValues]) -> None:
        for (first,), part in pieces:
            values[first : first + len(part)] = part

    master.run(partial(RowsJob, rows=rows), collect, progress)
    table = np.zeros((len(rows.queries), len(rows.subjects)), np.uint32)
    table[np.arange(len(rows.subjects)) < rows.stops[:, None]] = values
    return table
