"""Creates and opens the HDF5 files that hold results, safely."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path

import h5py

from lsdbs.errors import LsdbsError, UsageError
from lsdbs.formats.files import STANDARD, PathLike, describe, writing
from lsdbs.formats.outputs import whole_or_nothing
from lsdbs.results.deferring_file import DeferringFile
from lsdbs.results.seal import add_seal, check_seal
from lsdbs.signals import uninterrupted

Editor = Callable[[], AbstractContextManager[h5py.File]]


@contextmanager
def create(path: PathLike) -> Iterator[Editor]:
    """Yields a function that opens the file for a change. A full disk or a signal waits for it.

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
        try:
            yield edit
        finally:
            with uninterrupted():
                file.close()
        if raw.failure:
            raise raw.failure
        add_seal(draft)


@contextmanager
def create_small(path: PathLike) -> Iterator[Editor]:
    """Like `create`, but builds the file in memory, which spares HDF5 many small writes."""
    with whole_or_nothing(path) as draft, writing(path), uninterrupted():
        with h5py.File(draft, "w", driver="core", backing_store=False, track_order=True) as file:
            yield lambda: nullcontext(file)
            file.flush()
            draft.write_bytes(file.id.get_file_image())
        add_seal(draft)


@contextmanager
def open_existing(path: PathLike) -> Iterator[h5py.File]:
    """Opens it through a Python file, which takes no lock that could clash with the caller's."""
    if path == STANDARD or Path(path).is_fifo():
        raise UsageError(f"{describe(path)}: HDF5 cannot be read from a pipe; name its file")
    check_seal(path)
    if not h5py.is_hdf5(path):
        raise LsdbsError(f"{path}: is not an HDF5 file of lsdbs results")
    with ExitStack() as stack:
        with reporting_damage(path):
            file = stack.enter_context(h5py.File(stack.enter_context(Path(path).open("rb")), "r"))
        yield file


@contextmanager
def reporting_damage(path: PathLike) -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError, RuntimeError, ValueError) as error:
        raise LsdbsError(f"{path}: is damaged: {error}") from None
