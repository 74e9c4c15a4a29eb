"""Keeps the jobs in a folder: a table in SQLite, and a file for each job's results."""

import fcntl
import json
import shutil
import sqlite3
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from lsdbs.errors import LsdbsError
from lsdbs.formats.files import PathLike, writing
from lsdbs.formats.locks import Busy, Lock
from lsdbs.formats.outputs import whole_or_nothing

_IN_USE = "another service uses it; give --jobs"
_VERSION = 1
_SCHEMA = f"""
    CREATE TABLE jobs (
        id TEXT PRIMARY KEY,
        kind TEXT NOT NULL,
        outfmt TEXT,
        request TEXT,  -- as JSON
        deaths INTEGER NOT NULL DEFAULT 0,  -- of the service, while it ran this job anew
        ended REAL,    -- in seconds since 1970
        status TEXT    -- as JSON, once it has ended
    );
    CREATE INDEX by_end ON jobs (ended);
    PRAGMA user_version = {_VERSION};
"""


class Stored(NamedTuple):
    kind: str
    outfmt: str | None
    deaths: int
    status: Any


class Store:
    def __init__(self, folder: PathLike) -> None:
        """Locks the folder until `close`."""
        self._folder, self._lock = Path(folder), threading.Lock()
        self.scratch = self._folder / ".scratch"
        with writing(folder):
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            try:
                self.folder_lock = Lock(self._folder / ".lock", folder)
            except Busy:
                raise LsdbsError(f"{folder}: {_IN_USE}") from None
            try:
                self._open(folder)
            except BaseException:
                self.folder_lock.close()
                raise

    def _open(self, folder: PathLike) -> None:
        """Opens the table exclusively, which lets SQLite's log work on a network file system."""
        table = self._folder.absolute() / "jobs.sqlite"
        if self.folder_lock.is_from_silent_run:
            _replace_with_copies(*table.parent.glob("jobs.sqlite*"))
        # Without locks SQLite cannot tell that its table was replaced, and would delete a new WAL.
        vfs, journal = ("unix", "WAL") if _has_locks(table) else ("unix-none", "TRUNCATE")
        try:
            self._connection = sqlite3.connect(
                f"{table.as_uri()}?vfs={vfs}",
                uri=True,
                timeout=0,
                isolation_level=None,
                check_same_thread=False,
            )
            for setting in (
                "locking_mode = EXCLUSIVE",
                f"journal_mode = {journal}",
                "synchronous = FULL",
            ):
                self._execute(f"PRAGMA {setting}")
            self._execute("BEGIN EXCLUSIVE")
            ((version,),) = self._execute("PRAGMA user_version")
            self._connection.executescript(f"BEGIN; {'' if version else _SCHEMA} COMMIT")
        except sqlite3.Error as error:
            busy = _IN_USE if "locked" in str(error) else error
            raise LsdbsError(f"{folder}: {busy}") from None
        if version > _VERSION:
            raise LsdbsError(f"{folder}: needs a newer lsdbs, for format {version}")
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir(exist_ok=True)
        for left in (*self._folder.glob(".*.part"), *self._folder.glob(".*.h5.*.lock")):
            left.unlink()

    def path(self, job: str, kind: str) -> Path:
        return self._folder / f"{job}.{'tar.gz' if kind == 'colabfold' else 'h5'}"

    def add(self, job: str, kind: str, outfmt: str | None, request: str) -> None:
        """Adds a job, and returns once it is on disk. `request` is JSON."""
        row = job, kind, outfmt, request
        self.folder_lock.confirm()
        self._execute("INSERT INTO jobs (id, kind, outfmt, request) VALUES (?, ?, ?, ?)", *row)

    def set_deaths(self, job: str, deaths: int) -> None:
        self._execute("UPDATE jobs SET deaths = ? WHERE id = ?", deaths, job)

    def end(self, statuses: Mapping[str, object]) -> None:
        """Records the ends of jobs in one transaction, and so with one wait for the disk."""
        rows = [(time.time(), json.dumps(status), job) for job, status in statuses.items()]
        with self._lock, self._connection as table:
            table.execute("BEGIN")
            table.executemany("UPDATE jobs SET ended = ?, status = ? WHERE id = ?", rows)

    def get(self, job: str) -> Stored | None:
        for kind, outfmt, deaths, status in self._execute(
            "SELECT kind, outfmt, deaths, status FROM jobs WHERE id = ?", job
        ):
            return Stored(kind, outfmt, deaths, status and json.loads(status))
        return None

    def request(self, job: str) -> Any:
        """Returns a job's request, or None. Release 0.1.0 kept it only until the job had ended."""
        rows = self._execute("SELECT request FROM jobs WHERE id = ? AND request NOT NULL", job)
        return json.loads(rows[0][0]) if rows else None

    def unfinished(self) -> list[str]:
        """Returns the jobs that have not ended, the oldest first."""
        rows = self._execute("SELECT id FROM jobs WHERE ended IS NULL ORDER BY rowid")
        return [job for (job,) in rows]

    def expire(self, seconds: float) -> None:
        before = time.time() - seconds
        for job, kind in self._execute("SELECT id, kind FROM jobs WHERE ended < ?", before):
            self.remove(job, kind)

    def remove(self, job: str, kind: str) -> None:
        self.folder_lock.confirm()
        self.path(job, kind).unlink(missing_ok=True)
        self._execute("DELETE FROM jobs WHERE id = ?", job)

    def close(self) -> None:
        with self._lock:
            self._connection.close()
        self.folder_lock.close()

    def _execute(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            return self._connection.execute(statement, values).fetchall()


def _has_locks(path: Path) -> bool:
    """Tells whether the file system has the kind of lock that SQLite takes."""
    with path.open("ab") as file:
        try:
            with suppress(BlockingIOError, PermissionError):  # another process holds one
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return False
    return True


def _replace_with_copies(*paths: Path) -> None:
    """Puts files out of the reach of a service that has them open, and may yet wake."""
    for path in paths:
        with whole_or_nothing(path) as draft:
            shutil.copyfile(path, draft)
