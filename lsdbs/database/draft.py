"""Keeps the work of makedb in a folder beside the database, from which a later run goes on."""

import copy
import json
import logging
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import xxhash

from lsdbs.database.data_files import DataFiles
from lsdbs.database.manifest import DataFile, Manifest
from lsdbs.errors import LsdbsError
from lsdbs.formats.locks import confirm_locks
from lsdbs.formats.outputs import whole_or_nothing
from lsdbs.version import VERSION

log = logging.getLogger("lsdbs")

_STATE, _STAGED, _DATABASE = "makedb.json", "staged", "database"


@dataclass
class Progress:
    manifest: Manifest  # of what has been written
    staged: dict[str, DataFile] = field(default_factory=dict)
    runs: int = 0  # that have been staged
    is_read: bool = False  # whether those are all


class Draft:
    """Holds the staged runs, and a new database. An append writes into the old one's folder."""

    def __init__(
        self, target: Path, base: Manifest | None, inputs: object | None, interval: float
    ) -> None:
        """Saves at most every `interval` seconds, if `inputs` tells the sources from all others."""
        self._folder = Path(f"{target}.checkpoint")
        self._database = self._folder / _DATABASE if base is None else target
        self._base = base or Manifest()
        self._identity = [VERSION, self._base.fingerprint(), inputs]
        self._interval = 0 if inputs is None else interval
        self._saved_at = time.monotonic()
        self._refuse_foreign_files()
        if self.is_saved and self._resume():
            log.info("resuming from %s", self._folder)
            return
        self.remove()
        self.progress = Progress(copy.deepcopy(self._base))
        for folder in self._folder, self._folder / _STAGED, self._folder / _DATABASE:
            folder.mkdir()
            if target.exists():
                shutil.copymode(target, folder)

    @property
    def files(self) -> DataFiles:
        return DataFiles(self._database, self.progress.manifest.files)

    @property
    def staged(self) -> DataFiles:
        return DataFiles(self._folder / _STAGED, self.progress.staged)

    @property
    def is_saved(self) -> bool:
        return (self._folder / _STATE).exists()

    def save_if_due(self) -> None:
        if self._interval and time.monotonic() - self._saved_at >= self._interval:
            self.files.flush()
            self.staged.flush()
            text = json.dumps([self._identity, self.progress], default=vars)
            with whole_or_nothing(self._folder / _STATE) as file:
                file.write_text(json.dumps({_digest(text): text}))
            self._saved_at = time.monotonic()

    def remove(self) -> None:
        confirm_locks()
        (self._folder / _STATE).unlink(missing_ok=True)
        shutil.rmtree(self._folder, ignore_errors=True)

    @contextmanager
    def kept_if_stopped(self) -> Iterator[None]:
        """Removes the draft at the end of a block, unless a signal ends it after a save."""
        try:
            yield
        except BaseException as error:
            if isinstance(error, Exception) or not self.is_saved:
                self.remove()
            raise
        self.remove()

    def _refuse_foreign_files(self) -> None:
        for path in self._folder.iterdir() if self._folder.exists() else []:
            if path.name not in (_STATE, _STAGED, _DATABASE) and not path.match(f".{_STATE}.*"):
                raise LsdbsError(
                    f"{self._folder}: is needed for the checkpoint, but holds {path.name}"
                )

    def _resume(self) -> bool:
        try:
            ((digest, text),) = json.loads((self._folder / _STATE).read_text()).items()
            identity, saved = json.loads(text)
            if digest != _digest(text):
                raise ValueError
            if identity != self._identity:
                what = "other inputs" if identity[0] == VERSION else f"lsdbs {identity[0]}"
                log.warning("%s: is from %s, so makedb starts again", self._folder, what)
                return False
            manifest, staged = Manifest.of(saved.pop("manifest")), saved.pop("staged")
            self.progress = Progress(manifest, DataFile.each_of(staged), **saved)
            self.files.verify(self._base.files)
            self.staged.verify({})
        except (ValueError, OSError, LsdbsError):
            log.warning("%s: is damaged, so makedb starts again", self._folder)
            return False
        return True


def _digest(text: str) -> str:
    return xxhash.xxh3_64_hexdigest(text.encode())
