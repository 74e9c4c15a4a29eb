"""A file for HDF5, which cannot survive a write that fails: it retries, and then crashes."""

import io
import os
from pathlib import Path
from typing import Any


class DeferringFile(io.FileIO):
    """Keeps in memory what it could not write, until its owner sees `failure` and gives up."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "w+")
        self.failure: OSError | None = None
        self._unwritten: list[tuple[int, bytes]] = []

    def write(self, data: Any) -> int:
        start, rest = self.tell(), memoryview(data)
        try:
            while rest and not self.failure:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.failure = error
        if self.failure:
            self._unwritten.append((start, bytes(data)))
        return self.seek(start + len(data)) - start

    def readinto(self, buffer: Any) -> int:
        start, view = self.tell(), memoryview(buffer)
        view[:] = os.pread(self.fileno(), len(view), start).ljust(len(view), b"\0")
        for offset, data in self._unwritten:
            first, last = max(start, offset), min(start + len(view), offset + len(data))
            if first < last:
                view[first - start : last - start] = data[first - offset : last - offset]
        return self.seek(start + len(view)) - start

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.failure = self.failure or error
            return 0
