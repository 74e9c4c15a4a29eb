"""Hits as JSON, and as one HTML page that draws that JSON and loads nothing."""

import math
from collections.abc import Collection, Sequence
from typing import Any

from lsdbs.analyses.search.columns import COLUMNS
from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.output.base import HitFormat
from lsdbs.analyses.search.output.view import SHARED_COLUMNS, json_rows, report_around_json, to_json
from lsdbs.analyses.search.pages import HitPage
from lsdbs.formats.alphabet import END, LETTERS
from lsdbs.results.provenance import Provenance, describe_scoring
from lsdbs.results.writers import Text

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
        return to_json(head)[:-1] + ', "queries": ['

    def render(self, page: HitPage) -> Sequence[Text]:
        hits = json_rows(page, self._hit_columns(page.provenance))
        fields = zip(*(page.queries[name].tolist() for name in _QUERY_FIELDS), strict=True)
        pieces: list[Text] = []
        for query, values in zip(page.listings(), fields, strict=True):
            if query.opens:
                head = to_json(dict(zip(_QUERY_FIELDS, values, strict=True)))[:-1]
                pieces.append(f'{"," * bool(query.number)}\n{head}, "hits": ['.encode())
            # The first hit has no comma before it.
            pieces += [hits.stretch(query.rows)[int(query.opens) :], b"]}" * query.closes]
        return [b"".join(pieces)]

    def tail(self, provenance: Provenance[Options]) -> str:
        return "]}\n"

    def _hit_columns(self, provenance: Provenance[Options]) -> Collection[str]:
        return _ITS_COLUMNS if _is_as_first_released(provenance) else COLUMNS


class Page(Json):
    def head(self, provenance: Provenance[Options]) -> str:
        return report_around_json()[0] + super().head(provenance)

    def tail(self, provenance: Provenance[Options]) -> str:
        return super().tail(provenance) + report_around_json()[1]

    def _hit_columns(self, provenance: Provenance[Options]) -> Collection[str]:
        return *SHARED_COLUMNS, "score", "global_score", "round", "qframe", "full_sseq"


def _is_as_first_released(provenance: Provenance[Options]) -> bool:
    """Tells whether the first release made these results, or would have, so its bytes are kept."""
    options = provenance.options
    is_new = options.composition or options.is_translated or options.filters_hits
    is_new |= options.max_hsps != 1 or options.is_mirrored
    return provenance.version == _FIRST_RELEASE or not is_new


def _plain(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value
