"""From `-o` and `--outfmt` to an output."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TextIO

from lsdbs.analyses.search.output.a3m import A3m
from lsdbs.analyses.search.output.columns import choose_columns
from lsdbs.analyses.search.output.page import Json, Page
from lsdbs.analyses.search.output.pairwise import Pairwise
from lsdbs.analyses.search.output.tabular import BareTable, CommentedTable, HeadedTable
from lsdbs.analyses.search.report import Output
from lsdbs.errors import UsageError
from lsdbs.formats.choice import choose_format
from lsdbs.formats.files import PathLike
from lsdbs.formats.folders import anchor, file_for_each
from lsdbs.formats.outputs import write_text

_TABLES = {"6": BareTable, "7": CommentedTable, "table": HeadedTable}
_DOCUMENTS: dict[str, Callable[[TextIO], Output]] = {"0": Pairwise, "html": Page, "json": Json}
_FORMATS = ("6", "7", "0", "table", "a3m", "html", "json", "hdf5")


@dataclass(frozen=True)
class Destination:
    path: PathLike
    format: str
    columns: list[str]

    @property
    def outfmt(self) -> str:
        named = self.format in _TABLES and self.columns != choose_columns([])
        return f"'{self.format} {' '.join(self.columns)}'" if named else self.format

    @property
    def anchor(self) -> PathLike:
        return anchor(self.path, ".a3m") if self.format == "a3m" else self.path

    @contextmanager
    def open(self, queries: int, inputs: Sequence[PathLike]) -> Iterator[Output]:
        if self.format == "hdf5":
            from lsdbs.analyses.search.output import stored  # h5py is slow to import

            with stored.create(self.path) as edit:
                yield stored.Stored(edit)
        elif self.format == "a3m":
            with file_for_each(self.path, queries, ".a3m", inputs) as start:
                yield A3m(start)
        else:
            with write_text(self.path) as text:
                table = _TABLES.get(self.format)
                yield table(text, self.columns) if table else _DOCUMENTS[self.format](text)


def choose_destination(path: PathLike, outfmt: str | int | None, mode: str) -> Destination:
    name, *columns = str(outfmt).lower().replace(",", " ").split() or [""]
    name = choose_format(path, None if outfmt is None else name, _FORMATS)
    if columns and name not in _TABLES:
        raise UsageError(f"--outfmt {name} takes no columns")
    usual = [] if mode == "local" else ["std", "global_score"]
    return Destination(path, name, choose_columns(columns or usual))
