"""Each query's hits, aligned to it. A letter that the query has no position for is lower case."""

import re
from itertools import islice

from lsdbs.analyses.search.output.columns import texts
from lsdbs.analyses.search.report import Detail, Origin, Report
from lsdbs.formats.folders import Starter
from lsdbs.master.records import Run

_GAP = re.compile("-+")


class A3m:
    detail = Detail.ROWS

    def __init__(self, start: Starter) -> None:
        self._start = start

    def begin(self, origin: Origin) -> None:
        pass

    def write(self, report: Report) -> None:
        hits = zip(
            *(texts(report, name) for name in ("stitle", "qstart", "qseq", "sseq")), strict=True
        )
        for query in report.queries:
            records = [
                (title, _row(query.length, int(start), *rows))
                for title, start, *rows in islice(hits, len(query.places))
            ]
            if query.opens:
                self._add = self._start(query.title)
                records.insert(0, (query.title, query.sequence.replace("*", "X")))
            self._add("".join(f">{title}\n{row}\n" for title, row in records))

    def end(self, run: Run) -> None:
        pass


def _row(length: int, start: int, query_row: str, subject_row: str) -> str:
    letters = bytearray(subject_row.replace("*", "X"), "ascii")  # readers know no stop
    for gap in _GAP.finditer(query_row):
        letters[gap.start() : gap.end()] = letters[gap.start() : gap.end()].lower()
    return ("-" * (start - 1) + letters.decode()).ljust(length + query_row.count("-"), "-")
