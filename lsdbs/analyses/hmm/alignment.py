"""Stacks a query's included domains into a multiple alignment, as HMMER does.

The rows are made a page at a time, since a deep alignment is mostly gaps.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

from lsdbs.analyses.hmm.hits import Domain, HitList, Label
from lsdbs.formats.files import to_bytes

Letters = NDArray[np.uint8]
Integers = NDArray[np.int64]

_DOT, _DASH, _STAR = b".-*"
_PAGE_CELLS = 1 << 21
_TENTHS = np.frombuffer(b"0123456789*", np.uint8)
_PROBABILITIES = np.zeros(256)  # that a PP line's characters stand for
_PROBABILITIES[_TENTHS] = np.array([0.01, *np.arange(1, 11) / 10], np.float32)
_IN_CAPITALS = np.frombuffer(bytes(range(256)).upper().replace(b".", b"-"), np.uint8)


class Row(NamedTuple):
    label: Label
    domain: Domain


class Page(NamedTuple):
    labels: list[Label]
    letters: Letters  # [row, column]
    posteriors: Letters | None  # likewise; the query has none


class _Cells(NamedTuple):
    """Holds the columns of some rows' own alignments, end to end."""

    rows: Integers
    nodes: Integers  # from 0; an insertion has the one before it
    is_match: NDArray[np.bool_]
    letters: Letters
    posteriors: Letters
    run_starts: Integers  # of each insertion, among these cells
    run_lengths: Integers


class Alignment:
    """jackhmmer's has the query on top, and only capitals and dashes."""

    def __init__(self, hit_list: HitList, has_query: bool) -> None:
        self._hit_list, self._has_query, self.summary = hit_list, has_query, hit_list.summary
        nodes = self.summary.query.length
        inserted, sums, counts = np.zeros(nodes, np.int64), np.zeros(nodes), np.zeros(nodes)
        labels, hashes, self.name_width = [self.summary.query] * has_query, [], 0
        for page in self._pages_of_rows(nodes):
            cells = _cells(page)
            np.maximum.at(inserted, cells.nodes[cells.run_starts], cells.run_lengths)
            is_aligned = cells.is_match & (cells.letters != _DASH)
            own = cells.nodes[is_aligned]
            sums += np.bincount(own, _PROBABILITIES[cells.posteriors[is_aligned]], nodes)
            counts += np.bincount(own, minlength=nodes)
            hashes.append(self._note_names([row.label for row in page]))
        names = np.concatenate([self._note_names(labels), *hashes])
        self.has_repeated_names = len(np.unique(names)) < len(names)
        self.rows, self.has_domains = len(names), bool(hashes)

        self._columns = np.arange(nodes) + inserted.cumsum() - inserted  # of each node
        self.width = int(self._columns[-1]) + 1
        self.reference = self._line(ord("x"))
        means = (sums / counts.clip(1)).astype(np.float32).astype(np.float64)
        tenths = _TENTHS[((means + 0.05) * 10).astype(int).clip(max=10)]
        self.mean_posteriors = self._line(np.where(counts, tenths, _DOT))

    def labels(self) -> Iterator[Label]:
        yield from [self.summary.query] * self._has_query
        yield from (row.label for row in self._rows())

    def pages(self) -> Iterator[Page]:
        if self._has_query:
            letters = self._line(np.frombuffer(self.summary.letters.encode(), np.uint8))
            yield Page([self.summary.query], _IN_CAPITALS[letters][None], None)
        for rows in self._pages_of_rows(self.width):
            cells = _cells(rows)
            places = cells.rows * self.width + self._place(cells)
            letters = np.tile(self._line(_DASH), len(rows))
            posteriors = np.full(len(letters), _DOT, np.uint8)
            letters[places], posteriors[places] = cells.letters, cells.posteriors
            letters = _IN_CAPITALS[letters] if self._has_query else letters
            shape = len(rows), self.width
            yield Page([r.label for r in rows], letters.reshape(shape), posteriors.reshape(shape))

    def _place(self, cells: _Cells) -> Integers:
        """Returns each cell's column. Half an insertion goes left, and the rest goes right."""
        columns, lengths = self._columns[cells.nodes], cells.run_lengths
        inserted = np.flatnonzero(~cells.is_match)
        steps = inserted - cells.run_starts.repeat(lengths)
        runs = np.arange(len(lengths)).repeat(lengths)
        halves = np.bincount(runs[cells.letters[inserted] != _STAR], minlength=len(lengths)) // 2
        right = self._columns[cells.nodes[inserted] + 1] - lengths[runs]
        columns[inserted] = np.where(steps < halves[runs], columns[inserted] + 1, right) + steps
        return np.asarray(columns)

    def _line(self, at_nodes: int | NDArray[np.integer]) -> Letters:
        line = np.full(self.width, _DOT, np.uint8)
        line[self._columns] = at_nodes
        return line

    def _note_names(self, labels: Sequence[Label]) -> NDArray[np.uint64]:
        """Returns their hashes."""
        names = [to_bytes(label.name) for label in labels]
        self.name_width = max([self.name_width, *map(len, names)])
        return np.array(list(map(xxhash.xxh3_64_intdigest, names)), np.uint64)

    def _rows(self) -> Iterator[Row]:
        return included_rows(self._hit_list)

    def _pages_of_rows(self, width: int) -> Iterator[list[Row]]:
        rows, count = self._rows(), 1 + _PAGE_CELLS // max(width, 8 * self.summary.query.length)
        while page := list(islice(rows, count)):
            yield page


def included_rows(hit_list: HitList) -> Iterator[Row]:
    """Yields each included domain under the name that HMMER gives it."""
    for hit in hit_list.hits():
        name, accession, description, length = hit.target
        description = f"[subseq from] {description or name}"
        for domain in hit.domains:
            if domain.is_included:
                own = f"{name}/{domain.sequence_from}-{domain.sequence_to}"
                yield Row(Label(own, accession, description, length), domain)


def _cells(rows: Sequence[Row]) -> _Cells:
    domains = [row.domain for row in rows]
    model, letters, posteriors = (
        np.frombuffer("".join(getattr(domain, name) for domain in domains).encode("latin-1"), "u1")
        for name in ("model_row", "sequence_row", "posterior_row")
    )
    lengths, is_match = np.array([len(domain.model_row) for domain in domains]), model != _DOT
    matched = is_match.cumsum()
    shifts = [domain.model_from - 1 for domain in domains] - matched[lengths.cumsum() - lengths]
    starts, stops = np.flatnonzero(np.diff(is_match)).reshape(-1, 2).T + 1  # rows end in matches
    owners, nodes = np.arange(len(rows)).repeat(lengths), matched + shifts.repeat(lengths)
    return _Cells(owners, nodes, is_match, letters, posteriors, starts, stops - starts)
