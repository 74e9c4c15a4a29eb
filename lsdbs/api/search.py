import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from lsdbs.analyses.search.analysis import Search
from lsdbs.analyses.search.columns import Detail
from lsdbs.analyses.search.filters import Filters, Taxids
from lsdbs.analyses.search.options import INCLUSION_IS_UNUSED, Options
from lsdbs.analyses.search.output.outfmt import Outfmt
from lsdbs.analyses.search.pages import KIND
from lsdbs.analyses.search.plot import plotting
from lsdbs.analyses.search.queries import Queries
from lsdbs.analyses.search.results import SearchResults
from lsdbs.analyses.search.sources import Sources, are_models
from lsdbs.analyses.search.subjects import OpenDatabase, as_subjects, path_of, use_database
from lsdbs.api.calls import run_alone, run_analysis
from lsdbs.api.remote import run_remotely
from lsdbs.database.blast import files_behind
from lsdbs.errors import UsageError
from lsdbs.formats.extensions import check_outputs
from lsdbs.formats.files import PathLike, describe, short_name
from lsdbs.formats.folders import anchor, file_for_each
from lsdbs.formats.outputs import claim
from lsdbs.formats.records import SequenceSource, as_file
from lsdbs.kernels.thinning import Thinning
from lsdbs.master.master import CHECKPOINT_SECONDS, Master
from lsdbs.master.progress import unwatched
from lsdbs.options import naming_keywords
from lsdbs.results.base import read_file, source_of
from lsdbs.results.writers import open_writer

if TYPE_CHECKING:
    from lsdbs.analyses.hmm.results import DomainHits


