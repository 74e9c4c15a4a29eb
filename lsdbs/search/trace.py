"""The job that finds the alignments of the reported hits."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsdbs.database.reader import SCATTERED_READS, Database
from lsdbs.database.sequences import Sequences
from lsdbs.kernels.devices import Device
from lsdbs.kernels.problem import Problem
from lsdbs.kernels.simd import ALIGNMENT, Cpu, Tracer
from lsdbs.scoring.scheme import Scoring
from lsdbs.search.ranking import Hits
from lsdbs.search.report import Values
from lsdbs.worker.items import ItemJob
from lsdbs.worker.job import Span

_PAIR_OVERHEAD = 10_000  # in cells


class Traced(NamedTuple):
    places: NDArray[np.int64]  # among the job's hits
    alignments: NDArray[np.void]
    query_rows: NDArray[np.uint8]  # end to end, or empty if they are not wanted
    subject_rows: NDArray[np.uint8]


_NO_ROWS = np.empty(0, np.uint8)
_NOTHING = Traced(np.empty(0, np.int64), np.empty(0, ALIGNMENT), _NO_ROWS, _NO_ROWS)


class TraceJob(ItemJob[Traced]):
    piece = Traced
    pace = 4e9
    reported = False

    def __init__(
        self, database: Database, queries: Sequences, scoring: Scoring, hits: Hits, with_rows: bool
    ) -> None:
        self._places = np.lexsort([hits["subject"], hits["query"]])  # to read the database in order
        hits = hits.take(self._places)
        self._database, self._hits, self._with_rows = database, hits, with_rows
        self._problem = Problem(scoring, queries, database.subjects)
        cells = queries.lengths(hits["query"]) * hits["length"]
        super().__init__(cells + _PAIR_OVERHEAD)

    def footprint(self, span: Span) -> int:
        return 0  # the whole job fits in a report

    def runner(self, device: Device) -> Callable[[Span], list[Traced]]:
        assert isinstance(device, Cpu)
        tracer = Tracer(device, self._problem)

        def trace(first: int, last: int) -> Traced:
            alignments, *rows = tracer.trace(self._hits[first:last])
            self._database.trim()
            kept = [np.frombuffer(row, np.uint8) if self._with_rows else _NO_ROWS for row in rows]
            return Traced(self._places[first:last], alignments, *kept)

        def run(span: Span) -> list[Traced]:
            first, last, _ = self.items(span).indices(len(self._hits))
            step = SCATTERED_READS if self._database.is_large else last - first
            return [_join([trace(k, min(k + step, last)) for k in range(first, last, step)])]

        return run


def alignment_columns(pieces: Sequence[Traced], with_rows: bool) -> dict[str, Values]:
    places, alignments, query_rows, subject_rows = _join([_NOTHING, *pieces])
    order = np.argsort(places)
    columns: dict[str, Values] = {name: alignments[name][order] for name in ALIGNMENT.names or ()}
    if with_rows:
        edges = np.concatenate([[0], np.cumsum(alignments["length"], dtype=np.int64)])
        bounds = list(zip(edges[order].tolist(), edges[order + 1].tolist(), strict=True))
        for name, rows in (("qseq", query_rows), ("sseq", subject_rows)):
            text = str(rows.data, "ascii")
            columns[name] = [text[start:stop] for start, stop in bounds]
    return columns


def _join(pieces: Sequence[Traced]) -> Traced:
    return Traced(*map(np.concatenate, zip(*pieces, strict=True)))
