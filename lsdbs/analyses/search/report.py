"""What a search hands to its output."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple, dataclass
from enum import IntEnum
from itertools import chain, repeat
from operator import add
from typing import Any, NamedTuple, Protocol, TypeVar

from numpy.typing import NDArray

from lsdbs.analyses.search.options import Options
from lsdbs.master.records import Run

Values = NDArray[Any] | list[str]
Value = TypeVar("Value")

_REPORT_BYTES = 32 << 20
_HIT_BYTES = 1500  # while it is formatted, beside its aligned rows


class Detail(IntEnum):
    """How much has to be known of a hit."""

    SCORE = 0
    ALIGNMENT = 1  # where it lies, and its counts
    ROWS = 2


@dataclass(frozen=True)
class Origin:
    """What made a result."""

    version: str
    options: Options
    database: str  # its name, without the folders above it
    database_sequences: int  # that were searched
    database_residues: int
    database_checksum: str
    filters: str  # as options on a command line


class Listing(NamedTuple):
    """A query in a report. A long list of hits goes on in the next."""

    number: int  # of the query, from 0
    title: str
    sequence: str
    rounds: int
    hits: int
    cut_short: bool  # whether --top left hits out
    places: range = range(0)  # of the hits that this report has

    @property
    def length(self) -> int:
        return len(self.sequence)

    @property
    def opens(self) -> bool:
        return self.places.start == 0

    @property
    def closes(self) -> bool:
        return self.places.stop == self.hits


@dataclass(frozen=True)
class Report:
    """Some consecutive hits, and their queries."""

    queries: list[Listing]
    hits: dict[str, Values]  # the columns that the others are derived from

    def for_each_hit(self, value: Callable[[Listing], Value]) -> list[Value]:
        return list(chain.from_iterable(repeat(value(q), len(q.places)) for q in self.queries))


@dataclass(frozen=True)
class Totals:
    queries: int = 0
    rounds: int = 0
    rows: int = 0  # the queries' residues, once for each of their rounds
    hits: int = 0
    cut_short: int = 0  # queries that had more hits than --top

    def plus(self, queries: Iterable[Listing]) -> "Totals":
        sums = astuple(self)
        for query in queries:
            own = 1, query.rounds, query.rounds * query.length, query.hits, query.cut_short
            sums = tuple(map(add, sums, own))
        return Totals(*sums)


class Output(Protocol):
    @property
    def detail(self) -> Detail: ...

    def begin(self, origin: Origin) -> None: ...

    def write(self, report: Report) -> None: ...

    def end(self, run: Run) -> None: ...


def paginate(queries: Iterable[Listing], detail: Detail) -> Iterator[list[Listing]]:
    """Deals the queries' hits out to reports, which each take a bounded amount of memory."""
    page: list[Listing] = []
    room = _REPORT_BYTES
    for query in queries:
        each = _HIT_BYTES + (8 * query.length if detail == Detail.ROWS else 0)
        stop = 0
        while True:
            start, stop = stop, min(query.hits, stop + max(room // each, 1))
            page.append(query._replace(places=range(start, stop)))
            room -= _HIT_BYTES + each * (stop - start)
            if room < each:
                yield page
                page, room = [], _REPORT_BYTES
            if stop == query.hits:
                break
    if page:
        yield page
