"""Notes what the reader of FASTA has tidied away, since HMMER counts and shows it.

That is a sequence's final `*`, an empty record, and the blanks and controls in a header.
"""

import re
from bisect import bisect_left
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from lsdbs.formats.files import to_bytes

Integers = NDArray[np.int64]
Item = TypeVar("Item")

_FURTHER_TITLES = re.compile(r"(\S[ \t][^\x01]*)\x01.*")  # which HMMER drops


class Taken(NamedTuple):
    stops: Integers  # the ordinals of the sequences with a final stop
    empty_records: Integers  # for each, the next ordinal, and whether it had a stop
    header_ordinals: Integers
    headers: list[bytes]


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

    def count_clean(self, count: int, stops: Integers) -> None:
        """Takes some records that needed no tidying, and the places of those with a final stop."""
        self._stops += (self.ordinal + stops).tolist()
        self.ordinal += count

    def take(self, before: int) -> Taken:
        """Removes and returns those up to an ordinal."""
        stops = _take_first(self._stops, bisect_left(self._stops, before))
        empty = _take_first(self._empty, bisect_left(self._empty, (before,)))
        headers = _take_first(self._headers, bisect_left(self._headers, (before,)))
        return Taken(
            np.array(stops, np.int64),
            np.array(empty, np.int64),
            np.array([ordinal for ordinal, _ in headers], np.int64),
            [header for _, header in headers],
        )


def _take_first(items: list[Item], count: int) -> list[Item]:
    taken, items[:count] = items[:count], []
    return taken
