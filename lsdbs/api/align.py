from collections.abc import Callable
from contextlib import nullcontext

from lsdbs.analyses.reads.analysis import Analysis, read_references
from lsdbs.analyses.reads.batch import Source
from lsdbs.analyses.reads.options import Options, choose_scoring
from lsdbs.analyses.reads.output.choice import choose, open_output
from lsdbs.analyses.reads.report import Origin, Report
from lsdbs.analyses.reads.results import ReadHits
from lsdbs.analyses.reads.stream import can_resume, resume
from lsdbs.formats.choice import check_outputs
from lsdbs.formats.files import PathLike, describe
from lsdbs.master.cluster import run_on_cluster
from lsdbs.master.hardware import Resources
from lsdbs.master.master import CHECKPOINT_SECONDS, Master
from lsdbs.master.progress import unwatched
from lsdbs.results.base import Kept
from lsdbs.results.seal import Sealed
from lsdbs.version import VERSION


def align(
    reads: PathLike,
    references: PathLike,
    output: PathLike | None = None,
    *,
    outfmt: str | None = None,
    strand: str = "both",
    hits: int = 1,
    best: bool = False,
    rank_by: str = "score",
    min_score: int = 0,
    min_base_score: float = 0,
    min_relative_score: float = 0,
    min_identity: float = 0,
    min_read_coverage: float = 0,
    min_reference_coverage: float = 0,
    alphabet: str = "auto",
    match: int | None = None,
    mismatch: int | None = None,
    matrix: PathLike | None = None,
    gap_open: int | None = None,
    gap_extend: int | None = None,
    checkpoint_every: float = CHECKPOINT_SECONDS,
    threads: int | None = None,
    device: str = "auto",
    memory: int | str | None = None,
    progress: Callable[[float], None] | None = None,
) -> ReadHits:
    """Aligns each read with each reference, in full detail.

    The options are those of `lsdbs align`. `output`, `progress` and MPI work as in `search`.
    """
    minimums = {
        "score": min_score,
        "base_score": min_base_score,
        "relative_score": min_relative_score,
        "identity": min_identity,
        "read_coverage": min_read_coverage,
        "reference_coverage": min_reference_coverage,
    }

    def lead(master: Master) -> ReadHits:
        check_outputs(output, outfmt, [reads, references, *filter(None, [matrix])])
        chosen = "" if output is None else choose(output, outfmt)
        targets, letters = read_references(references, alphabet, matrix)
        scoring = choose_scoring(letters, matrix, match, mismatch, gap_open, gap_extend)
        filters = {name: least for name, least in minimums.items() if least}
        options = Options(scoring, letters, strand, hits, best, rank_by, filters)
        origin, kept = Origin(VERSION, options, targets), Kept[Report]()
        analysis = Analysis(master, origin, describe(references))
        source = Source(reads)
        with (
            master.producing(output, checkpoint_every * can_resume(reads)),
            nullcontext(kept) if output is None else open_output(output, chosen, origin) as sink,
        ):
            resume(master, reads, analysis.identity())
            analysis.run(source, sink, progress or unwatched)
            sink.end(run := master.report())
        stored = Sealed.of(output) if output is not None and chosen == "hdf5" else None
        return ReadHits(origin, analysis.totals, run, kept if output is None else stored)

    return run_on_cluster(lead, Resources(threads, device, memory))
