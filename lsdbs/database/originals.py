"""Notes what the reader of FASTA has tidied away, since HMMER counts and shows it.

That is a sequence's final `*`, an empty record, and the blanks and controls in a header.
"""

import re
from bisect import bisect_left

import numpy as np
from numpy.typing import NDArray

from lsdbs.formats.files import to_bytes

Integers = NDArray[np.int64]

_FURTHER_TITLES = re.compile(r"(\S[ \t][^\x01]*)\x01.*")  # which HMMER drops


class Originals:
    """Holds those of the records that have been read, until they are taken to be written."""

    def __init__(self, ordinal: int) -> None:
        """`ordinal` is that of the next record, and must be kept so."""
        self.ordinal = ordinal
        self._stops: list[int] = []
        self._empty: list[tuple[int, int]] = []
        self._headers: list[tuple[int, bytes]] = []

    def __call__(self, written: str, header: str, body: str, is_kept: bool) -> None:
        has_stop = body.rstrip().endswith("*")
        if not is_kept:
            self._empty.append((self.ordinal, has_stop))
            return
        if has_stop:
            self._stops.append(self.ordinal)
        if written != header and written.strip() and written.lstrip(" \t") != header:
            self._headers.append((self.ordinal, to_bytes(_FURTHER_TITLES.sub(r"\1", written))))
        self.ordinal += 1

    def take_stops(self, before: int) -> Integers:
        """Returns the ordinals of the sequences with a final stop, up to one."""
        count = bisect_left(self._stops, before)
        taken, self._stops = self._stops[:count], self._stops[count:]
        return np.array(taken, np.int64)

    def take_empty(self) -> Integers:
        """Returns a row for each empty record: the next ordinal, and whether it had a stop."""
        taken, self._empty = self._empty, []
        return np.array(taken, np.int64).reshape(-1, 2)

    def take_headers(self, stored: int) -> tuple[Integers, bytes]:
        """Returns rows of an ordinal and its header's end, past `stored` bytes, and the text."""
        taken, self._headers = self._headers, []
        ends = stored + np.cumsum([len(header) for _, header in taken], dtype=np.int64)
        rows = np.stack([np.array([ordinal for ordinal, _ in taken], np.int64), ends], axis=1)
        return rows, b"".join(header for _, header in taken)
