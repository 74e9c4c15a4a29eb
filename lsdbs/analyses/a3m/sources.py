"""Defines what a method of searching takes and gives. `pssms` and `jackhmmer` are the two."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from lsdbs.analyses.a3m.blocks import Purpose, RowMaker
from lsdbs.analyses.a3m.options import Options
from lsdbs.analyses.search.subjects import OpenDatabase
from lsdbs.database.reader import Database
from lsdbs.formats.files import PathLike
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress

BATCH_CHAINS = 32
_MOST_CELLS = 1 << 25  # of a chain's rows before they are thinned; a thread holds them twice


class Source(NamedTuple):
    """Holds an open database, with what it is searched for."""

    given: PathLike | OpenDatabase
    database: Database
    purposes: list[Purpose]
    select: Callable[[], None]  # makes it the input of the master's jobs


class Found(NamedTuple):
    """Holds a chain's hits in one database."""

    chain: bytes
    profile: object  # what the other databases are to be searched with
    seconds: float  # roughly what its rows will take
    parcel: Callable[[], RowMaker]  # is called when a rank is ready for it


# Takes chains and, unless it is to iterate, their profiles. It yields a batch at a time.
Method = Callable[
    [Master, Source, Options, Sequence[bytes], Iterable[Any] | None, Progress],
    Iterator[list[Found]],
]


def most_rows(chain: bytes) -> int:
    return _MOST_CELLS // len(chain)
