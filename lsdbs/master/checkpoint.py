"""The folder that keeps the results of a run's jobs until its output is whole.

A file is written once, flushed and renamed, so a kill leaves it whole or absent.
docs/formats.md describes the format.
"""

import io
import json
import logging
import re
import shutil
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import xxhash
from numpy.lib import format as npy
from numpy.typing import NDArray

from lsdbs.errors import LsdbsError
from lsdbs.formats.files import reading, writing
from lsdbs.formats.locks import confirm_locks
from lsdbs.formats.outputs import whole_or_nothing
from lsdbs.master.records import Run
from lsdbs.version import VERSION
from lsdbs.worker.job import Span

log = logging.getLogger("lsdbs")

_FORMAT_VERSION = 1
_LABEL = "run.json"
_PIECE_BYTES = 16 << 20  # a piece ends with the entry that takes it past this
_WIDEST_GAP = 8  # between the jobs of a piece, since each job between its first and last reads it
_PIECE = re.compile(r"(\d+)-(\d+)-([0-9a-f]{32})\.piece")  # its first and last job, and checksum


class Entry(NamedTuple):
    """The merged result of some spans of a job. Jobs are numbered in order of submission."""

    job: int
    spans: list[Span]
    arrays: Sequence[NDArray[Any]]


class Checkpoint:
    def __init__(self, folder: Path, identity: Mapping[str, object]) -> None:
        """Opens what an earlier start has left. `identity` is all that decides the results."""
        self._folder = folder
        whole = {"checkpoint format": _FORMAT_VERSION, "version of lsdbs": VERSION, **identity}
        self._identity = {name: str(value) for name, value in whole.items()}
        self._unsaved: list[Entry] = []
        self.unsaved_bytes = 0  # that only this holds in memory
        self._writer: Future[None] | None = None  # a save in the background
        self._last_read: tuple[Path | None, list[Entry]] = None, []
        self._pieces: dict[int, list[Path]] = defaultdict(list)  # of earlier starts, by job
        with reading(folder):
            for path in sorted(folder.iterdir()) if folder.exists() else []:
                if match := _PIECE.fullmatch(path.name):
                    for job in range(int(match[1]), int(match[2]) + 1):
                        self._pieces[job].append(path)
                elif path.name != _LABEL and not path.name.startswith("."):
                    raise LsdbsError(
                        f"{folder}: is needed for the checkpoint, but holds {path.name}"
                    )
            self.earlier = self._read_label() if self._pieces else Run()
        if self._pieces:
            log.info("resuming from %s", folder)

    def recall(self, job: int, in_order: bool = False) -> Iterator[Entry]:
        """Yields the job's entries. `in_order` sorts its pieces by their first spans."""

        def entries(path: Path) -> list[Entry]:
            if self._last_read[0] != path:
                self._last_read = path, self._read_piece(path)
            return [entry for entry in self._last_read[1] if entry.job == job]

        paths = self._pieces.pop(job, [])
        if in_order:
            paths.sort(key=lambda path: [entry.spans for entry in entries(path)[:1]])
        for path in paths:
            yield from entries(path)

    def add(self, entry: Entry, kept: bool = False) -> None:
        """Notes an entry, whose arrays must not change. With `kept`, they stay in memory anyway."""
        self._unsaved.append(entry)
        if not kept:
            self.unsaved_bytes += sum(array.nbytes for array in entry.arrays)

    def save(self, run: Run, in_background: bool = False) -> None:
        """Writes the new entries. An error in the background is raised by the next call."""
        if writer := self._writer:
            self._writer = None
            writer.result()
        entries, self._unsaved, self.unsaved_bytes = self._unsaved, [], 0
        if entries and in_background:
            threads = ThreadPoolExecutor(1)
            with suppress(RuntimeError):  # no thread could start
                self._writer = threads.submit(self._save, entries, run)
            threads.shutdown(wait=False)
        if entries and not self._writer:
            self._save(entries, run)

    def remove(self) -> None:
        if self._writer:
            wait([self._writer])
        confirm_locks()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _save(self, entries: list[Entry], run: Run) -> None:
        label = {"identity": self._identity, "run": asdict(run)}
        confirm_locks()
        with writing(self._folder):
            self._folder.mkdir(exist_ok=True)
            self._write(_LABEL, [json.dumps(label | {"checksum": _digest(label)}).encode()])
            left = deque(sorted(entries, key=lambda entry: entry.job))
            while left:
                self._save_piece(left)

    def _save_piece(self, entries: deque[Entry]) -> None:
        """Takes entries from the front, and writes their arrays in NumPy's format, uncopied."""
        chunks: list[Any] = []
        headers: Any = SimpleNamespace(write=chunks.append)
        first, last, size = entries[0].job, entries[0].job, 0
        while entries and size <= _PIECE_BYTES and entries[0].job - last <= _WIDEST_GAP:
            last, spans, arrays = entries.popleft()
            chunks.append(json.dumps([last, spans, len(arrays)]).encode() + b"\n")
            for array in (np.asarray(each, order="C") for each in arrays):
                npy.write_array_header_1_0(headers, npy.header_data_from_array_1_0(array))
                chunks.append(array.reshape(-1).view(np.uint8))
                size += array.nbytes
        self._write(f"{first}-{last}-{self._checksum(chunks)}.piece", chunks)

    def _write(self, name: str, chunks: list[Any]) -> None:
        with whole_or_nothing(self._folder / name) as draft, draft.open("wb") as file:
            file.writelines(chunks)

    def _checksum(self, chunks: list[Any]) -> str:
        """Hashes a piece with the identity, so that it cannot pass for another run's."""
        content = xxhash.xxh3_128()
        for chunk in chunks:
            content.update(chunk)
        return _digest([self._identity, content.hexdigest()])

    def _read_label(self) -> Run:
        try:
            label = json.loads((self._folder / _LABEL).read_bytes())
            if label.pop("checksum") != _digest(label):
                raise ValueError
        except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
            log.warning("%s is damaged; the report will lack earlier starts", self._folder / _LABEL)
            return Run()
        for name, now in self._identity.items():
            if (then := label["identity"].get(name)) != now:
                was = f"{name} {then}, not {now}" if name.startswith("--") else f"another {name}"
                raise LsdbsError(
                    f"{self._folder}: is the checkpoint of a run with {was};"
                    " run that command to resume, or remove this folder to start afresh"
                )
        return Run.from_dict(label["run"])

    def _read_piece(self, path: Path) -> list[Entry]:
        with reading(path):
            if not path.exists():  # an earlier job has found it damaged
                return []
            piece = path.read_bytes()
            if not path.name.endswith(f"-{self._checksum([piece])}.piece"):
                confirm_locks()
                log.warning("%s is damaged, and its work is done again", path)
                path.unlink()
                return []
        data, entries = io.BytesIO(piece), []
        while line := data.readline():
            job, spans, count = json.loads(line)
            arrays = [np.load(data) for _ in range(count)]
            entries.append(Entry(job, [Span(*span) for span in spans], arrays))
        return entries


def _digest(fields: object) -> str:
    return xxhash.xxh3_128_hexdigest(json.dumps(fields, sort_keys=True).encode())
