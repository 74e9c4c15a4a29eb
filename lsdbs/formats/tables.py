"""Reads a small table as a spreadsheet, a program or a person saves it."""

import csv
import io
import re
from collections.abc import Callable
from typing import NamedTuple

from lsdbs.errors import LsdbsError
from lsdbs.formats.files import PathLike, describe, read_text, refuse_utf16

_SEPARATORS = "\t;,|"  # where a semicolon or a tab separates, a comma may be text
_WORD = re.compile(r'"([^"]*)"|(\S+)')


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def read_table(path: PathLike, makes_sense: Callable[[list[Row]], bool] = bool) -> list[Row]:
    """The rows that are not empty.

    The separator is the one that most lines have. Without one that makes sense, it is any blanks.
    """
    text, name = "".join(read_text(path)), describe(path)
    refuse_utf16(text, name)
    if "\0" in text:
        raise LsdbsError(f"{name}: is not text; save a workbook as CSV")
    lines = text.split("\n")
    data = [line for line in lines if line.strip() and not line.startswith("#")]
    counts = {mark: sum(mark in line for line in data) for mark in _SEPARATORS}
    separator = max(counts, key=counts.__getitem__)
    if counts[separator] and 2 * counts[separator] >= len(data):
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            rows = [Row(reader.line_num, cells) for cells in reader]
        except csv.Error as error:
            raise LsdbsError(f"{name}: line {reader.line_num}: {error}") from None
        _refuse_stray_quotes(rows, separator, name)
        rows = [Row(row.line, [cell.strip() for cell in row.cells]) for row in rows]
        if makes_sense(rows := [row for row in rows if row.filled]) or not rows:
            return rows
    return [row for n, line in enumerate(lines, 1) if (row := Row(n, _words(line))).filled]


def _refuse_stray_quotes(rows: list[Row], separator: str, name: str) -> None:
    """A cell may have several lines, but not ones that are whole rows."""
    for row in rows:
        for cell in row.cells:
            later = cell.split("\n")[1:]
            if any(line.count(separator) >= max(len(row.cells) - 1, 1) for line in later):
                raise LsdbsError(
                    f"{name}: a quotation mark swallows the rows up to line {row.line}"
                )


def _words(line: str) -> list[str]:
    """R quotes its text."""
    return [quoted or bare for quoted, bare in _WORD.findall(line)]
