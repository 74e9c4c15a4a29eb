"""Hits as JSON, and as one HTML page that draws that JSON and loads nothing."""

import json
import math
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from lsdbs.analyses.search.output.columns import COLUMNS, values
from lsdbs.analyses.search.report import Detail, Origin, Report
from lsdbs.formats.alphabet import END, LETTERS
from lsdbs.master.records import Run

VIEW = Path(__file__).with_name("view")


class Json:
    """A number that is NA or infinite is null."""

    detail = Detail.ROWS

    def __init__(self, file: TextIO) -> None:
        self._file = file

    def begin(self, origin: Origin) -> None:
        scoring, settings = origin.options.scoring, origin.options.settings()
        rows = scoring.matrix.scores[:END, :END].tolist()
        head = {
            "version": origin.version,
            "database": {
                "name": origin.database,
                "sequences": origin.database_sequences,
                "residues": origin.database_residues,
                "checksum": origin.database_checksum,
            },
            "options": {name: _plain(value) for name, value in settings.items()}
            | {"filters": origin.filters, "matrix": scoring.matrix.name}
            | {"gap_open": scoring.gap_open, "gap_extend": scoring.gap_extend},
            "matrix": {"letters": LETTERS, "scores": rows},
        }
        self._file.write(_dumps(head)[:-1] + ', "queries": [')

    def write(self, report: Report) -> None:
        columns = (values(report, name) for name in COLUMNS)
        lists = (c if isinstance(c, list) else list(map(_plain, c.tolist())) for c in columns)
        hits = (_dumps(dict(zip(COLUMNS, row, strict=True))) for row in zip(*lists, strict=True))
        for query in report.queries:
            if query.opens:
                names = "title", "sequence", "length", "rounds", "cut_short"
                head = _dumps({name: getattr(query, name) for name in names})
                self._file.write("," * bool(query.number) + f'\n{head[:-1]}, "hits": [')
            for place, hit in zip(query.places, islice(hits, len(query.places)), strict=True):
                self._file.write("," * bool(place) + "\n" + hit)
            self._file.write("]}" * query.closes)

    def end(self, run: Run) -> None:
        self._file.write("]}\n")


class Page(Json):
    def begin(self, origin: Origin) -> None:
        text = _read("report.html").replace("$style", _read("hits.css"))
        head, self._tail = text.replace("$script", _read("hits.js")).split("$results")
        self._file.write(head)
        super().begin(origin)

    def end(self, run: Run) -> None:
        super().end(run)
        self._file.write(self._tail)


def _read(name: str) -> str:
    return (VIEW / name).read_text(encoding="utf-8")


def _plain(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _dumps(value: Any) -> str:
    """Without a `<`, no text can end the script element that it stands in."""
    return json.dumps(value).replace("<", "\\u003c")
