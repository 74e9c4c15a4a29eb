"""What the results of all analyses can do, as the API gives them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress, islice
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from lsdbs.errors import UsageError
from lsdbs.formats.extensions import choose_format
from lsdbs.formats.files import STANDARD, PathLike
from lsdbs.formats.outputs import claim, refuse_overwriting
from lsdbs.master.launch import is_leader
from lsdbs.master.records import Run
from lsdbs.options import naming_keywords
from lsdbs.results import notebook
from lsdbs.results.provenance import Kind, Provenance
from lsdbs.results.rows import PageRows, Row
from lsdbs.results.seal import Sealed
from lsdbs.results.table import MemoryStore, Page, Store, concatenate, plain
from lsdbs.results.writers import MemoryWriter, TextFormat, Writer, open_writer

if TYPE_CHECKING:
    import pandas

    from lsdbs.results.hdf5 import Hdf5Store

OwnRow = TypeVar("OwnRow", bound=Row)
Part = TypeVar("Part")
Source = MemoryStore | Sealed | None


class Results(ABC):
    """The result of a run. `str` sums the run up."""

    _KIND: ClassVar[Kind]
    _provenance: Provenance[Any]
    _run: Run

    @classmethod
    @abstractmethod
    def _from_file(cls, store: "Hdf5Store", file: Sealed) -> Self: ...

    @abstractmethod
    def _describe(self) -> dict[str, Any]:
        """Returns what `info` says of these results, beside their kind, version and run."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self}>"


def read_file(path: PathLike, *classes: type[Results]) -> Any:
    """Opens a results file as the one of these classes that it holds."""
    from lsdbs.results.hdf5 import open_results  # h5py is slow to import

    by_kind = {each._KIND: each for each in classes}
    with open_results(path, *by_kind) as store:
        return by_kind[store.kind]._from_file(store, Sealed.of(path))


def source_of(writer: Writer, output: PathLike | None, text: TextFormat | None) -> Source:
    """Returns where the rows are, once their writer is closed. Text does not keep them."""
    if isinstance(writer, MemoryWriter):
        return writer.store
    return Sealed.of(output) if output is not None and text is None else None


