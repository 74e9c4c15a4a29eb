"""Opens the inputs that users name: files, compressed or not, and `-` for standard input."""

import hashlib
import io
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import IO, TextIO

import xxhash
from xopen import xopen

from lsdbs.errors import LsdbsError

PathLike = str | os.PathLike[str]

STANDARD = "-"
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
# Text is UTF-8. Bytes that are not, such as a Latin-1 accent, come out as they went in.
UNDECODABLE = "surrogateescape"


@dataclass(frozen=True)
class MemoryFile:
    """A file in memory. Whatever its name, it never stands for a file on this machine."""

    name: str
    text: str = field(repr=False)

    def __fspath__(self) -> str:
        return f"{os.devnull}/{Path(self.name).name}"

    def __str__(self) -> str:
        return self.name


def describe(path: PathLike) -> str:
    if isinstance(path, MemoryFile):
        return path.name
    return "standard input" if path == STANDARD else os.fspath(path)


def short_name(path: PathLike) -> str:
    """Returns a file's name without its folder, made printable for a line of output."""
    name = Path(describe(path)).absolute().name
    return "".join(c if c.isprintable() else "?" for c in name)


def to_bytes(text: str) -> bytes:
    return text.encode(errors=UNDECODABLE)


def to_text(data: bytes | memoryview) -> str:
    return str(data, errors=UNDECODABLE)


def extension(path: PathLike) -> str:
    """Returns the extension that tells a file's format: `.tsv` for `hits.TSV.gz`."""
    name = Path(os.fspath(path).lower())
    return (name.with_suffix("") if name.suffix in COMPRESSED else name).suffix


def read_text(
    path: PathLike, size: int = 1 << 22, reached: Callable[[float], None] | None = None
) -> Iterator[str]:
    """Yields what `read_pieces` does, but in whole lines, however long."""
    return whole_lines(read_pieces(path, size, reached))


def whole_lines(pieces: Iterable[str]) -> Iterator[str]:
    held: list[str] = []
    for piece in pieces:
        held.append(piece)
        if piece.endswith("\n"):
            yield "".join(held)
            held = []
    if text := "".join(held):
        yield text


def read_pieces(
    path: PathLike, size: int = 1 << 22, reached: Callable[[float], None] | None = None
) -> Iterator[str]:
    """Yields a file's text in pieces of about `size` characters. Only a longer line is cut.

    `reached` is told what fraction of the file has been read, unless it is a pipe.
    """
    with _unpacking(path), _open_text(path) as file:
        while text := file.read(size):
            if reached:
                with suppress(OSError, ZeroDivisionError):
                    place = os.lseek(file.fileno(), 0, os.SEEK_CUR)
                    reached(place / os.fstat(file.fileno()).st_size)
            yield text + file.readline(size)


def read_bytes(path: PathLike, size: int = 1 << 22) -> Iterator[bytes]:
    """Yields a file's bytes, unpacked but otherwise as they are, in pieces."""
    if isinstance(path, MemoryFile):
        yield to_bytes(path.text)
        return
    with _unpacking(path), xopen(path, "rb", threads=0) as file:
        while data := file.read(size):
            yield data


@contextmanager
def _unpacking(path: PathLike) -> Iterator[None]:
    with reading(path):
        try:
            yield
        except EOFError:
            raise LsdbsError(f"{describe(path)}: the archive is cut off") from None
        except (OSError, MemoryError):
            raise
        except Exception as error:  # each decompressor has an error class of its own
            raise LsdbsError(f"{describe(path)}: cannot be unpacked: {error}") from None


def open_plain(path: PathLike) -> tuple[IO[bytes], bool]:
    """Opens a file to be read in any order, and says whether that took a temporary copy."""
    if path != STANDARD and Path(path).is_file() and Path(path).suffix.lower() not in COMPRESSED:
        with reading(path):
            return Path(path).open("rb"), False
    with writing(tempfile.gettempdir()):
        copy = tempfile.TemporaryFile()  # noqa: SIM115
        copy.writelines(read_bytes(path))
        copy.seek(0)
    return copy, True


def _open_text(path: PathLike) -> TextIO:
    if isinstance(path, MemoryFile):
        return io.StringIO(path.text.removeprefix("\ufeff"), newline=None)
    return xopen(path, "rt", encoding="utf-8-sig", errors=UNDECODABLE, threads=0)


def read_lines(path: PathLike) -> Iterator[tuple[int, str]]:
    """Yields each line's number, from 1, and its text without the newline."""
    texts = (text.removesuffix("\n").split("\n") for text in read_text(path))
    return enumerate(chain.from_iterable(texts), 1)


def checksum(path: PathLike) -> str:
    with reading(path), Path(path).open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def refuse_utf16(opening: str, name: str) -> None:
    if opening.lstrip().startswith(("\udcff\udcfe", "\udcfe\udcff")):
        raise LsdbsError(f"{name}: is saved as UTF-16; save it as UTF-8")


def reading(path: PathLike) -> AbstractContextManager[None]:
    return _naming_failure(f"{describe(path)}: cannot be read")


def writing(path: PathLike) -> AbstractContextManager[None]:
    return _naming_failure(f"{'standard output' if path == STANDARD else path}: cannot be written")


@contextmanager
def _naming_failure(what: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise LsdbsError(f"{what}: {os.strerror(error.errno) if error.errno else error}") from None
