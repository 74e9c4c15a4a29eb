from collections.abc import Callable
from contextlib import nullcontext

from lsdbs.formats.choice import check_outputs
from lsdbs.formats.files import PathLike
from lsdbs.formats.seal import Sealed
from lsdbs.master.cluster import run_on_cluster
from lsdbs.master.hardware import Resources
from lsdbs.master.master import CHECKPOINT_SECONDS, Master
from lsdbs.master.progress import unwatched
from lsdbs.scoring.scheme import load_scoring
from lsdbs.search.analysis import Search
from lsdbs.search.options import DEFAULT_TOP, Options, default_evalue
from lsdbs.search.output.choice import choose_destination
from lsdbs.search.results import InMemory, SearchResults


def search(
    queries: PathLike,
    database: PathLike,
    output: PathLike | None = None,
    *,
    outfmt: str | int | None = None,
    top: int = DEFAULT_TOP,
    evalue: float | None = None,
    db_size: int | None = None,
    rank_by: str = "score",
    keep_ties: bool = False,
    matrix: PathLike = "BLOSUM62",
    gap_open: int | None = None,
    gap_extend: int | None = None,
    sieve: bool = True,
    checkpoint_every: float = CHECKPOINT_SECONDS,
    threads: int | None = None,
    device: str = "auto",
    memory: int | str | None = None,
    progress: Callable[[float], None] | None = None,
) -> SearchResults:
    """Finds each query's best local alignments in a database or a FASTA file.

    The options are those of `lsdbs search`. With `output`, hits are written as they are found, and
    a call that was cut off resumes from its checkpoint; without, they are kept in the result.
    `progress` is told what fraction of the scan is done.
    Under MPI every rank makes this call and gets the same result, and only rank 0 writes.
    """

    def lead(master: Master) -> SearchResults:
        check_outputs(output, outfmt, None, [queries, database, matrix])
        destination = None if output is None else choose_destination(output, outfmt)
        scoring = load_scoring(matrix, gap_open, gap_extend)
        cut = default_evalue(scoring) if evalue is None else float(evalue)
        options = Options(scoring, top, cut, db_size, rank_by, keep_ties)

        kept = InMemory()
        with (
            master.producing(output, checkpoint_every),
            destination.open() if destination else nullcontext(kept) as sink,
        ):
            analysis = Search(master, queries, database, options, sieve)
            master.resume(analysis.identity() | {"--outfmt": destination and destination.outfmt})
            sink.begin(analysis.origin)
            totals = analysis.run(sink, progress or unwatched)
            run = master.report()
            sink.end(run)
        if destination is None:
            return SearchResults(analysis.origin, totals, run, kept.reports)
        stored = Sealed.of(destination.path) if destination.format == "hdf5" else None
        return SearchResults(analysis.origin, totals, run, stored)

    return run_on_cluster(lead, Resources(threads, device, memory))
