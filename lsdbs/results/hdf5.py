"""The one reader and writer of results files: a group for each table, an array for each column.

h5py is slow to import, so this module is imported only where a file is read or written.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from functools import lru_cache
from typing import Any

import h5py
import numpy as np
from h5py import h5a, h5d, h5g, h5o, h5p, h5s, h5t

from lsdbs.errors import LsdbsError
from lsdbs.formats.alphabet import CODES, END, LETTERS
from lsdbs.formats.files import PathLike, to_bytes
from lsdbs.kernels.text import Texts
from lsdbs.master.records import Run
from lsdbs.options import Options
from lsdbs.results import files
from lsdbs.results.provenance import Kind, Provenance, describe_scoring
from lsdbs.results.run import RUN_TABLES, read_run, tabulate_run
from lsdbs.results.table import Arrays, Columns, MemoryStore, Packing, Values, held
from lsdbs.results.writers import Writer
from lsdbs.scoring.matrix import Matrix
from lsdbs.scoring.scheme import Scoring
from lsdbs.scoring.statistics import Statistics

_TEXT = h5py.string_dtype()
_CHUNK_ROWS = 2048
_FILTERS = {"compression": "gzip", "compression_opts": 1, "fletcher32": True}
_BUFFERED_BYTES = 8 << 20  # each append to a dataset has a large fixed cost

# Files are written through h5py's low-level API, which takes a third of the time for a small one.
_COMPACT = h5p.create(h5p.DATASET_CREATE)  # a chunk's rows fit in its 64 KB
_COMPACT.set_layout(h5d.COMPACT)
_COMPACT.set_obj_track_times(False)
_ORDERED = h5p.create(h5p.GROUP_CREATE)
_ORDERED.set_link_creation_order(h5p.CRT_ORDER_TRACKED)
_ORDERED.set_attr_creation_order(h5p.CRT_ORDER_TRACKED)
_ORDERED.set_attr_phase_change(64, 64)  # so many attributes need no heap and no index
_ORDERED.set_obj_track_times(False)


@contextmanager
def create(path: PathLike, kind: Kind, provenance: Provenance[Any]) -> Iterator["Hdf5Writer"]:
    with files.create(path) as edit:
        yield Hdf5Writer(edit, kind, provenance)


def write_small(
    path: PathLike, kind: Kind, provenance: Provenance[Any], tables: MemoryStore, run: Run
) -> None:
    """Writes tables that are whole in memory, with their derived columns."""
    with files.create_small(path) as edit:
        writer = Hdf5Writer(edit, kind, provenance)
        writer._buffer = tables
        writer.end(run)


class Hdf5Writer(Writer):
    """Writes every column, the derived ones too, so that other programs need not know how."""

    def __init__(self, edit: files.Editor, kind: Kind, provenance: Provenance[Any]) -> None:
        self.edit, options = edit, provenance.options
        self._buffer = MemoryStore(Packing.of(kind.tables, derived=True))
        self.encode = self._buffer.packing
        with edit() as file:
            versions = {"format_version": kind.version, "lsdbs_version": provenance.version}
            _set_attributes(file, {"/": {"format": kind.name, **versions}})
            _set_attributes(file, {"options": _settings(options)})
            if scoring := getattr(options, "scoring", None):
                _write_scoring(file, scoring)
            _set_attributes(file, provenance.facts)
            for table, columns in kind.inputs.items():
                given = provenance.inputs[table]
                _append(file, table, {n: column.typed(given[n]) for n, column in columns.items()})

    def put(self, arrays: Arrays) -> None:
        self._buffer.append(arrays)
        if self._buffer.bytes > _BUFFERED_BYTES:
            for table, columns in self._buffer.tables.items():
                self.append(table, columns)
            self._buffer = MemoryStore(self._buffer.packing)

    def append(self, table: str, columns: Columns) -> None:
        with self.edit() as file:
            _append(file, table, columns, is_whole=False)

    def end(self, run: Run, **facts: Mapping[str, Any]) -> None:
        with self.edit() as file:
            for table, columns in self._buffer.tables.items():
                _append(file, table, columns)
            _set_attributes(file, {**facts, "run": {"seconds": run.seconds}})
            for table, columns in tabulate_run(run).items():
                _append(file, table, columns)


@contextmanager
def open_results(path: PathLike, *kinds: Kind) -> Iterator["Hdf5Store"]:
    """Opens a file of one of these kinds. What goes wrong in the block is reported as damage."""
    with files.open_existing(path) as file, files.reporting_damage(path):
        kind = next((each for each in kinds if each.name == file.attrs.get("format")), None)
        if kind is None:
            wanted = kinds[0].name if len(kinds) == 1 else "lsdbs results"
            raise LsdbsError(f"{path}: is not an HDF5 file of {wanted}")
        if (version := file.attrs["format_version"]) > kind.version:
            raise LsdbsError(f"{path}: needs a newer lsdbs, for format {version}")
        yield Hdf5Store(file, kind)


class Hdf5Store:
    """An open results file. A column or an option that it predates reads as its default."""

    def __init__(self, file: h5py.File, kind: Kind) -> None:
        self.file, self.kind = file, kind
        self._tables = {**kind.inputs, **kind.tables, **RUN_TABLES}

    def count(self, table: str) -> int:
        return len(self.file[table][next(iter(self._tables[table]))])

    def has_rows(self, table: str) -> bool:
        """Says whether an optional table has any rows. The file may predate it."""
        return table in self.file and self.count(table) > 0

    def read(
        self, table: str, rows: slice = slice(None), names: Iterable[str] = ()
    ) -> dict[str, Any]:
        columns, group = self._tables[table], self.file[table]
        names = names or [n for n in held(columns) if n in group or not columns[n].fallback]
        return {name: self._column(table, name, rows) for name in names}

    def provenance(self) -> Provenance[Any]:
        kind, stored = self.kind, self.attributes("options")
        is_scored = any(each.name == "scoring" for each in fields(kind.options))
        scoring = {"scoring": _read_scoring(self.file)} if is_scored else {}
        options = kind.options.restore(stored, **scoring)
        others = {"/": ("format", "format_version", "lsdbs_version"), "options": _settings(options)}
        facts = {
            group: {
                k: v for k, v in self.attributes(group).items() if k not in others.get(group, ())
            }
            for group in kind.facts
        }
        inputs = {table: self.read(table) for table in kind.inputs}
        return Provenance(options, facts, inputs, self.file.attrs["lsdbs_version"])

    def run(self) -> Run:
        return read_run(self, self.attributes("run")["seconds"])

    def attributes(self, group: str) -> dict[str, Any]:
        """Returns a group's attributes as Python's own types."""
        return {name: np.asarray(value).tolist() for name, value in self.file[group].attrs.items()}

    def _column(self, table: str, name: str, rows: slice) -> Values:
        column, group = self._tables[table][name], self.file[table]
        if column.default is not None and name not in group:
            return column.typed([column.default] * len(range(self.count(table))[rows]))
        values = group[name][rows]
        return column.typed(values.tolist() if column.dtype is str else values)


def _set_attributes(file: h5py.File, groups: Mapping[str, Mapping[str, Any]]) -> None:
    for name, attributes in groups.items():
        group = _group(file, name)
        for key, value in attributes.items():
            array = np.array(to_bytes(value), _TEXT) if isinstance(value, str) else np.array(value)
            stored, in_memory, space = _describe(array.dtype, array.shape)
            h5a.create(group, key.encode(), stored, space).write(array, in_memory)


def _append(file: h5py.File, table: str, columns: Columns, is_whole: bool = True) -> None:
    """Adds rows to a table. A small whole one gets no chunks, which are slow to set up."""
    group = _group(file, table)
    existing = set(group)
    for name, column in columns.items():
        values = np.array(column.split(), _TEXT) if isinstance(column, Texts) else column
        if name.encode() in existing:
            dataset = file[table][name]
            dataset.resize((len(dataset) + len(values),))
            dataset[len(dataset) - len(values) :] = values
        elif is_whole and 0 < len(values) <= _CHUNK_ROWS:
            stored, in_memory, space = _describe(values.dtype, values.shape)
            created = h5d.create(group, name.encode(), stored, space, _COMPACT)
            created.write(h5s.ALL, h5s.ALL, np.ascontiguousarray(values), in_memory)
        else:
            filters = {} if isinstance(column, Texts) else _FILTERS  # HDF5 has none for strings
            file[table].create_dataset(
                name, data=values, maxshape=(None,), chunks=(_CHUNK_ROWS,), **filters
            )


def _group(file: h5py.File, name: str) -> h5g.GroupID:
    if name == "/" or file.id.links.exists(name.encode()):
        return h5o.open(file.id, name.encode())
    return h5g.create(file.id, name.encode(), gcpl=_ORDERED)


@lru_cache(maxsize=64)
def _describe(dtype: np.dtype[Any], shape: tuple[int, ...]) -> tuple[Any, Any, Any]:
    """Returns HDF5's type of an array in the file, its type in memory, and its shape."""
    space = h5s.create_simple(shape) if shape else h5s.create(h5s.SCALAR)
    return h5t.py_create(dtype, logical=True), h5t.py_create(dtype), space


def _settings(options: Options) -> dict[str, Any]:
    """Returns the attributes of /options that the options themselves give."""
    scoring = getattr(options, "scoring", None)
    return options.stored() | (describe_scoring(scoring) if scoring else {})


def _write_scoring(file: h5py.File, scoring: Scoring) -> None:
    _append(file, "/", {"matrix": scoring.matrix.scores[:END, :END]})
    _set_attributes(file, {"matrix": {"letters": LETTERS}})
    if scoring.statistics:
        _set_attributes(file, {"statistics": vars(scoring.statistics)})


def _read_scoring(file: h5py.File) -> Scoring:
    options, scores = file["options"].attrs, np.zeros((CODES, CODES), np.int8)
    scores[:END, :END] = file["matrix"]
    return Scoring(
        Matrix(options["matrix"], scores),
        int(options["gap_open"]),
        int(options["gap_extend"]),
        Statistics(**file["statistics"].attrs) if "statistics" in file else None,
    )
