"""Does what `search` is asked if its queries are profile HMMs."""

from collections.abc import Mapping
from typing import Any

from lsdbs.analyses.hmm.options import Options
from lsdbs.analyses.hmm.output.outfmt import Outfmt
from lsdbs.analyses.hmm.results import DomainHits
from lsdbs.analyses.search.filters import Filters
from lsdbs.analyses.search.subjects import OpenDatabase, path_of
from lsdbs.api.remote import connect, fetch_results, hmmer_request
from lsdbs.database.blast import files_behind
from lsdbs.errors import UsageError
from lsdbs.formats.extensions import check_outputs
from lsdbs.formats.files import PathLike, short_name
from lsdbs.master.master import Master
from lsdbs.master.progress import unwatched
from lsdbs.results.base import read_file


def search_with_models(
    master: Master,
    models: PathLike,
    subjects: PathLike | OpenDatabase,
    filters: Filters,
    arguments: Mapping[str, Any],
) -> DomainHits:
    from lsdbs.analyses.hmm.analysis import HmmSearch  # it needs pyhmmer

    inputs = [
        models,
        *files_behind(path_of(subjects)),
        *filter(None, (filters.taxonomy, filters.ids)),
    ]
    options, outfmt = _choose(arguments, inputs)
    with master.producing(outfmt.anchor if outfmt else None, arguments["checkpoint_every"]):
        search = HmmSearch(master, options, models, subjects, filters)
        master.resume(search.identity())
        hit_lists = search.hit_lists(arguments["progress"] or unwatched)
        return DomainHits._collect(
            hit_lists, search.provenance, outfmt, master.report, inputs, master.scratch
        )


def send_models(models: PathLike, filters: Filters, arguments: Mapping[str, Any]) -> DomainHits:
    options, outfmt = _choose(arguments, [models])
    if chosen := filters.describe().split():
        raise UsageError(f"with profile HMMs, {chosen[0]} cannot be used with --server")
    database = arguments["database"] and short_name(arguments["database"])
    client, request = (
        connect(arguments["server"], arguments["token"]),
        hmmer_request(options, models, database),
    )
    with fetch_results(client, "hmmer", request, arguments["progress"] or unwatched) as fetched:
        results: DomainHits = read_file(fetched, DomainHits)
        results._source = results._export(outfmt)
    return results


def _choose(arguments: Mapping[str, Any], inputs: list[PathLike]) -> tuple[Options, Outfmt | None]:
    output, outfmt = arguments["output"], arguments["outfmt"]
    check_outputs(output, outfmt, inputs)
    return Options.of_search(arguments), None if output is None else Outfmt.choose(output, outfmt)
