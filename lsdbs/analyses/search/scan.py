"""Scores every query against every subject, and keeps each query's best hits."""

import math
import threading
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.search.evalues import Corrector, Evalues
from lsdbs.analyses.search.grid import Grid
from lsdbs.analyses.search.hit_filters import passing, without_self
from lsdbs.analyses.search.hsps import first_hsps, stretches
from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.queries import PackedQueries
from lsdbs.analyses.search.ranking import HIT, Hits, best_frames, beyond_top, join, shortlist
from lsdbs.analyses.search.regions import floor_hits
from lsdbs.analyses.search.sharing import Sharing, Stretch
from lsdbs.database.reader import Database
from lsdbs.database.selection import Selection
from lsdbs.database.sequences import Sequences
from lsdbs.kernels import pairwise
from lsdbs.kernels.devices import Cpu, Device
from lsdbs.kernels.gpu.structs import LANES
from lsdbs.kernels.pairwise import SKIPPED, Correction, Floors, Problem, length_changes
from lsdbs.kernels.pairwise.cpu import envelope_cost
from lsdbs.worker.job import Job, Pile, Runner, Span, Unfinished

# The shortest length of each class of subjects. Across a class, the score that an E-value demands
# changes by less than 1.
LENGTH_CLASSES = np.array(sorted({int(2 ** (k / 4)) for k in range(126)}))

# While they are scanned and sorted.
_SUBJECT_BYTES = 64
_HIT_BYTES = 200
_MOST_SEEN_BYTES = 16 << 20  # a --top that keeps more than this raises no floors

_CHORE_CELLS = 2e8  # of the alignments that filters and regions need; about 50 ms

# With fewer rows of queries, a GPU scans the copies sooner than they can be left out.
_LEAST_GPU_ROWS = 8192

_PAIRS_AT_ONCE = 1 << 18  # of a global scan...
_QUERIES_AT_ONCE = 1 << 10  # ...which leaves each query enough subjects to fill the lanes

# Scans a stretch of subjects. Its hits count queries from the group's first.
Sweep = Callable[[Stretch], Hits]


class ScanJob(Job[Hits]):
    pace = 20e9
    partitioned = True
    uses_gpu = True

    def __init__(
        self, database: Database, packed: PackedQueries, options: Options, selection: Selection
    ) -> None:
        self._database, self._packed, self._selection = database, packed, selection
        self._options = options
        whole_queries = Sequences(
            packed.sequences.codes, packed.sequences.offsets[:: packed.frames]
        )
        self._sharing = Sharing(database, self._envelope_cost())
        self._grid = self._lay_out(whole_queries)
        self.size, self._longest_query = self._grid.size, int(packed.sequences.lengths().max())
        # What a pair needs, to be of use to each query: a score of the kind that ranks, and an
        # E-value. These only tighten, so a runner that sees an old value merely finds more.
        self._least_score = np.full(self._count_lists(len(whole_queries)), -math.inf)
        self._most_evalue = np.full_like(self._least_score, options.evalue)
        self._seen = Pile(self)

    @abstractmethod
    def _sweep(self, device: Device, queries: range) -> Sweep: ...

    def _lay_out(self, queries: Sequences) -> Grid:
        return Grid.rectangle(queries, self._database, self._sharing)

    def _count_lists(self, queries: int) -> int:
        """Counts the lists of hits that a scan of so many queries fills."""
        return queries

    def _envelope_cost(self) -> float:
        """Returns the share by which a bundle of lanes takes longer if it has envelopes."""
        return math.inf

    def boundary(self, position: int) -> int:
        return self._grid.boundary(position)

    def footprint(self, span: Span) -> int:
        options, total = self._options, 0
        most = 0 if options.keep_ties or options.top_per_region else options.top
        for queries, subjects in self._grid.blocks(span):
            hits = min(most or math.inf, len(subjects) * self._packed.frames)
            total += self._database.subjects.part(subjects.start, subjects.stop).residues
            total += _SUBJECT_BYTES * len(subjects) + _HIT_BYTES * len(queries) * int(hits)
        return total

    def thread_work(self, span: Span) -> float:
        """Returns a GPU thread's cells in the span's first, longest subject. A warp shares it."""
        _, subjects = next(self._grid.blocks(span))
        return self._longest_query * int(self._lengths(subjects[:1])[0]) / LANES

    def runner(self, device: Device) -> Runner[Hits]:
        sweep = lru_cache(maxsize=1)(lambda queries: self._sweep(device, queries))

        def scan(queries: range, subjects: range) -> Hits:
            hits, admitted = np.empty(0, HIT), self._selection.admits(self._database, subjects)
            if admitted.any():
                self._database.verify_subjects(subjects.start, subjects.stop)
                stretch = self._sharing.stretch(subjects, admitted, self._skips_copies(device))
                hits = sweep(queries)(stretch)
                hits["query"] += queries.start
            self._database.check_sizes()
            self._database.trim()
            return hits

        return lambda span: self._conclude([scan(*block) for block in self._grid.blocks(span)])

    def merge(self, results: Sequence[Hits]) -> Hits:
        return shortlist(self._useful(join(results)), self._options)

    def to_arrays(self, result: Hits) -> Sequence[NDArray[Any]]:
        return [result]

    def from_arrays(self, arrays: Sequence[NDArray[Any]]) -> Hits:
        return arrays[0]

    def learn(self, result: Hits) -> None:
        if self._options.top and self._seen.bytes < _MOST_SEEN_BYTES and self._seen.add(result):
            self.heed(self.advise(self._seen.merged()))

    def advise(self, result: Hits) -> Hits | None:
        """Returns the runners-up, which later hits must equal, or None if there are none."""
        if self._options.top_per_region:
            runners_up = floor_hits(result, self._options.top, self._packed.as_given.lengths())
        else:
            runners_up = result[beyond_top(result, self._options)]
        return runners_up if len(runners_up) else None

    def heed(self, advice: Hits | None) -> None:
        if advice is None:
            return
        if (field := self._options.rank_fields[0]) == "evalue":
            np.minimum.at(self._most_evalue, advice["query"], advice["evalue"])
        else:
            np.maximum.at(self._least_score, advice["query"], advice[field])

    def _skips_copies(self, device: Device) -> bool:
        return isinstance(device, Cpu) or self._packed.sequences.residues >= _LEAST_GPU_ROWS

    def _conclude(self, found: Sequence[Hits]) -> Hits | Unfinished[Hits]:
        """Makes a task's result of what its sweeps have found."""
        return self.merge(found)

    def _useful(self, hits: Hits) -> Hits:
        field = "corrected" if self._options.rank_by == "score" else "score"
        useless = hits[field] < self._least_score[hits["query"]]
        useless |= hits["evalue"] > self._most_evalue[hits["query"]]
        return hits.compress(~useless) if useless.any() else hits

    def _hits(
        self, queries: NDArray[np.integer], subjects: NDArray[np.int64], scores: NDArray[np.integer]
    ) -> Hits:
        """Makes hits of pairs, in which a query may be a frame."""
        hits = np.zeros(len(subjects), HIT)
        hits["query"], hits["frame"] = np.divmod(queries, self._packed.frames)
        hits["subject"], hits["score"], hits["corrected"] = subjects, scores, scores
        hits["ordinal"] = self._database.ordinals[subjects]
        hits["length"] = self._database.subjects.lengths(subjects)
        hits["evalue"], hits["round"] = math.nan, 1
        return hits

    def _lengths(self, subjects: range) -> NDArray[np.int64]:
        return self._database.subjects.part(subjects.start, subjects.stop).lengths()


