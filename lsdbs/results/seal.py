"""A checksum at the end of an HDF5 file, since HDF5 has none for strings, and hangs on bad ones.

HDF5 ignores what follows its data, and cuts it off when a program opens the file to change it.
So a file that a user has edited merely has no seal.
"""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import xxhash

from lsdbs.errors import LsdbsError
from lsdbs.formats.files import PathLike, reading

_MARK = b"lsdbs xxh3"
_SIZE = len(_MARK) + 16
_READ_AT_ONCE = 1 << 22


@dataclass(frozen=True)
class Sealed:
    """A file that is read later, as long as it stays what it is now."""

    path: Path
    seal: bytes

    @classmethod
    def of(cls, path: PathLike) -> Self:
        return cls(Path(path).absolute(), _read_seal(path))

    def unchanged(self) -> Path:
        if _read_seal(self.path) != self.seal:
            raise LsdbsError(f"{self.path}: has changed since; call read_results on it")
        return self.path


def add_seal(path: Path) -> None:
    with path.open("ab") as file:
        file.write(_MARK + _digest(path, file.tell()))


def _read_seal(path: PathLike) -> bytes:
    """A file's last bytes, which tell it from another if it has a seal."""
    with reading(path), Path(path).open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _SIZE, 0))
        return file.read()


def check_seal(path: PathLike) -> None:
    seal = _read_seal(path)
    with reading(path):
        size = Path(path).stat().st_size - _SIZE
        if seal.startswith(_MARK) and seal != _MARK + _digest(Path(path), size):
            raise LsdbsError(f"{path}: is damaged: it fails its checksum")


def _digest(path: Path, size: int) -> bytes:
    digest = xxhash.xxh3_128()
    with path.open("rb") as file:
        for start in range(0, size, _READ_AT_ONCE):
            digest.update(file.read(min(size - start, _READ_AT_ONCE)))
    return digest.digest()
