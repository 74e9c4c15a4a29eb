"""Writes domains as JSON, in the shape of a search's, and as one HTML page that draws it."""

from collections.abc import Iterable, Iterator

from lsdbs.analyses.hmm.columns import COLUMNS
from lsdbs.analyses.hmm.hits import HitList
from lsdbs.analyses.hmm.options import Options
from lsdbs.analyses.hmm.pages import pages_of
from lsdbs.analyses.search.output.view import (
    SHARED_COLUMNS,
    json_rows,
    report_around_json,
    to_json,
)
from lsdbs.formats.fasta import clean_header
from lsdbs.formats.files import to_text
from lsdbs.results.provenance import Provenance

_ROWS = "match_row", "posterior_row"


def as_json(hit_lists: Iterable[HitList], provenance: Provenance[Options]) -> Iterator[str]:
    return _json(hit_lists, provenance, [*COLUMNS, *_ROWS])


def as_html(hit_lists: Iterable[HitList], provenance: Provenance[Options]) -> Iterator[str]:
    before, after = report_around_json()
    yield before
    yield from _json(
        hit_lists, provenance, [*SHARED_COLUMNS, "full_evalue", "full_bitscore", "included", *_ROWS]
    )
    yield after


def _json(
    hit_lists: Iterable[HitList], provenance: Provenance[Options], columns: list[str]
) -> Iterator[str]:
    """Of jackhmmer's rounds, it has only each query's last."""
    options = provenance.options.stored() | {"filters": provenance.facts["options"]["filters"]}
    database = {name: provenance.facts["database"][name] for name in ("name", "checksum")}
    yield to_json({"version": provenance.version, "database": database, "options": options})[:-1]
    yield ', "queries": ['
    for number, hit_list in enumerate(each for each in hit_lists if each.summary.is_last):
        summary, query = hit_list.summary, hit_list.summary.query
        head = {"title": clean_header(query.title), "length": query.length, "rounds": summary.round}
        head["cut_short"] = summary.listed < summary.reported
        head |= {"sequence": summary.letters} if provenance.options.builds_models else {}
        yield f'{"," * bool(number)}\n{to_json(head)[:-1]}, "hits": ['
        for place, page in enumerate(filter(len, pages_of(hit_list))):
            yield to_text(json_rows(page, columns).data.data)[place == 0 :]
        yield "]}"
    yield "]}\n"
