"""Tables: BLAST's formats 6 and 7, and one with a header line."""

import csv
from collections.abc import Iterator
from itertools import islice
from typing import TextIO

from lsdbs.analyses.search.output.columns import COLUMNS, texts, values
from lsdbs.analyses.search.report import Origin, Report
from lsdbs.formats.wording import not_a_formula
from lsdbs.master.records import Run


class BareTable:
    """Format 6."""

    def __init__(self, file: TextIO, columns: list[str]) -> None:
        self._file, self._columns = file, columns
        self.detail = max(COLUMNS[name].needs for name in columns)

    def begin(self, origin: Origin) -> None:
        pass

    def write(self, report: Report) -> None:
        self._file.write("".join(self._lines(report)))

    def end(self, run: Run) -> None:
        pass

    def _lines(self, report: Report) -> Iterator[str]:
        rows = zip(*(texts(report, name) for name in self._columns), strict=True)
        return ("\t".join(row) + "\n" for row in rows)


class CommentedTable(BareTable):
    """Format 7. Its parsers look for BLAST's name in the first and the last line."""

    def begin(self, origin: Origin) -> None:
        self._origin, self._queries = origin, 0

    def write(self, report: Report) -> None:
        lines, write = self._lines(report), self._file.write
        for query in report.queries:
            if query.opens:
                self._queries += 1
                write(f"# BLASTP lsdbs-{self._origin.version}\n# Query: {query.title}\n")
                write(f"# Database: {self._origin.database}\n")
                if query.hits:
                    write(f"# Fields: {', '.join(COLUMNS[n].label for n in self._columns)}\n")
                write(f"# {query.hits} hits found\n")
            write("".join(islice(lines, len(query.places))))

    def end(self, run: Run) -> None:
        self._file.write(f"# BLAST processed {self._queries} queries\n")


class HeadedTable(BareTable):
    """For spreadsheets and data frames, which give quotes and some first characters a meaning."""

    def begin(self, origin: Origin) -> None:
        self._writer = csv.writer(self._file, delimiter="\t", lineterminator="\n")
        self._writer.writerow(self._columns)

    def write(self, report: Report) -> None:
        self._writer.writerows(zip(*(_cells(report, n) for n in self._columns), strict=True))


def _cells(report: Report, name: str) -> list[str]:
    column = values(report, name)
    if not isinstance(column, list):
        return texts(report, name)
    return list(map(not_a_formula, column))