class LocalScan(ScanJob):
    def __init__(
        self, database: Database, packed: PackedQueries, options: Options, selection: Selection
    ) -> None:
        super().__init__(database, packed, options, selection)
        self._corrections: dict[range, Correction] = {}  # for each group, shared by the devices
        self._correcting = threading.Lock()

    def _envelope_cost(self) -> float:
        # It decides where the line is cut, so it must not depend on --no-sieve, which may change
        # when a run resumes.
        return envelope_cost(self._packed.sequences.residues, self._packed.positions is not None)

    def _sweep(self, device: Device, queries: range) -> Sweep:
        options, packed = self._options, self._packed.part(queries)
        problem = packed.problem(options.scoring, self._database.subjects)
        scanner, evalues = (
            pairwise.scanner(device, problem, options.sieve),
            Evalues(options, packed),
        )
        has_codons = packed.has_codons()
        corrector = cache(lambda: Corrector(device, problem, self._correction(queries, problem)))

        def sweep(stretch: Stretch) -> Hits:
            subjects = stretch.subjects
            present, classes = _classify(problem.subjects.part(subjects.start, subjects.stop))
            np.putmask(classes, ~stretch.is_scored, SKIPPED)
            floors = self._floors(queries, problem, evalues, present)
            found = scanner.scan(Floors(subjects.start, classes, floors, stretch.kinship))
            found = found.compress(has_codons[found["query"]])
            hits = self._hits(found["query"], found["subject"], found["score"])
            if options.composition and len(found):
                hits["corrected"] = corrector().scores(found)
            hits["evalue"] = evalues.of(hits)
            return stretch.with_copies(hits)

        return sweep

    def _floors(
        self, queries: range, problem: Problem, evalues: Evalues, classes: NDArray[np.intp]
    ) -> NDArray[np.int32]:
        """Returns the least raw score that is of use, for each query or frame and each class."""
        least, most = (
            each[queries.start : queries.stop].repeat(self._packed.frames)
            for each in (self._least_score, self._most_evalue)
        )
        scores = np.ceil(least).clip(1).astype(np.int32)[:, None].repeat(len(classes), axis=1)
        if not evalues.significance or most.min() == math.inf:
            return scores
        lengths = (
            problem.queries.lengths(),
            LENGTH_CLASSES[classes],
            LENGTH_CLASSES[classes + 1] - 1,
        )
        return np.maximum(scores, evalues.significance.least_scores(most, *lengths))

    def _correction(self, queries: range, problem: Problem) -> Correction:
        with self._correcting:
            if queries not in self._corrections:
                self._corrections[queries] = Correction.of(problem)
            return self._corrections[queries]

    def _conclude(self, found: Sequence[Hits]) -> Hits | Unfinished[Hits]:
        return self._select(self._without_self(self._useful(join(found))))

    def _select(self, hits: Hits) -> Hits | Unfinished[Hits]:
        """Keeps the best of some hits, or leaves that to chores if they must be aligned first."""
        if self._options.is_translated:
            hits = best_frames(hits, self._options)
        if not self._options.ranks_by_alignments or not len(hits):
            return self.merge([hits])
        hits = hits.take(np.argsort(hits["query"], kind="stable"))
        lengths = self._packed.sequences.lengths(self._packed.rows_of(hits))
        return Unfinished([partial(self._filter, part) for part in in_chores(hits, lengths)])

    def _without_self(self, hits: Hits) -> Hits:
        return without_self(hits, self._packed, self._database) if self._options.no_self else hits

    def _filter(self, hits: Hits, cpu: Cpu) -> Hits:
        """Aligns hits, which are sorted by their query, and keeps those that pass the filters."""
        queries = range(hits["query"][0], hits["query"][-1] + 1)
        packed, hits = self._packed.part(queries), self._useful(hits)
        hits["query"] -= queries.start
        found = first_hsps(self._database, cpu, packed, self._options, hits).records["alignment"]
        hits["start"], hits["stop"] = stretches(found)
        hits = hits.compress(passing(hits, found, packed, self._options))
        hits["query"] += queries.start
        self._database.check_sizes()
        self._database.trim()
        return self.merge([hits])


