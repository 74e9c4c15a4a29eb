"""Scans that score a pair once, and report it in both directions.

Under a symmetric matrix, a pair has one raw score. All else depends on which of the two is the
query: the correction for composition, the E-value, the filters and --top. A *reverse* hit has the
scan's subject as its query, and the scan's query as its subject.
"""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.search import tally
from lsdbs.analyses.search.evalues import Corrector, Evalues
from lsdbs.analyses.search.grid import Grid
from lsdbs.analyses.search.hit_filters import passing
from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.queries import PackedQueries
from lsdbs.analyses.search.ranking import Hits, join
from lsdbs.analyses.search.scan import LENGTH_CLASSES, LocalScan, in_chores
from lsdbs.database.reader import Database
from lsdbs.database.selection import Selection
from lsdbs.database.sequences import Sequences
from lsdbs.formats.alphabet import CODES
from lsdbs.formats.fasta import identifier
from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.pairwise import Correction, Problem, Tracer
from lsdbs.scoring.scheme import Scoring
from lsdbs.worker.job import Unfinished

_MEMORY_SHARE = 1 / 8  # of a rank's, for the corrections that are kept, and again for the tally
_MOST_KEPT_BYTES = 256 << 20


class MirroredScan(LocalScan):
    def __init__(
        self,
        database: Database,
        packed: PackedQueries,
        options: Options,
        selection: Selection,
        reverse_size: int,
    ) -> None:
        """A reverse hit's E-value is for `reverse_size` residues."""
        super().__init__(database, packed, options, selection)
        self._reverse_options = replace(options, db_size=reverse_size)
        self._reverse_evalues = Evalues(self._reverse_options, PackedQueries(database.subjects))

        room = min(database.memory * _MEMORY_SHARE, _MOST_KEPT_BYTES)
        usual_bytes = CODES * len(database.subjects.codes) / len(database.subjects)
        correct = partial(_correction_of, database.subjects, options.scoring)
        self._correction_of = lru_cache(int(room / usual_bytes))(correct)
        count = len(self._least_score)
        tallies = options.top and options.rank_by != "evalue"
        fits = count * tally.BYTES_PER_QUERY <= room
        self._tally = tally.Tally(count, options.top) if tallies and fits else None

    @property
    @abstractmethod
    def _first_reverse(self) -> int:
        """The number of a reverse hit's query, less its place in the database."""

    @abstractmethod
    def _reverse(self, forward: Hits) -> Hits:
        """Returns the reverse hits of those pairs that the scan meets only once."""

    def learn(self, result: Hits) -> None:
        super().learn(result)
        if self._tally:
            queries, floors = self._tally.add(result["query"], result[self._options.rank_fields[0]])
            np.maximum.at(self._least_score, queries, floors)

    def _count_lists(self, queries: int) -> int:
        return self._first_reverse + len(self._database.subjects)

    def _floors(
        self, queries: range, problem: Problem, evalues: Evalues, classes: NDArray[np.intp]
    ) -> NDArray[np.int32]:
        """Returns the lower of the two directions' floors. An E-value rises with either length."""
        forward = super()._floors(queries, problem, evalues, classes)
        significance, lengths = self._reverse_evalues.significance, problem.queries.lengths()
        if not significance or self._options.evalue == np.inf:
            return np.ones_like(forward)
        most = np.full(len(classes), self._options.evalue)
        reverse = significance.least_scores(most, LENGTH_CLASSES[classes], lengths, lengths)
        return np.minimum(forward, reverse.T, order="C")

    def _conclude(self, found: Sequence[Hits]) -> Hits | Unfinished[Hits]:
        options, forward = self._options, self._without_self(join(found))
        own, reverse = self._select(self._useful(forward)), self._useful(self._reverse(forward))
        if not len(reverse):
            return own
        if isinstance(own, np.ndarray) and not (options.composition or options.has_minimums):
            return self.merge([own, reverse])
        reverse = reverse.take(np.argsort(reverse["query"], kind="stable"))
        lengths = self._database.subjects.lengths(reverse["query"] - self._first_reverse)
        chores: list[Callable[[Cpu], Hits]] = [
            partial(self._appraise, part) for part in in_chores(reverse, lengths)
        ]
        return Unfinished(
            [*(own.chores if isinstance(own, Unfinished) else [lambda _: own]), *chores]
        )

    def _turned(self, forward: Hits, ordinals: NDArray[np.integer]) -> Hits:
        """Returns reverse hits that have their raw scores, and so the least E-values."""
        hits = forward.copy()
        hits["query"], hits["subject"] = forward["subject"], forward["query"]
        hits["ordinal"], hits["length"] = ordinals, self._packed.sequences.lengths(hits["subject"])
        hits["corrected"] = hits["score"]
        hits["evalue"] = self._reverse_evalues.of(hits)
        hits["query"] += self._first_reverse
        return hits

    def _appraise(self, hits: Hits, cpu: Cpu) -> Hits:
        """Corrects and filters reverse hits, which are sorted by their query."""
        options, hits = self._reverse_options, self._useful(hits)
        if not len(hits):
            return hits
        numbers, hits["query"] = np.unique(hits["query"], return_inverse=True)
        places = numbers - self._first_reverse
        queries = PackedQueries(self._database.subjects.take(places))
        problem = queries.problem(options.scoring, self._packed.sequences)
        if options.composition:
            hits["corrected"] = Corrector(cpu, problem, self._corrections_of(places)).scores(hits)
            hits["evalue"] = Evalues(options, queries).of(hits)
        if options.has_minimums:
            alignments, _, _ = Tracer(cpu, problem).trace(hits)
            hits = hits.compress(passing(hits, alignments, queries, options))
        hits["query"] = numbers[hits["query"]]
        self._database.check_sizes()
        return self.merge([hits])

    def _corrections_of(self, subjects: NDArray[np.integer]) -> Correction:
        each = map(self._correction_of, subjects.tolist())
        return Correction(*map(np.concatenate, zip(*each, strict=True)))


class AllAgainstAllScan(MirroredScan):
    """Its queries are the database's own sequences, in their stored order."""

    def __init__(self, database: Database, options: Options) -> None:
        database.verify()
        names = None
        if options.no_self:
            titles = database.headers_in(range(len(database.subjects)))
            names = [identifier(titles[ordinal]) for ordinal in database.ordinals.tolist()]
        packed = PackedQueries(database.subjects, names=names)
        assert options.db_size
        super().__init__(database, packed, options, Selection(), options.db_size)
        self._group_ends = np.array([group.stop for group in self._grid.groups])

    @property
    def _first_reverse(self) -> int:
        return 0

    def _lay_out(self, queries: Sequences) -> Grid:
        return Grid.triangle(self._database, self._sharing)

    def _correction(self, queries: range, problem: Problem) -> Correction:
        return self._corrections_of(np.array(queries))

    def _reverse(self, forward: Hits) -> Hits:
        ends = self._group_ends[self._group_ends.searchsorted(forward["query"], "right")]
        forward = forward.compress(forward["subject"] >= ends)
        return self._turned(forward, self._database.ordinals[forward["query"]])


class ReciprocalScan(MirroredScan):
    """Searches a batch of queries. The subjects' own lists are numbered after the batch's."""

    @property
    def _first_reverse(self) -> int:
        return len(self._packed.sequences)

    def _reverse(self, forward: Hits) -> Hits:
        return self._turned(forward, forward["query"])


def _correction_of(sequences: Sequences, scoring: Scoring, place: int) -> Correction:
    alone = Sequences.pack([sequences[place]])
    return Correction.of(Problem(scoring, alone, alone))
