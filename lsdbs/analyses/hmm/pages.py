"""Cuts lists of hits into the pages of a results file, and reads the lists back from its tables."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from typing import Any, get_type_hints

import numpy as np

from lsdbs.analyses.hmm.columns import COLUMNS, FIELDS, GETTERS, Found
from lsdbs.analyses.hmm.hits import Domain, Hit, HitList, Label, Summary
from lsdbs.analyses.hmm.options import Options
from lsdbs.formats.fasta import clean_header
from lsdbs.kernels.text import Texts
from lsdbs.results.provenance import Kind
from lsdbs.results.table import Column, Store, Values, chunks

_PAGE_HITS = 1000
_LINE_END = "\x1e"  # stands for that of a model's text, since a text in a table is one line


def _columns_of(record: type, *skipped: str) -> dict[str, Column]:
    return {
        name: Column(kind) for name, kind in get_type_hints(record).items() if name not in skipped
    }


_LABEL = _columns_of(Label)
_SUMMARY, _HIT = _columns_of(Summary, "query"), _columns_of(Hit, "target", "domains")
_DOMAIN = {FIELDS[name]: column for name, column in _columns_of(Domain).items()}

KIND = Kind(
    "lsdbs domain hits",
    1,
    Options,
    facts=("options", "database"),
    tables={
        "queries": _LABEL | _SUMMARY,
        "targets": _LABEL | _HIT | {"domains": Column(int)},
        "domains": _DOMAIN | COLUMNS,
    },
)


@dataclass(frozen=True, eq=False)
class DomainPage:
    """Holds some consecutive hits of one query. `page[name]` is any column of their domains."""

    summary: Summary
    hits: list[Hit]
    opens: bool  # whether it is the query's first
    _known: dict[str, Values] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, name: str) -> Any:
        if name not in self._known:
            column = KIND.tables["domains"][name]
            if name in GETTERS or not column.derive:
                self._known[name] = column.typed(list(map(GETTERS[name], self.rows)))
            else:
                self._known[name] = column.derive(self)
        return self._known[name]

    @cached_property
    def rows(self) -> list[Found]:
        return [
            Found(self.summary, hit, number, domain)
            for hit in self.hits
            for number, domain in enumerate(hit.domains, 1)
        ]

    @cached_property
    def queries(self) -> Mapping[str, Values]:
        """With `owners`, this lets the columns of a search be derived here too."""
        query = self.summary.query
        return {"title": Texts.of([clean_header(query.title)]), "length": np.array([query.length])}

    @property
    def owners(self) -> Any:
        return np.zeros(len(self), np.int64)

    def values(self, table: str, column: str) -> Any:
        if table == "domains":
            return self[column]
        if table == "queries":
            value = getattr(self.summary.query if column in _LABEL else self.summary, column)
            return [
                value.replace("\n", _LINE_END) if column == "model_text" else value
            ] * self.opens
        if column == "domains":
            return [len(hit.domains) for hit in self.hits]
        return [getattr(hit.target if column in _LABEL else hit, column) for hit in self.hits]


def pages_of(hit_list: HitList) -> Iterator[DomainPage]:
    hits = hit_list.hits()
    for first in range(0, max(hit_list.summary.listed, 1), _PAGE_HITS):
        yield DomainPage(hit_list.summary, list(islice(hits, _PAGE_HITS)), not first)


def read_hit_lists(store: Store) -> Iterator[HitList]:
    counts = store.read("targets", names=["domains"])["domains"]
    starts, first = np.append(0, np.cumsum(counts)), 0
    for part in chunks(store.count("queries"), _PAGE_HITS):
        for row in _rows(store, "queries", part, [*_LABEL, *_SUMMARY]):
            summary = Summary(Label(*row[: len(_LABEL)]), *row[len(_LABEL) :])
            summary = summary._replace(model_text=summary.model_text.replace(_LINE_END, "\n"))
            own = range(first, first := first + summary.listed)
            yield HitList(summary, partial(_read_hits, store, own, starts))


def _read_hits(store: Store, targets: range, starts: Any) -> Iterator[Hit]:
    for first in targets[::_PAGE_HITS]:
        stop = min(first + _PAGE_HITS, targets.stop)
        own = slice(int(starts[first]), int(starts[stop]))
        domains = map(Domain._make, _rows(store, "domains", own, [*_DOMAIN]))
        for *row, count in _rows(store, "targets", slice(first, stop), [*_LABEL, *_HIT, "domains"]):
            yield Hit(Label(*row[: len(_LABEL)]), list(islice(domains, count)), *row[len(_LABEL) :])


def _rows(store: Store, table: str, rows: slice, names: list[str]) -> Iterator[tuple[Any, ...]]:
    columns = store.read(table, rows, names)
    return zip(*(columns[name].tolist() for name in names), strict=True)
