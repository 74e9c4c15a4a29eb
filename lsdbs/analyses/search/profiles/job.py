"""Builds each query's next PSSM from the hits that are included."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.search.profiles.estimate import estimate
from lsdbs.analyses.search.queries import PackedQueries, Query
from lsdbs.analyses.search.ranking import Hits
from lsdbs.database.reader import Database
from lsdbs.formats.alphabet import END, aligned_codes
from lsdbs.kernels.devices import Cpu, Device
from lsdbs.kernels.pairwise import Problem, Tracer
from lsdbs.scoring.scheme import Scoring
from lsdbs.worker.items import ItemJob
from lsdbs.worker.job import Span

# An end of an alignment is cut off if it scores less than this part of what its length should.
_LEAST_DENSITY = 0.2

_HIT_OVERHEAD = 300_000  # in cells
_POSITION_BYTES = 2000  # while a PSSM is estimated


class BuiltProfile(NamedTuple):
    query: NDArray[np.int64]  # one number
    scores: NDArray[np.int8]  # and the fields of its Profile
    shares: NDArray[np.float32]
    information: NDArray[np.float32]
    weights: NDArray[np.float32]


class ProfileJob(ItemJob[BuiltProfile]):
    piece = BuiltProfile
    pace = 2e9
    reported = False

    def __init__(
        self, database: Database, queries: Sequence[Query], scoring: Scoring, hits: Sequence[Hits]
    ) -> None:
        """`hits` has each query's hits, as scored with its current PSSM."""
        self._database, self._queries, self._hits = database, queries, hits
        self._problem = PackedQueries.of(queries, scoring).problem(scoring, database.subjects)
        self._lengths = self._problem.queries.lengths()
        self._counts = np.array(list(map(len, hits)))
        columns = np.array([each["length"].sum() for each in hits])
        super().__init__(self._lengths * columns + _HIT_OVERHEAD * self._counts)

    def footprint(self, span: Span) -> int:
        items = self.items(span)
        return int(self._lengths[items] @ (2 * self._counts[items] + _POSITION_BYTES))

    def runner(self, device: Device) -> Callable[[Span], list[BuiltProfile]]:
        assert isinstance(device, Cpu)
        problem, tracer = self._problem, Tracer(device, self._problem)

        def build(index: int) -> BuiltProfile:
            query, hits = self._queries[index], self._hits[index].copy()
            hits["query"] = index
            stack = np.full((len(hits), len(query.codes)), END, np.uint8)
            for row, hit in zip(stack, hits[:, None], strict=True):
                (alignment,), own, other = tracer.trace(hit)
                _place_core(problem, index, int(alignment["qstart"]), own, other, row)
                self._database.trim()
            relatives = stack if query.seed is None else np.vstack([query.seed, stack])
            return BuiltProfile(
                np.array([index]), *estimate(problem.scoring, query.codes, relatives)
            )

        return lambda span: list(map(build, range(len(self._queries))[self.items(span)]))


def _place_core(
    problem: Problem,
    query: int,
    start: int,
    query_row: bytes,
    subject_row: bytes,
    out: NDArray[np.uint8],
) -> None:
    """Puts the subject's residues at the query's positions, except in weak alignment ends.

    An alignment often runs on past a domain by chance. A PSSM that learnt those residues would
    find more of the same in the next round, and drift to the neighbouring domain's family.
    """
    own, other = aligned_codes(query_row), aligned_codes(subject_row)
    positions = start - 2 + np.cumsum(own != END)
    paired = (own != END) & (other != END)
    rows = problem.scores_at(problem.queries.offsets[query] + positions)
    pair_scores = rows[np.arange(len(rows)), other]
    gains = np.where(paired, pair_scores, np.int64(-problem.scoring.gap_extend))
    gains[1:] -= problem.scoring.gap_open * (paired[:-1] & ~paired[1:])

    heights = np.cumsum([0, *gains - _LEAST_DENSITY * gains.sum() / len(gains)])
    stop = int(np.argmax(heights - np.minimum.accumulate(heights)))
    core = np.arange(np.argmin(heights[: stop + 1]), stop)
    core = core[paired[core]]
    out[positions[core]] = other[core]
