"""Puts together the view of hits, which the one-file reports and the service's page share."""

import json
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from lsdbs.kernels.text import Column, Texts, join_rows

_SCRIPTS = "elements", "results", "table", "filters", "overview", "pairwise", "hits", "report"

# The columns that the view needs of both a search's hits and a model's domains.
SHARED_COLUMNS = (
    *("sseqid", "sacc", "stitle", "sdescription", "ssciname", "staxid", "slen", "hsp"),
    *("evalue", "bitscore", "pident", "length", "nident", "positive", "gaps"),
    *("qstart", "qend", "sstart", "send", "qseq", "sseq"),
)


def script() -> str:
    return "\n".join(_read(f"{name}.js") for name in _SCRIPTS)


def style() -> str:
    return _read("hits.css")


def report_around_json() -> list[str]:
    """Returns the text of a report before its results, and that after them."""
    before, after = _read("report.html").split("$results")
    return [before.replace("$style", style()), after.replace("$script", script())]


def to_json(value: Any) -> str:
    """Returns JSON without a `<`, so that no text can end the script element that it stands in."""
    return json.dumps(value).replace("<", "\\u003c")


def json_rows(page: Any, names: Iterable[str]) -> Texts:
    """Returns each row of a page as an object, after a comma. NA and infinity are null."""
    members: list[Any] = []
    for name in names:
        before = ", " if members else ",\n{"
        members += [f'{before}"{name}": ', _json_column(page[name])]
    return join_rows([*members, "}"])


def _json_column(values: Any) -> Column:
    if isinstance(values, Texts):
        return values.map(to_json)
    if values.dtype != np.float64:
        return np.asarray(values, values.dtype if values.dtype != bool else np.int32)
    return Texts.of([repr(x) if math.isfinite(x) else "null" for x in values.tolist()])


def _read(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