@naming_keywords(Options)
def search(
    queries: SequenceSource,
    database: SequenceSource | OpenDatabase | None = None,
    output: PathLike | None = None,
    *,
    outfmt: str | int | None = None,
    top: int = 500,
    evalue: float | None = None,
    db_size: int | None = None,
    rank_by: str = "score",
    keep_ties: bool = False,
    mode: str = "local",
    window: tuple[int, int] | str | None = None,
    plot: PathLike | None = None,
    iterations: int = 1,
    inclusion_evalue: float | None = None,
    composition: bool | None = None,
    save_pssm: PathLike | None = None,
    query_format: str | None = None,
    cutoffs: str | None = None,
    query_type: str = "auto",
    genetic_code: int = 1,
    max_hsps: int = 1,
    min_identity: float = 0,
    min_query_coverage: float = 0,
    min_subject_coverage: float = 0,
    filter_hsps: bool = False,
    no_self: bool = False,
    top_per_region: bool = False,
    all_against_all: bool = False,
    reciprocal: bool = False,
    max_identity: float = 100,
    diversity: int = 0,
    taxids: Taxids = None,
    exclude_taxids: Taxids = None,
    taxonomy: PathLike | None = None,
    ids: PathLike | None = None,
    matrix: PathLike = "BLOSUM62",
    gap_open: int | None = None,
    gap_extend: int | None = None,
    sieve: bool = True,
    server: str | None = None,
    token: str | None = None,
    checkpoint_every: float = CHECKPOINT_SECONDS,
    threads: int | None = None,
    device: str = "auto",
    memory: int | str | None = None,
    progress: Callable[[float], None] | None = None,
) -> "SearchResults | DomainHits":
    """Finds each query's best alignments in a database or a FASTA file. DNA is translated.

    A file of profile HMMs gets hmmsearch's own domains, as `DomainHits`.
    The queries and the database may also be SeqRecords, a mapping of names to letters, or pairs.
    With `all_against_all` there is no second set, and the first may be a database too.
    The options are those of `lsdbs search`. With `output`, hits are written as they are found, and
    a call that was cut off resumes from its checkpoint; without, they are kept in the result.
    `progress` is told what fraction of the scan is done.
    With `server`, the work is sent to `lsdbs serve` at that URL.
    Under MPI every rank makes this call and gets the same result, and only rank 0 writes.
    """
    arguments = dict(locals())

    def lead(master: Master) -> "SearchResults | DomainHits":
        filters = Filters.parse(taxids, exclude_taxids, taxonomy, ids)
        given_format = Options.given(arguments).get("query_format")
        if all_against_all:
            _refuse_second_set(database, filters)
            subjects = as_subjects(queries, "queries")
            sources = Sources.of_database(path := path_of(subjects), given_format)
        elif database is None:
            raise UsageError("give a database, or --all-against-all, or --server")
        else:
            path, subjects = as_file(queries, "queries"), as_subjects(database, "database")
            if are_models(path, query_format):
                from lsdbs.api.domains import search_with_models  # other searches do not need it

                return search_with_models(master, path, subjects, filters, arguments)
            sources = Sources.find(path, given_format)
        inputs = [
            *sources.formats,
            *files_behind(path_of(subjects)),
            *filter(None, (matrix, filters.taxonomy, ids)),
        ]
        check_outputs(output, outfmt, inputs, save_pssm=save_pssm, plot=plot)
        options = Options.choose(arguments, sources.have_profiles)
        chosen = None if output is None else Outfmt.choose(output, outfmt, options.mode)
        if chosen and chosen.name not in ("a3m", "hdf5"):
            if inclusion_evalue is not None and options.iterations == 1:
                raise UsageError(INCLUSION_IS_UNUSED)
            _refuse_thinning(arguments)

        with (
            master.producing(chosen.anchor if chosen else None, checkpoint_every),
            ExitStack() as outputs,
        ):
            opened = cache(partial(use_database, master, subjects))
            read = (
                sources.read_stored(opened()[0], options)
                if all_against_all
                else sources.read(options)
            )
            given = Queries(read, options.iterations > 1, master.scratch)
            options = options.for_queries(sources.query_type)
            options.check_queries(given.letters, describe(path))
            if chosen:
                chosen.check(options)
            picture, pssms = outputs.enter_context(plotting(plot, options, given.count)), None
            if save_pssm is not None:
                outputs.enter_context(claim(anchor(save_pssm, ".pssm")))
                pssms = outputs.enter_context(
                    file_for_each(save_pssm, given.count, ".pssm", inputs)
                )

            analysis = Search(master, given, opened(), filters, options)
            asked = {"--outfmt": chosen, "--plot": "on" if picture else "off"}
            if chosen and chosen.name in ("5", "7"):  # their saved pages hold this name
                asked["name of the database"] = short_name(path_of(subjects))
            master.resume(analysis.identity() | asked)
            text = chosen.text_format(given.count, inputs) if chosen else None
            writer = outputs.enter_context(open_writer(output, text, KIND, analysis.provenance))
            detail = text.detail if text else Detail.ROWS
            totals = analysis.run(writer, progress or unwatched, detail, pssms, picture)
            writer.end(run := master.report())
        return SearchResults(analysis.provenance, totals, run, source_of(writer, output, text))

    def send() -> "SearchResults | DomainHits":
        if not isinstance(database, str | os.PathLike | None):
            raise UsageError("with --server, the database is the name of one there")
        path = as_file(queries, "queries")
        if are_models(path, query_format):
            from lsdbs.api.domains import send_models  # other searches do not need it

            return send_models(
                path, Filters.parse(taxids, exclude_taxids, taxonomy, ids), arguments
            )
        filters = Filters.parse(taxids, exclude_taxids, None, None)
        check_outputs(output, outfmt, [path, *filter(None, (matrix, ids))])
        chosen = None if output is None else Outfmt.choose(output, outfmt, mode, warns=False)
        if chosen and chosen.name not in ("a3m", "hdf5"):
            _refuse_thinning(arguments)
        taxa = {"taxids": filters.taxids or None, "exclude_taxids": filters.exclude_taxids or None}
        fields = {"fasta": path, "database": database and short_name(database)}
        with run_remotely("search", Options, arguments | taxa, **fields) as fetched:
            results: SearchResults = read_file(fetched, SearchResults)
            results._move_to(output, outfmt)
        return results

    if server is not None:
        return run_alone(send, arguments)
    return run_analysis(lead, arguments)


def _refuse_second_set(database: object, filters: Filters) -> None:
    if database is not None:
        raise UsageError("--all-against-all takes one set of sequences; for two, see --reciprocal")
    if chosen := filters.describe().split():
        raise UsageError(
            f"{chosen[0]} cannot be used with --all-against-all; `lsdbs getseq` extracts a subset"
        )


def _refuse_thinning(arguments: Mapping[str, Any]) -> None:
    if any(arguments[name] not in (None, off) for name, off in Thinning()._asdict().items()):
        raise UsageError("--max-identity and --diversity thin an a3m, so they need --outfmt a3m")
