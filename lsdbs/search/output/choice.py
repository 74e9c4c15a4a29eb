"""From `-o` and `--outfmt` to an output."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from lsdbs.errors import UsageError
from lsdbs.formats.choice import choose_format
from lsdbs.formats.files import PathLike
from lsdbs.formats.outputs import write_text
from lsdbs.search.output.columns import choose_columns
from lsdbs.search.output.pairwise import Pairwise
from lsdbs.search.output.tabular import BareTable, CommentedTable, HeadedTable
from lsdbs.search.report import Output

_TABLES = {"6": BareTable, "7": CommentedTable, "table": HeadedTable}
_FORMATS = ("6", "7", "0", "table", "hdf5")


@dataclass(frozen=True)
class Destination:
    path: PathLike
    format: str
    columns: list[str]

    @property
    def outfmt(self) -> str:
        named = self.format in _TABLES and self.columns != choose_columns([])
        return f"'{self.format} {' '.join(self.columns)}'" if named else self.format

    @contextmanager
    def open(self) -> Iterator[Output]:
        if self.format == "hdf5":
            from lsdbs.search.output import stored  # h5py is slow to import

            with stored.create(self.path) as edit:
                yield stored.Stored(edit)
        else:
            with write_text(self.path) as text:
                table = _TABLES.get(self.format)
                yield table(text, self.columns) if table else Pairwise(text)


def choose_destination(path: PathLike, outfmt: str | int | None) -> Destination:
    if outfmt is None:
        return Destination(path, choose_format(path, None, _FORMATS), choose_columns([]))
    name, *columns = str(outfmt).lower().replace(",", " ").split() or [""]
    if columns and name in ("0", "hdf5"):
        raise UsageError(f"--outfmt {name} takes no columns")
    return Destination(path, choose_format(path, name, _FORMATS), choose_columns(columns))
