"""Appends to the files of a folder, and keeps their sizes and checksums."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lsdbs.database.manifest import BLOCK_BYTES, CHECKSUM_DIGITS, DataFile, checksum_blocks, damaged
from lsdbs.formats.locks import confirm_locks
from lsdbs.formats.outputs import flush_to_disk


class DataFiles:
    """Bytes past a file's size in `stored` do not count, so a killed writer does no harm."""

    def __init__(self, folder: Path, stored: dict[str, DataFile]) -> None:
        self.folder, self.stored = folder, stored

    def size(self, name: str) -> int:
        return self.stored.get(name, DataFile()).size

    def append(self, name: str, items: NDArray[Any]) -> None:
        """Appends an array's bytes. A file comes into being with its first."""
        if not items.size:
            return
        confirm_locks()
        if name not in self.stored:
            (self.folder / name).unlink(missing_ok=True)  # a killed run may have left it
            self.stored[name] = DataFile()
        stored, data = self.stored[name], items.ravel().view(np.uint8).data
        whole_blocks, left_over = divmod(stored.size, BLOCK_BYTES)
        with (self.folder / name).open("a+b") as file:
            if file.tell() != stored.size:  # ext4 writes out at once a file that was truncated to 0
                file.truncate(stored.size)
            file.seek(whole_blocks * BLOCK_BYTES)
            open_block = file.read(left_over) + data[: BLOCK_BYTES - left_over]
            file.write(data)
        stored.size += len(data)
        stored.checksums = (
            stored.checksums[: whole_blocks * CHECKSUM_DIGITS]
            + checksum_blocks(memoryview(open_block))
            + checksum_blocks(data[BLOCK_BYTES - left_over :])
        )

    def read(
        self, name: str, dtype: DTypeLike, starts: Iterable[int], counts: Iterable[int]
    ) -> NDArray[Any]:
        """Returns some ranges of a file's items, end to end. They are not verified."""
        ranges = [(start, count) for start, count in zip(starts, counts, strict=True) if count]
        items, place = np.empty(sum(count for _, count in ranges), dtype), 0
        if ranges:
            with (self.folder / name).open("rb") as file:
                for start, count in ranges:
                    file.seek(start * items.itemsize)
                    own, place = items[place : place + count].view(np.uint8), place + count
                    if file.readinto(own.data) < len(own):
                        raise damaged(self.folder / name, "it was cut short")
        return items

    def read_whole(self, name: str, dtype: DTypeLike) -> NDArray[Any]:
        return self.read(name, dtype, [0], [self.size(name) // np.dtype(dtype).itemsize])

    def flush(self) -> None:
        for name, stored in self.stored.items():
            if stored.size:
                flush_to_disk(self.folder / name)
        flush_to_disk(self.folder)

    def verify(self, earlier: Mapping[str, DataFile]) -> None:
        """Verifies what has been appended since the files were as in `earlier`."""
        for name, stored in self.stored.items():
            first = earlier.get(name, DataFile()).size // BLOCK_BYTES
            for block, start in enumerate(range(0, stored.size, BLOCK_BYTES)[first:], first):
                data = self.read(name, np.uint8, [start], [min(BLOCK_BYTES, stored.size - start)])
                stored.verify(self.folder / name, block, data.data)
