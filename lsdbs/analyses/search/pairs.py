"""The jobs that work through a list of pairs: for their scores, or their alignments."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.search.queries import Probes
from lsdbs.analyses.search.ranking import Hits
from lsdbs.analyses.search.report import Values
from lsdbs.database.reader import SCATTERED_READS, Database
from lsdbs.kernels import pairwise
from lsdbs.kernels.devices import Cpu, Device
from lsdbs.kernels.pairwise import ALIGNMENT, Tracer
from lsdbs.scoring.scheme import Scoring
from lsdbs.worker.items import ItemJob, Piece
from lsdbs.worker.job import Span

_PAIR_OVERHEAD = 10_000  # in cells


class Scored(NamedTuple):
    places: NDArray[np.int64]  # among the job's hits
    scores: NDArray[np.int64]


class Traced(NamedTuple):
    places: NDArray[np.int64]
    alignments: NDArray[np.void]
    query_rows: NDArray[np.uint8]  # end to end, or empty if they are not wanted
    subject_rows: NDArray[np.uint8]


_NO_ROWS = np.empty(0, np.uint8)
_NOTHING = Traced(np.empty(0, np.int64), np.empty(0, ALIGNMENT), _NO_ROWS, _NO_ROWS)


class _PairJob(ItemJob[Piece]):
    reported = False

    def __init__(
        self, database: Database, probes: Probes, scoring: Scoring, hits: Hits, is_global: bool
    ) -> None:
        self._places = np.lexsort([hits["subject"], hits["query"]])  # to read the database in order
        self._database, self._hits = database, hits.take(self._places)
        self._problem = probes.problem(scoring, database.subjects, is_global)
        cells = probes.sequences.lengths(self._hits["query"]) * self._hits["length"]
        super().__init__(cells + _PAIR_OVERHEAD)

    @abstractmethod
    def _worker(self, cpu: Cpu) -> Callable[[Hits], Sequence[NDArray[Any]]]:
        """It gives the fields of a piece, but for the first."""

    def footprint(self, span: Span) -> int:
        return 0  # the whole job fits in a report

    def runner(self, device: Device) -> Callable[[Span], list[Piece]]:
        assert isinstance(device, Cpu)
        work = self._worker(device)

        def part(first: int, last: int) -> Sequence[NDArray[Any]]:
            fields = work(self._hits[first:last])
            self._database.trim()
            return self._places[first:last], *fields

        def run(span: Span) -> list[Piece]:
            first, last, _ = self.items(span).indices(len(self._hits))
            step = SCATTERED_READS if self._database.is_large else last - first
            parts = [part(k, min(k + step, last)) for k in range(first, last, step)]
            return [self.piece(*_join(parts))]

        return run


class ScoreJob(_PairJob[Scored]):
    piece = Scored
    pace = 10e9

    def _worker(self, cpu: Cpu) -> Callable[[Hits], Sequence[NDArray[Any]]]:
        scorer = pairwise.pair_scorer(cpu, self._problem)
        return lambda hits: [scorer.scores(hits["query"], hits["subject"])]


class TraceJob(_PairJob[Traced]):
    piece = Traced
    pace = 4e9

    def __init__(self, *inputs: Any, with_rows: bool, **named: Any) -> None:
        super().__init__(*inputs, **named)
        self._with_rows = with_rows

    def _worker(self, cpu: Cpu) -> Callable[[Hits], Sequence[NDArray[Any]]]:
        tracer = Tracer(cpu, self._problem)

        def trace(hits: Hits) -> Sequence[NDArray[Any]]:
            alignments, *rows = tracer.trace(hits)
            kept = (np.frombuffer(row, np.uint8) if self._with_rows else _NO_ROWS for row in rows)
            return alignments, *kept

        return trace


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


def _join(pieces: Sequence[Sequence[NDArray[Any]]]) -> list[NDArray[Any]]:
    return list(map(np.concatenate, zip(*pieces, strict=True)))