def in_chores(hits: Hits, query_lengths: NDArray[np.int64]) -> list[Hits]:
    """Cuts hits into parts that each take a thread a moment to align."""
    cells = np.cumsum(query_lengths * hits["length"])
    return np.split(hits, np.flatnonzero(np.diff(cells // _CHORE_CELLS)) + 1)


def _classify(subjects: Sequences) -> tuple[NDArray[np.intp], NDArray[np.uint8]]:
    """Returns the classes that occur, and for each subject its class's place among those."""
    firsts = length_changes(subjects)
    classes = np.searchsorted(LENGTH_CLASSES, subjects.lengths(firsts), side="right") - 1
    present = np.flatnonzero(counts := np.bincount(classes))
    places = (np.cumsum(counts > 0) - 1).astype(np.uint8)
    return present, places[classes].repeat(np.diff(firsts, append=len(subjects)))


class GlobalScan(ScanJob):
    """Scores pairs globally. A hybrid search scores only the subjects in each query's window."""

    # Where windows hold no subjects the line costs nothing, which makes a device look far too fast.
    largest_piece = 2e11

    def _sweep(self, device: Device, queries: range) -> Sweep:
        options, least = self._options, self._least_score[queries.start : queries.stop]
        packed = self._packed.part(queries)
        problem = packed.problem(options.scoring, self._database.subjects, True)
        scorer, query_lengths = pairwise.pair_scorer(device, problem), problem.queries.lengths()

        def sweep(stretch: Stretch) -> Hits:
            places, lengths = np.flatnonzero(stretch.is_scored), self._lengths(stretch.subjects)
            best = [np.empty(0, HIT)]
            for rows, columns in _tiles(len(queries), len(places)):
                wanted = options.scores_globally(
                    query_lengths[rows, None], lengths[places[columns]]
                )
                down, across = wanted.nonzero()
                pairs = rows.start + down, stretch.subjects.start + places[columns][across]
                scores = scorer.scores(*pairs)
                useful = scores >= least[pairs[0]]
                hits = self._hits(*(each[useful] for each in (*pairs, scores)))
                hits = stretch.with_copies(hits)
                best.append(without_self(hits, packed, self._database) if options.no_self else hits)
                if options.top:
                    best = [kept := shortlist(join(best), options)]
                    if (runners_up := self.advise(kept)) is not None:
                        np.maximum.at(least, runners_up["query"], runners_up["score"])
            return join(best).copy()

        return sweep


def _tiles(queries: int, subjects: int) -> Iterator[tuple[slice, slice]]:
    width = _PAIRS_AT_ONCE // min(queries, _QUERIES_AT_ONCE)
    for row in range(0, queries, _QUERIES_AT_ONCE):
        for column in range(0, subjects, width):
            yield slice(row, row + _QUERIES_AT_ONCE), slice(column, column + width)
