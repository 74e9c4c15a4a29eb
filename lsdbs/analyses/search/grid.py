"""Lays the pairs of queries and subjects out on a job's line."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Self

import numpy as np

from lsdbs.analyses.search.sharing import Sharing
from lsdbs.database.reader import Database
from lsdbs.database.sequences import Sequences
from lsdbs.worker.job import Span

_CHECKED_SUBJECTS = 64  # on either side of one that is looked up
_ENOUGH_SUBJECTS = 1 << 14  # a database with fewer has its queries split too...
_LEAST_GROUP = 2048  # ...into groups of at least this many residues

# The pairs within a group of a triangle are scored twice, which is one in this many of all...
_TRIANGLE_GROUPS = 256
_LARGEST_GROUP = 1 << 18  # ...or fewer, where a group would have more residues than this


class Grid:
    """Orders the work as a pass over the database per group of queries. A unit is a DP cell."""

    def __init__(
        self,
        queries: Sequences,
        edges: list[int],
        firsts: list[int],
        database: Database,
        sharing: Sharing,
    ) -> None:
        """The groups lie between `edges`, and each one's pass starts at its subject in `firsts`."""
        self._database, self._sharing, self._offsets = database, sharing, database.subjects.offsets
        self.groups = [range(*ends) for ends in pairwise(edges)]
        self._rows = [queries.part(group.start, group.stop).residues for group in self.groups]
        self._skipped = [int(self._offsets[first]) if first else 0 for first in firsts]
        columns = (len(database.subjects.codes) - skipped for skipped in self._skipped)
        self._starts = [0, *accumulate(map(int.__mul__, self._rows, columns))]
        self.size = self._starts[-1]

    @classmethod
    def rectangle(cls, queries: Sequences, database: Database, sharing: Sharing) -> Self:
        """Has every query meet every subject."""
        count = min(_ENOUGH_SUBJECTS // len(database.subjects), queries.residues // _LEAST_GROUP)
        edges = sorted(set(_even_edges(queries, count)))
        return cls(queries, edges, [0] * (len(edges) - 1), database, sharing)

    @classmethod
    def triangle(cls, database: Database, sharing: Sharing) -> Self:
        """Has each group of the database's own sequences meet itself and all that follow it."""
        residues = database.subjects.residues
        count = max(min(_TRIANGLE_GROUPS, residues // _LEAST_GROUP), residues // _LARGEST_GROUP)
        edges = sorted(set(map(sharing.next_cut, _even_edges(database.subjects, count))))
        return cls(database.subjects, edges, edges[:-1], database, sharing)

    def boundary(self, position: int) -> int:
        if position >= self.size:
            return self.size
        group = bisect_right(self._starts, position) - 1
        subject = self._sharing.next_cut(self._subject_at(group, position))
        columns = int(self._offsets[subject]) - self._skipped[group]
        return self._starts[group] + self._rows[group] * columns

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
        columns = -((self._starts[group] - position) // self._rows[group])  # rounded up
        subject = int(self._offsets.searchsorted(self._skipped[group] + columns))
        # If the offsets around it are sound, then damage elsewhere has not misled the search.
        self._database.verify_offsets(subject - _CHECKED_SUBJECTS, subject + _CHECKED_SUBJECTS)
        return subject


def _even_edges(sequences: Sequences, count: int) -> list[int]:
    """Returns where to cut sequences into so many groups, of about as many residues each."""
    marks = np.linspace(sequences.offsets[0], sequences.offsets[-1], max(count, 1) + 1)
    return list(map(int, np.searchsorted(sequences.offsets, marks)))
