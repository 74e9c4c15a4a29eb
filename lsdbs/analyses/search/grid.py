"""Maps the pairs of queries and subjects to positions in a job's work."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from lsdbs.analyses.search.sharing import Sharing
from lsdbs.database.reader import Database
from lsdbs.database.sequences import Sequences
from lsdbs.worker.job import Span

_CHECKED_SUBJECTS = 64  # on either side of one that is looked up
_ENOUGH_SUBJECTS = 1 << 14  # a database with fewer has its queries split too...
_LEAST_GROUP = 2048  # ...into groups of at least this many residues


class Grid:
    """Orders the work as a pass over the database per group of queries. A unit is a DP cell."""

    def __init__(self, queries: Sequences, database: Database, sharing: Sharing) -> None:
        self._database, self._sharing, subjects = database, sharing, database.subjects
        self._offsets = subjects.offsets
        count = min(_ENOUGH_SUBJECTS // len(subjects), queries.residues // _LEAST_GROUP)
        marks = np.linspace(queries.offsets[0], queries.offsets[-1], max(count, 1) + 1)
        edges = sorted(set(np.searchsorted(queries.offsets, marks).tolist()))
        self.groups = [range(*ends) for ends in pairwise(edges)]
        self._rows = [queries.part(group.start, group.stop).residues for group in self.groups]
        self._starts = [0]
        for rows in self._rows:
            self._starts.append(self._starts[-1] + rows * len(subjects.codes))
        self.size = self._starts[-1]

    def boundary(self, position: int) -> int:
        if position >= self.size:
            return self.size
        group = bisect_right(self._starts, position) - 1
        subject = self._sharing.next_cut(self._subject_at(group, position))
        return self._starts[group] + self._rows[group] * int(self._offsets[subject])

    def blocks(self, span: Span) -> Iterator[tuple[range, range]]:
        """Yields the queries and the subjects of a span, for each group that it touches."""
        for group in range(bisect_right(self._starts, span.start) - 1, len(self.groups)):
            start = max(span.start, self._starts[group])
            stop = min(span.stop, self._starts[group + 1])
            if start >= stop:
                return
            subjects = range(self._subject_at(group, start), self._subject_at(group, stop))
            yield self.groups[group], subjects

    def _subject_at(self, group: int, position: int) -> int:
        offset = -((self._starts[group] - position) // self._rows[group])  # rounded up
        subject = int(self._offsets.searchsorted(offset))
        # If the offsets around it are sound, then damage elsewhere has not misled the search.
        self._database.verify_offsets(subject - _CHECKED_SUBJECTS, subject + _CHECKED_SUBJECTS)
        return subject
