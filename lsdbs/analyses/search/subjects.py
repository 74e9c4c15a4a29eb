"""Opens the database of a search on every rank, for that search alone or to stay."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from lsdbs.database.blast import as_database
from lsdbs.database.reader import Database
from lsdbs.database.temporary import open_database
from lsdbs.errors import UsageError
from lsdbs.formats.files import STANDARD, MemoryFile, PathLike, describe
from lsdbs.formats.records import SequenceSource
from lsdbs.formats.wording import counted
from lsdbs.kernels.mappings import guarded
from lsdbs.master.master import Master, Resident


@dataclass(frozen=True, eq=False)
class OpenDatabase:
    """A database that stays in every rank's memory, and on its GPUs. `len` counts its sequences."""

    _resident: Resident
    _path: PathLike
    _sequences: int

    @classmethod
    def _open(cls, master: Master, path: PathLike) -> Self:
        refuse_pipe(master, path)
        resident = master.keep(partial(_open_verified, path), describe(path))
        where = MemoryFile(path.name, "") if isinstance(path, MemoryFile) else path
        return cls(resident, where, master.use(resident).manifest.sequences)

    def __len__(self) -> int:
        return self._sequences

    def __repr__(self) -> str:
        return f"<OpenDatabase: {describe(self._path)}, {counted(len(self), 'sequence')}>"


def as_subjects(source: SequenceSource | OpenDatabase, name: str) -> PathLike | OpenDatabase:
    """Returns what a user gave as the argument `name`, in a form that `use_database` takes."""
    return source if isinstance(source, OpenDatabase) else as_database(source, name)


def path_of(subjects: PathLike | OpenDatabase) -> PathLike:
    return subjects._path if isinstance(subjects, OpenDatabase) else subjects


def use_database(master: Master, subjects: PathLike | OpenDatabase) -> tuple[Database, PathLike]:
    """Makes a database the input of the master's next jobs. Returns rank 0's, with its path."""
    if isinstance(subjects, OpenDatabase):
        database = master.use(subjects._resident)
        database.check_sizes()
        return database, subjects._path
    refuse_pipe(master, subjects)
    database = master.load(partial(_open_guarded, subjects), describe(subjects))
    if master.ranks == 1:
        database.verify_if_quick()
    return database, subjects


def _open_guarded(path: PathLike, memory: int) -> Database:
    return guarded(open_database(path, memory))


def _open_verified(path: PathLike, memory: int) -> Database:
    """Opens a database and verifies it, which reads every page, so that no search has to."""
    database = _open_guarded(path, memory)
    database.verify()
    return database


def refuse_pipe(master: Master, path: PathLike) -> None:
    if master.ranks > 1 and (path == STANDARD or Path(path).is_fifo()):
        raise UsageError("every rank reads the database, so it cannot come from a pipe")
