"""Text for many rows at once. Python would take longer to write it than the kernels to compute."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.formats.files import to_bytes, to_text
from lsdbs.kernels.text import _text

Integers = NDArray[np.int64]
Bytes = NDArray[np.uint8]


class Texts(NamedTuple):
    """Text k is data[starts[k]:stops[k]]."""

    data: Bytes
    starts: Integers
    stops: Integers

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        """For texts without a line's end."""
        return cls.lines(to_bytes("\n".join([*texts, ""])))

    @classmethod
    def lines(cls, text: bytes) -> Self:
        data = np.frombuffer(text, np.uint8)
        stops = np.flatnonzero(data == ord("\n"))
        return cls(data, np.append(0, stops + 1)[:-1], stops)

    @classmethod
    def ending_at(cls, data: Bytes, ends: Integers) -> Self:
        return cls(data, np.append(0, ends)[:-1], ends)

    def take(self, rows: NDArray[Any]) -> Self:
        return type(self)(self.data, self.starts[rows], self.stops[rows])

    def tolist(self) -> list[str]:
        return join_columns([self, "\n"]).split("\n")[:-1]


class Fixed(NamedTuple):
    values: NDArray[np.float64]
    decimals: int


class Significant(NamedTuple):
    """As by %g, with NA for NaN."""

    values: NDArray[np.float64]
    digits: int


# A string is the same in each row, and an array has integers.
Column = str | Texts | Fixed | Significant | NDArray[Any]


def join_columns(columns: Sequence[Column]) -> str:
    """Each row's columns, with nothing between them."""
    given = [_given(column) for column in columns]
    rows = next(len(starts) for _, starts, _, _ in given if starts is not None)
    return to_text(_text.join_columns(given, rows).data)


def table_lines(columns: Sequence[Column]) -> str:
    return join_columns([*(each for column in columns for each in ("\t", column)), "\n"][1:])


def _given(column: Column) -> tuple[Bytes, Integers | None, Integers | None, int]:
    nothing = np.empty(0, np.uint8)
    match column:
        case str():
            return np.frombuffer(to_bytes(column), np.uint8), None, None, 0
        case Texts(data, starts, stops):
            return data, starts, stops, 0
        case Fixed(values, decimals):
            return nothing, np.rint(values * 10**decimals).astype(np.int64), None, decimals
        case Significant(values, digits):
            return nothing, np.ascontiguousarray(values).view(np.int64), None, -digits
    return nothing, column.astype(np.int64), None, 0


class Runs(NamedTuple):
    """Alignment k is runs[starts[k]:stops[k]], as in read_pairs.py."""

    runs: NDArray[np.uint32]
    starts: Integers
    stops: Integers

    def cigars(self) -> Texts:
        ends = np.empty_like(self.starts)
        return Texts.ending_at(_text.cigars(*self, ends), ends)

    def spelled(self, letters: Bytes, firsts: Integers, lacking: int) -> Texts:
        """A row of each: the letters from its first on, with `-` for the operation it lacks."""
        ends = np.empty_like(self.starts)
        return Texts.ending_at(_text.spelled(*self, letters, firsts, lacking, ends), ends)


def differences(read_rows: Texts, reference_rows: Texts) -> tuple[Texts, Integers]:
    """SAM's MD and NM, from spelled rows in capitals."""
    ends, distances = np.empty((2, len(read_rows.stops)), np.int64)
    data = _text.differences(read_rows.data, reference_rows.data, read_rows.stops, ends, distances)
    return Texts.ending_at(data, ends), distances
