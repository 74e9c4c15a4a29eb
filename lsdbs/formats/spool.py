"""Keeps bytes for later: in memory while they are few, and else in a temporary file."""

import os
import tempfile
import weakref
from pathlib import Path

from lsdbs.formats.files import writing

_MOST_IN_MEMORY = 16 << 20


class Spool:
    def __init__(self, folder: Path | None) -> None:
        """Without a folder, the file is in the system's."""
        self._folder = os.fspath(folder or tempfile.gettempdir())
        self._file = tempfile.SpooledTemporaryFile(_MOST_IN_MEMORY, dir=self._folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def append(self, data: bytes | memoryview) -> int:
        """Returns the place from which they can be read."""
        with writing(self._folder):
            place = self._file.seek(0, os.SEEK_END)
            self._file.write(data)
            self._file.flush()
        return place

    def read(self, place: int, size: int) -> bytes:
        self._file.seek(place)
        return self._file.read(size)
