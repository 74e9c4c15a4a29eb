"""The rows of a table of results, as objects with an attribute for each column."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Generic, TypeVar

from lsdbs.errors import UsageError


class Row:
    """One row. Its attributes are its table's columns, in capitals or in lower case."""

    __slots__ = ("_index", "_rows")

    _TABLE: ClassVar[str]
    _COLUMNS: ClassVar[Sequence[str]]
    _SHOWN: ClassVar[Sequence[str]]  # the columns that `repr` and a notebook show

    def __init__(self, rows: "PageRows[Any]", index: int) -> None:
        self._rows, self._index = rows, index

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._rows[name][self._index]

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._values() == other._values()

    def __hash__(self) -> int:
        return hash(self._values())

    def __dir__(self) -> list[str]:
        return [*self._COLUMNS, *super().__dir__()]

    def __repr__(self) -> str:
        cells = " ".join(f"{name}={getattr(self, name)!r}" for name in self._SHOWN)
        return f"<{type(self).__name__} {cells}>"

    def _values(self) -> str:
        """Returns all its values as text, in which NaN equals itself."""
        return repr([getattr(self, name) for name in self._COLUMNS])

    @classmethod
    def _column_name(cls, wanted: str, error: type[Exception] = UsageError) -> str:
        for name in cls._COLUMNS:
            if name.lower() == str(wanted).lower():
                return name
        raise error(f"there is no column {wanted!r}, but {' '.join(cls._COLUMNS)}")


OwnRow = TypeVar("OwnRow", bound=Row)


class PageRows(Generic[OwnRow]):
    """The rows of one page. A column is turned into Python's objects when it is first used."""

    def __init__(self, row: type[OwnRow], page: Any) -> None:
        self._row, self.page = row, page
        self._columns: dict[str, list[Any]] = {}

    def __getitem__(self, name: str) -> list[Any]:
        if name not in self._columns:
            column = self._row._column_name(name, AttributeError)
            self._columns[name] = self.page.values(self._row._TABLE, column).tolist()
        return self._columns[name]

    def __iter__(self) -> Iterator[OwnRow]:
        return (self._row(self, index) for index in range(len(self.page)))
