"""Reads FASTA as HMMER does, from any place in a file, so that threads and ranks can share it."""

import os
import weakref
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

from lsdbs.analyses.hmm.hits import Label
from lsdbs.database.sequences import Sequences
from lsdbs.errors import LateRefusal, LsdbsError
from lsdbs.formats.files import PathLike, describe, open_plain, reading, to_text
from lsdbs.formats.signatures import recognise
from lsdbs.formats.wording import quoted
from lsdbs.kernels import _native

_SPARE_CODES = 16  # as in kernels/hmm_filters/cpu/fasta.hpp
_FIRST_LOOK = 1 << 12  # bytes, in search of the next record
_READ_AT_ONCE = 1 << 22


class Streamed(NamedTuple):
    """Names a FASTA file that is to be read as HMMER reads it, with no database made of it."""

    path: PathLike


class Records(NamedTuple):
    """Holds the records of a stretch of a file."""

    text: bytes
    starts: NDArray[np.int64]  # of each in the text, and the text's end
    sequences: Sequences  # with the codes of SYMBOLS in kernels/hmm_filters

    def header(self, number: int) -> str:
        return _line(self.text, self.starts[number] + 1, self.starts[number + 1])

    def label(self, number: int) -> Label:
        start, stop = self.sequences.offsets[number : number + 2].tolist()
        return Label.of_header(self.header(number), stop - start - 1)


class FastaFile:
    """Keeps a file open. One that is compressed, or a pipe, is first copied to a temporary one."""

    def __init__(self, path: PathLike) -> None:
        self.name = describe(path)
        self._file, self._is_copy = open_plain(path)
        weakref.finalize(self, self._file.close)
        self._opened = os.fstat(self._file.fileno())
        self.size = self._opened.st_size
        if not (opening := self._read(0, _FIRST_LOOK).lstrip()) and self.size <= _FIRST_LOOK:
            raise LsdbsError(f"{self.name}: holds no sequences")
        if opening[:1] not in b">":
            kind = recognise(to_text(opening) + "\n")
            why = f"is {kind}" if kind else f"starts with {quoted(to_text(opening)[0])}"
            raise LsdbsError(f"{self.name}: {why}, but must be FASTA, which starts with '>'")
        ends = self._read(0, _READ_AT_ONCE // 4), self._read(self.size - _FIRST_LOOK, self.size)
        self.fingerprint = f"{self.size} {xxhash.xxh3_128_hexdigest(b''.join(ends))}"

    def identity(self) -> str:
        """Returns what a checkpoint must share with this file to be resumed."""
        if not self._is_copy:
            return f"{self.fingerprint} {self._opened.st_mtime_ns}"
        digest = xxhash.xxh3_128()
        for start in range(0, self.size, _READ_AT_ONCE):
            digest.update(self._read(start, start + _READ_AT_ONCE))
        return digest.hexdigest()

    def boundary(self, position: int) -> int:
        """Returns the first place from `position` on where a line starts with `>`, or the end."""
        look = _FIRST_LOOK
        while 0 < position < self.size:
            if (found := self._read(position - 1, position + look).find(b"\n>")) >= 0:
                return position + found
            position, look = position + look, min(2 * look, _READ_AT_ONCE)
        return min(position, self.size)

    def records(self, start: int, stop: int) -> Records:
        """Reads those between two boundaries, or raises where HMMER would."""
        text = self._read(start, stop)
        codes = np.empty(len(text) + _SPARE_CODES, np.uint8)
        offsets, starts, fault = _native.parse_fasta(np.frombuffer(text, np.uint8), codes)
        if fault >= 0:
            raise self._refusal(text, starts, fault)
        return Records(text, np.append(starts, len(text)), Sequences(codes, offsets))

    def stretches(self, start: int, stop: int) -> Iterator[tuple[int, Records]]:
        """Yields the records between two boundaries in parts, each with its place in the file."""
        while start < stop:
            end = min(self.boundary(start + _READ_AT_ONCE), stop)
            yield start, self.records(start, end)
            start = end

    def check_unchanged(self) -> None:
        now = os.fstat(self._file.fileno())
        if (now.st_size, now.st_mtime_ns) != (self.size, self._opened.st_mtime_ns):
            raise LateRefusal(f"{self.name}: has changed while it was searched")

    def _read(self, start: int, stop: int) -> bytes:
        with reading(self.name):
            return os.pread(self._file.fileno(), stop - max(start, 0), max(start, 0))

    def _refusal(self, text: bytes, starts: NDArray[np.int64], fault: int) -> LsdbsError:
        if not len(starts):
            return LateRefusal(f"{self.name}: must be FASTA, which starts with '>'")
        if starts[-1] == fault:
            return LateRefusal(f"{self.name}: a record has no name, which HMMER refuses")
        name = Label.of_header(_line(text, starts[-1] + 1, fault), 0).name
        character = quoted(to_text(text[fault : fault + 4])[0])
        return LateRefusal(f"{self.name}: {name[:80]} has {character}, which HMMER refuses")


def _line(text: bytes, start: int, most: int) -> str:
    stop = text.find(b"\n", start, most)
    return to_text(text[start : most if stop < 0 else stop].partition(b"\r")[0])
