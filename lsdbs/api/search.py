from collections.abc import Callable
from contextlib import ExitStack

from lsdbs.analyses.search.analysis import Search
from lsdbs.analyses.search.filters import Filters, Taxids
from lsdbs.analyses.search.options import DEFAULT_TOP, Options
from lsdbs.analyses.search.output.choice import choose_destination
from lsdbs.analyses.search.plot import plotting
from lsdbs.analyses.search.queries import Queries
from lsdbs.analyses.search.report import Output
from lsdbs.analyses.search.results import KeptReports, SearchResults
from lsdbs.analyses.search.sources import Sources
from lsdbs.api.remote import run_remotely
from lsdbs.errors import UsageError
from lsdbs.formats.choice import check_outputs
from lsdbs.formats.files import PathLike, describe, short_name
from lsdbs.formats.folders import anchor, file_for_each
from lsdbs.formats.outputs import claim
from lsdbs.master.cluster import run_on_cluster, run_on_leader
from lsdbs.master.hardware import Resources
from lsdbs.master.master import CHECKPOINT_SECONDS, Master
from lsdbs.master.progress import unwatched
from lsdbs.results.seal import Sealed
from lsdbs.scoring.matrix import is_built_in
from lsdbs.scoring.scheme import load_scoring


def search(
    queries: PathLike,
    database: PathLike | None = None,
    output: PathLike | None = None,
    *,
    outfmt: str | int | None = None,
    top: int = DEFAULT_TOP,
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
) -> SearchResults:
    """Finds each query's best alignments in a database or a FASTA file.

    The options are those of `lsdbs search`. With `output`, hits are written as they are found, and
    a call that was cut off resumes from its checkpoint; without, they are kept in the result.
    `progress` is told what fraction of the scan is done.
    With `server`, the work is sent to `lsdbs serve` at that URL.
    Under MPI every rank makes this call and gets the same result, and only rank 0 writes.
    """

    settings = {
        "top": top,
        "evalue": evalue,
        "db_size": db_size,
        "rank_by": rank_by,
        "keep_ties": keep_ties,
        "mode": mode,
        "window": window,
        "iterations": iterations,
        "inclusion_evalue": inclusion_evalue,
        "composition": composition,
    }

    def lead(master: Master) -> SearchResults:
        if database is None:
            raise UsageError("give a database, or --server")
        sources = Sources.find(queries, query_format)
        filters = Filters.parse(taxids, exclude_taxids, taxonomy, ids)
        inputs = [*sources.formats, *filter(None, (database, matrix, filters.taxonomy, ids))]
        check_outputs(output, outfmt, inputs, save_pssm=save_pssm, plot=plot)
        scoring = load_scoring(matrix, gap_open, gap_extend)
        options = Options.choose(scoring, sources.have_matrices, **settings)
        destination = None if output is None else choose_destination(output, outfmt, options.mode)

        kept = KeptReports()
        with (
            master.producing(destination.anchor if destination else None, checkpoint_every),
            ExitStack() as outputs,
        ):
            given = Queries(sources.read(scoring), master.scratch)
            scoring.check_letters(given.letters, describe(queries))
            sink: Output = (
                outputs.enter_context(destination.open(given.count, inputs))
                if destination
                else kept
            )
            picture, matrices = outputs.enter_context(plotting(plot, options, given.count)), None
            if save_pssm is not None:
                outputs.enter_context(claim(anchor(save_pssm, ".pssm")))
                matrices = outputs.enter_context(
                    file_for_each(save_pssm, given.count, ".pssm", inputs)
                )

            analysis = Search(master, given, database, filters, options, sieve)
            asked = {
                "--outfmt": destination and destination.outfmt,
                "--plot": "on" if picture else "off",
            }
            master.resume(analysis.identity() | asked)
            sink.begin(analysis.origin)
            totals = analysis.run(sink, matrices, picture, progress or unwatched)
            run = master.report()
            sink.end(run)
        if destination is None:
            return SearchResults(analysis.origin, totals, run, kept)
        stored = Sealed.of(destination.path) if destination.format == "hdf5" else None
        return SearchResults(analysis.origin, totals, run, stored)

    def send(url: str) -> SearchResults:
        from lsdbs.analyses.search.output import stored  # h5py is slow to import

        for option, path in {"plot": plot, "save-pssm": save_pssm, "taxonomy": taxonomy}.items():
            if path is not None:
                raise UsageError(f"--{option} cannot be used with --server")
        own_matrix = None if is_built_in(matrix) else matrix
        check_outputs(output, outfmt, [queries, *filter(None, (own_matrix, ids))])
        if output is not None:
            choose_destination(output, outfmt, mode)
        filters = Filters.parse(taxids, exclude_taxids, None, None)
        options = settings | {
            "database": database and short_name(database),
            "query_format": query_format,
            "taxids": filters.taxids or None,
            "exclude_taxids": filters.exclude_taxids or None,
            "matrix": None if own_matrix else matrix,
            "gap_open": gap_open,
            "gap_extend": gap_extend,
            "sieve": sieve,
        }
        files = {"fasta": queries, "matrix": own_matrix, "ids": ids}
        with run_remotely(url, token, "search", files, options, progress) as path:
            summary = stored.read_summary(path)
            if output is None:
                return SearchResults(*summary, list(stored.read_reports(path)))
            SearchResults(*summary, Sealed.of(path)).write(output, outfmt)
        is_hdf5 = choose_destination(output, outfmt, mode).format == "hdf5"
        return SearchResults(*summary, Sealed.of(output) if is_hdf5 else None)

    if server is not None:
        return run_on_leader(lambda: send(server))
    return run_on_cluster(lead, Resources(threads, device, memory))