class TableResults(Results, Generic[OwnRow]):
    """Results that are a table. `len` counts the rows, and iterating gives each as an object."""

    _ROW: type[OwnRow]
    _last_page: tuple[range, Any] = range(0), None  # that a row was taken from by its number
    _FORMATS: ClassVar[Mapping[str, TextFormat]]  # the first is the default

    def __init__(self, provenance: Provenance[Any], totals: Any, run: Run, source: Source) -> None:
        self._provenance, self._totals, self._run, self._source = provenance, totals, run, source

    @abstractmethod
    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[OwnRow]:
        return chain.from_iterable(PageRows(self._ROW, page) for page in self._pages())

    @overload
    def __getitem__(self, column: str) -> NDArray[Any] | list[str]: ...
    @overload
    def __getitem__(self, column: int) -> OwnRow: ...
    @overload
    def __getitem__(self, column: slice | NDArray[np.bool_]) -> list[OwnRow]: ...
    def __getitem__(self, column: Any) -> Any:
        """Returns a column by its name, as an array or a list of strings, or else rows.

        Those are chosen by a number, a slice, or a mask that has a truth value for each.
        """
        if isinstance(column, str):
            (values,) = self._columns([self._ROW._column_name(column)]).values()
            return values
        if isinstance(column, slice):
            return [self[place] for place in range(len(self))[column]]
        if np.ndim(column):
            if np.asarray(column).dtype != bool or len(column) != len(self):
                raise IndexError(f"a mask needs True or False for each of {len(self):,} rows")
            return list(compress(self, column))
        if not -len(self) <= column < len(self):
            raise IndexError(f"there is no row {column} among {len(self):,}")
        place = column % len(self)
        if place not in self._last_page[0]:
            start = 0
            for page in self._pages():
                if place < (start := start + len(page)):
                    self._last_page = range(start - len(page), start), PageRows(self._ROW, page)
                    break
        places, rows = self._last_page
        return self._ROW(rows, place - places.start)

    def to_dataframe(self, columns: Sequence[str] | None = None) -> "pandas.DataFrame":
        """Returns the named columns, or all, as a data frame. It needs pandas."""
        import pandas

        names = columns.split() if isinstance(columns, str) else columns
        found = self._columns(self._ROW._COLUMNS if names is None else self._names([*names]))
        # Text is kept as objects, since Arrow's strings refuse bytes that are not UTF-8.
        return pandas.DataFrame(
            {
                name: pandas.Series(values, dtype=object if isinstance(values, list) else None)
                for name, values in found.items()
            }
        )

    @naming_keywords()
    def write(self, output: PathLike = STANDARD, outfmt: str | int | None = None) -> None:
        """Writes what the command would have. Of several ranks, only the first does."""
        self._save(output, self._choose_format(output, outfmt))

    def _save(self, output: PathLike, text: TextFormat | None) -> None:
        pages = self._pages()
        refuse_overwriting(output, self._files())
        if is_leader():
            with claim(text.anchor(output) if text else output):
                self._write(pages, output, text)

    def _move_to(self, output: PathLike | None, outfmt: str | int | None) -> None:
        """Puts the rows where a run with this output would have left them."""
        if output is None:
            self._source = self._write(self._pages(), None, None)
        else:
            self._save(output, text := self._choose_format(output, outfmt))
            self._source = None if text else Sealed.of(output)

    def _write(
        self, pages: Iterable[Page], output: PathLike | None, text: TextFormat | None
    ) -> Source:
        with open_writer(output, text, self._KIND, self._provenance) as writer:
            for page in pages:
                writer.write(page)
            self._end(writer)
        return writer.store if isinstance(writer, MemoryWriter) else None

    @classmethod
    def _text_format(cls, output: PathLike | None, outfmt: str | int | None) -> TextFormat | None:
        """Returns the format of text that is asked for, or None for HDF5 or no output."""
        if output is None:
            return None
        formats = {name: text.extensions for name, text in cls._FORMATS.items()}
        return cls._FORMATS.get(choose_format(output, outfmt, formats | {"hdf5": ()}))

    def _choose_format(self, output: PathLike, outfmt: str | int | None) -> TextFormat | None:
        return self._text_format(output, outfmt)

    @abstractmethod
    def _read_pages(self, store: Store) -> Iterator[Page]: ...

    def _repr_html_(self) -> str | None:
        """Returns the table that a notebook shows, unless the rows went to a text output."""
        if self._source is None:
            return None
        names, first = self._ROW._SHOWN, islice(self, notebook.MOST_ROWS)
        rows = ([getattr(row, name) for name in names] for row in first)
        return notebook.table(f"{self}{notebook.rows_shown(len(self))}", names, rows)

    def _files(self) -> list[PathLike]:
        """Returns the files that these results are read from."""
        return [self._source.path] if isinstance(self._source, Sealed) else []

    def _end(self, writer: Writer) -> None:
        writer.end(self._run)

    def _names(self, columns: Sequence[str]) -> Sequence[str]:
        return list(map(self._ROW._column_name, columns))

    def _columns(self, names: Sequence[str]) -> dict[str, NDArray[Any] | list[str]]:
        columns = self._KIND.tables[table := self._ROW._TABLE]
        pages = [[page.values(table, name) for name in names] for page in self._pages()]
        return {
            name: plain(concatenate(columns[name].dtype, [page[k] for page in pages])).copy()
            for k, name in enumerate(names)
        }

    def _pages(self) -> Iterable[Any]:
        return self._read(self._read_pages)

    def _read(self, read: Callable[[Store], Iterator[Part]]) -> Iterator[Part]:
        """Raises at once if the rows are not at hand, and reads them as they are asked for."""
        if self._source is None:
            raise UsageError("these results went to their output; give none, or HDF5")
        if isinstance(self._source, MemoryStore):
            return read(self._source)
        return self._read_in(self._source.unchanged(), read)

    def _read_in(self, path: PathLike, read: Callable[[Store], Iterator[Part]]) -> Iterator[Part]:
        from lsdbs.results.hdf5 import open_results  # h5py is slow to import

        with open_results(path, self._KIND) as store:
            yield from read(store)
