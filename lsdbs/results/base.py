"""What results have in common that are a table, and come in parts."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from lsdbs.errors import UsageError
from lsdbs.formats.files import STANDARD, PathLike
from lsdbs.formats.outputs import refuse_overwriting
from lsdbs.master.launch import is_leader
from lsdbs.results.frames import data_frame
from lsdbs.results.seal import Sealed

if TYPE_CHECKING:
    import pandas

Part = TypeVar("Part")
Chosen = TypeVar("Chosen")  # what an output and its format come to
Values = NDArray[Any] | list[str]


class Kept(list[Part]):
    """The output of a run that names none."""

    def write(self, part: Part, /) -> None:
        self.append(part)

    def end(self, *summary: object) -> None:
        pass


class TableResults(ABC, Generic[Part, Chosen]):
    """`len` counts the rows, and `str` sums the run up."""

    _COLUMNS: ClassVar[Sequence[str]]
    _source: list[Part] | Sealed | None

    __iter__ = None  # or Python would try r[0], r[1]...

    def __getitem__(self, column: str) -> Values:
        """One of the columns: an array of numbers, or a list of strings."""
        (values,) = self._columns([self._name(column)]).values()
        return values

    def to_dataframe(self, columns: Sequence[str] | None = None) -> "pandas.DataFrame":
        """With the columns that are named, or all. It needs pandas."""
        names = columns.split() if isinstance(columns, str) else columns
        return data_frame(self._columns(self._COLUMNS if names is None else self._names([*names])))

    def write(self, output: PathLike = STANDARD, outfmt: str | int | None = None) -> None:
        """Writes what the command would have. Of several ranks, only the first does."""
        chosen, parts = self._choose(output, outfmt), self._parts()
        refuse_overwriting(output, [self._source.path] if isinstance(self._source, Sealed) else [])
        if is_leader():
            self._write(output, chosen, parts)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self}>"

    def _name(self, column: str) -> str:
        for name in self._COLUMNS:
            if name.lower() == str(column).lower():
                return name
        raise UsageError(f"there is no column {column!r}, but {' '.join(self._COLUMNS)}")

    def _names(self, columns: Sequence[str]) -> Sequence[str]:
        return list(map(self._name, columns))

    def _columns(self, names: Sequence[str]) -> dict[str, Values]:
        parts = chain(self._empty(), self._parts())
        values = [[self._values(part, name) for name in names] for part in parts]
        return {
            name: list(chain(*column)) if isinstance(column[0], list) else np.concatenate(column)
            for name, column in zip(names, zip(*values, strict=True), strict=True)
        }

    def _parts(self) -> Iterable[Part]:
        if self._source is None:
            raise UsageError("these results went to their output; give none, or HDF5")
        if isinstance(self._source, Sealed):
            return self._read(self._source.unchanged())
        return self._source

    @abstractmethod
    def _empty(self) -> list[Part]:
        """A part without rows, to give the columns their types, if there may be no other."""

    @abstractmethod
    def _values(self, part: Part, column: str) -> Values: ...

    @abstractmethod
    def _read(self, path: Path) -> Iterator[Part]: ...

    @abstractmethod
    def _choose(self, output: PathLike, outfmt: str | int | None) -> Chosen: ...

    @abstractmethod
    def _write(self, output: PathLike, chosen: Chosen, parts: Iterable[Part]) -> None: ...
