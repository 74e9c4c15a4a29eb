"""Keeps the jobs in a folder: a table in SQLite, and an HDF5 file for each job's results."""

import json
import shutil
import sqlite3
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from lsdbs.errors import LsdbsError
from lsdbs.formats.files import PathLike, writing

_VERSION = 1
_SCHEMA = f"""
    CREATE TABLE jobs (
        id TEXT PRIMARY KEY,
        kind TEXT NOT NULL,
        outfmt TEXT,
        request TEXT,  -- as JSON, until it has ended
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
    request: Any
    status: Any


class Store:
    def __init__(self, folder: PathLike) -> None:
        """Locks the table until `close`, which lets SQLite's log work on a network file system."""
        self._folder, self._lock = Path(folder), threading.Lock()
        self.scratch = self._folder / ".scratch"
        with writing(folder):
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
        try:
            self._connection = sqlite3.connect(
                self._folder / "jobs.sqlite",
                timeout=0,
                isolation_level=None,
                check_same_thread=False,
            )
            for setting in ("locking_mode = EXCLUSIVE", "journal_mode = WAL", "synchronous = FULL"):
                self._execute(f"PRAGMA {setting}")
            self._execute("BEGIN EXCLUSIVE")
            ((version,),) = self._execute("PRAGMA user_version")
            self._connection.executescript(f"BEGIN; {'' if version else _SCHEMA} COMMIT")
        except sqlite3.Error as error:
            busy = "another service uses it; give --jobs" if "locked" in str(error) else error
            raise LsdbsError(f"{folder}: {busy}") from None
        if version > _VERSION:
            raise LsdbsError(f"{folder}: needs a newer lsdbs, for format {version}")
        with writing(folder):
            shutil.rmtree(self.scratch, ignore_errors=True)
            self.scratch.mkdir()
            for left in (*self._folder.glob(".*.h5.*.part"), *self._folder.glob(".*.h5.*.lock")):
                left.unlink()

    def path(self, job: str) -> Path:
        return self._folder / f"{job}.h5"

    def add(self, job: str, kind: str, outfmt: str | None, request: str) -> None:
        """Adds a job, and returns once it is on disk. `request` is JSON."""
        row = job, kind, outfmt, request
        self._execute("INSERT INTO jobs (id, kind, outfmt, request) VALUES (?, ?, ?, ?)", *row)

    def set_deaths(self, job: str, deaths: int) -> None:
        self._execute("UPDATE jobs SET deaths = ? WHERE id = ?", deaths, job)

    def end(self, statuses: Mapping[str, object]) -> None:
        """Records the ends of jobs in one transaction, and so with one wait for the disk."""
        rows = [(time.time(), json.dumps(status), job) for job, status in statuses.items()]
        with self._lock, self._connection as table:
            table.execute("BEGIN")
            table.executemany(
                "UPDATE jobs SET request = NULL, ended = ?, status = ? WHERE id = ?", rows
            )

    def get(self, job: str) -> Stored | None:
        for kind, outfmt, deaths, *texts in self._execute(
            "SELECT kind, outfmt, deaths, request, status FROM jobs WHERE id = ?", job
        ):
            return Stored(kind, outfmt, deaths, *(text and json.loads(text) for text in texts))
        return None

    def unfinished(self) -> list[str]:
        """Returns the jobs that have not ended, the oldest first."""
        rows = self._execute("SELECT id FROM jobs WHERE ended IS NULL ORDER BY rowid")
        return [job for (job,) in rows]

    def expire(self, seconds: float) -> None:
        for (job,) in self._execute("SELECT id FROM jobs WHERE ended < ?", time.time() - seconds):
            self.path(job).unlink(missing_ok=True)
            self._execute("DELETE FROM jobs WHERE id = ?", job)

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _execute(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            return self._connection.execute(statement, values).fetchall()
