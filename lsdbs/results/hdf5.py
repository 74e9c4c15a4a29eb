"""HDF5 files of flat tables: a group for each table, and in it an array for each column."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from lsdbs.errors import LsdbsError, UsageError
from lsdbs.formats.files import STANDARD, PathLike, describe, to_bytes, to_text, writing
from lsdbs.formats.outputs import whole_or_nothing
from lsdbs.results.deferring_file import DeferringFile
from lsdbs.results.seal import add_seal, check_seal
from lsdbs.signals import uninterrupted

Values = NDArray[Any] | list[str]
Editor = Callable[[], AbstractContextManager[h5py.File]]

_CHUNK_ROWS = 256, 2048  # by any first rows, since a chunk of strings takes its whole room


@contextmanager
def create(path: PathLike, kind: str, version: int) -> Iterator[Editor]:
    """Gives what opens the file for a change. A full disk or a signal is raised after that.

    Through a Python file HDF5 also takes no lock, which many parallel file systems refuse.
    """

    @contextmanager
    def edit() -> Iterator[h5py.File]:
        with uninterrupted():
            yield file
        if raw.failure:
            raise raw.failure

    with whole_or_nothing(path) as draft, writing(path), DeferringFile(draft) as raw:
        with uninterrupted():
            file = h5py.File(raw, "w", track_order=True)
            file.attrs.update(format=kind, format_version=version)
        try:
            yield edit
        finally:
            with uninterrupted():
                file.close()
        if raw.failure:
            raise raw.failure
        add_seal(draft)


def kind_of(path: PathLike) -> object:
    with _open(path) as file, reading_from(path):
        return file.attrs.get("format")


@contextmanager
def open_existing(path: PathLike, kind: str, newest_version: int) -> Iterator[h5py.File]:
    with _open(path) as file:
        with reading_from(path):
            if file.attrs.get("format") != kind:
                raise LsdbsError(f"{path}: is not an HDF5 file of {kind}")
            if (version := file.attrs["format_version"]) > newest_version:
                raise LsdbsError(f"{path}: needs a newer lsdbs, for format {version}")
        yield file


@contextmanager
def _open(path: PathLike) -> Iterator[h5py.File]:
    """Through a Python file, which takes no lock, and so agrees with any that the caller holds."""
    if path == STANDARD or Path(path).is_fifo():
        raise UsageError(f"{describe(path)}: HDF5 cannot be read from a pipe; name its file")
    check_seal(path)
    if not h5py.is_hdf5(path):
        raise LsdbsError(f"{path}: is not an HDF5 file of lsdbs results")
    with ExitStack() as stack:
        with reading_from(path):
            file = stack.enter_context(h5py.File(stack.enter_context(Path(path).open("rb")), "r"))
        yield file


@contextmanager
def reading_from(path: PathLike) -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError, RuntimeError, ValueError) as error:
        raise LsdbsError(f"{path}: is damaged: {error}") from None


def append_rows(file: h5py.File, table: str, columns: Mapping[str, Values]) -> None:
    group = file[table] if table in file else file.create_group(table, track_order=True)
    for name, values in columns.items():
        if isinstance(values, list):
            values = np.array([to_bytes(text) for text in values], h5py.string_dtype())
        if name in group:
            dataset = group[name]
            dataset.resize((len(dataset) + len(values),))
            dataset[len(dataset) - len(values) :] = values
        else:
            checksummed = values.dtype != object  # HDF5 cannot filter strings
            group.create_dataset(
                name,
                data=values,
                maxshape=(None,),
                chunks=(np.clip(len(values) or max(_CHUNK_ROWS), *_CHUNK_ROWS),),
                compression="gzip" if checksummed else None,
                compression_opts=1 if checksummed else None,
                fletcher32=checksummed,
            )


def attributes(group: h5py.Group) -> dict[str, Any]:
    """As Python's own types."""
    return {name: np.asarray(value).tolist() for name, value in group.attrs.items()}


def read_rows(dataset: h5py.Dataset, rows: slice = slice(None)) -> Any:
    """A list of strings, or an array of numbers."""
    values = dataset[rows]
    return [to_text(item) for item in values] if values.dtype == object else values
