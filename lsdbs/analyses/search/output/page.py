"""Hits as JSON, and as one HTML page that draws that JSON and loads nothing."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lsdbs.analyses.search.columns import COLUMNS
from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.output.base import HitFormat
from lsdbs.analyses.search.pages import HitPage
from lsdbs.formats.alphabet import END, LETTERS
from lsdbs.kernels.text import Column, Texts, join_rows
from lsdbs.results.provenance import Provenance, describe_scoring
from lsdbs.results.writers import Text

VIEW = Path(__file__).with_name("view")

_QUERY_FIELDS = ("title", "sequence", "length", "rounds", "cut_short")
_FIRST_RELEASE = "0.1.0"
_ITS_COLUMNS = tuple(COLUMNS)[: [*COLUMNS].index("round") + 1]
_LATER_OPTIONS = (
    *("query_type", "genetic_code", "max_hsps", "filter_hsps", "no_self", "top_per_region"),
    *("min_identity", "min_query_coverage", "min_subject_coverage"),
    *("max_identity", "diversity", "all_against_all", "reciprocal"),
)


class Json(HitFormat):
    """A number that is NA or infinite is null."""

    def head(self, provenance: Provenance[Options]) -> str:
        options, facts = provenance.options, provenance.facts
        left_out = _LATER_OPTIONS if _is_as_first_released(provenance) else ()
        settings = {k: _plain(value) for k, value in options.stored().items() if k not in left_out}
        head = {
            "version": provenance.version,
            "database": {
                k: facts["database"][k] for k in ("name", "sequences", "residues", "checksum")
            },
            "options": settings
            | {"filters": facts["options"]["filters"]}
            | describe_scoring(options.scoring),
            "matrix": {
                "letters": LETTERS,
                "scores": options.scoring.matrix.scores[:END, :END].tolist(),
            },
        }
        return _dumps(head)[:-1] + ', "queries": ['

    def render(self, page: HitPage) -> Sequence[Text]:
        names = _ITS_COLUMNS if _is_as_first_released(page.provenance) else COLUMNS
        members = [each for name in names for each in (f', "{name}": ', _json(page[name]))]
        hits = join_rows([',\n{"qseqid": ', *members[1:], "}"])
        fields = zip(*(page.queries[name].tolist() for name in _QUERY_FIELDS), strict=True)
        pieces: list[Text] = []
        for query, values in zip(page.listings(), fields, strict=True):
            if query.opens:
                head = _dumps(dict(zip(_QUERY_FIELDS, values, strict=True)))[:-1]
                pieces.append(f'{"," * bool(query.number)}\n{head}, "hits": ['.encode())
            # The first hit has no comma before it.
            pieces += [hits.stretch(query.rows)[int(query.opens) :], b"]}" * query.closes]
        return [b"".join(pieces)]

    def tail(self, provenance: Provenance[Options]) -> str:
        return "]}\n"


class Page(Json):
    def head(self, provenance: Provenance[Options]) -> str:
        return _template()[0] + super().head(provenance)

    def tail(self, provenance: Provenance[Options]) -> str:
        return super().tail(provenance) + _template()[1]


def _is_as_first_released(provenance: Provenance[Options]) -> bool:
    """Tells whether the first release made these results, or would have, so its bytes are kept."""
    options = provenance.options
    is_new = options.composition or options.is_translated or options.filters_hits
    is_new |= options.max_hsps != 1 or options.is_mirrored
    return provenance.version == _FIRST_RELEASE or not is_new


def _template() -> list[str]:
    """Returns the text of the page before the results, and that after them."""
    html, style, script = (
        (VIEW / name).read_text(encoding="utf-8") for name in ("report.html", "hits.css", "hits.js")
    )
    return html.replace("$style", style).replace("$script", script).split("$results")


def _json(values: Any) -> Column:
    if isinstance(values, Texts):
        return values.map(_dumps)
    if values.dtype != np.float64:
        return np.asarray(values)
    return Texts.of([repr(x) if math.isfinite(x) else "null" for x in values.tolist()])


def _plain(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _dumps(value: Any) -> str:
    """Returns JSON without a `<`, so that no text can end the script element that it stands in."""
    return json.dumps(value).replace("<", "\\u003c")
