"""Takes a file of reads through the ranks, with a job for each batch."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from lsdbs.analyses.reads.batch import Batch, Source
from lsdbs.formats.files import STANDARD, PathLike, checksum
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress, stage
from lsdbs.worker.items import Piece
from lsdbs.worker.job import Job


def can_resume(reads: PathLike) -> bool:
    """A pipe cannot be read a second time, nor be told from another."""
    return reads != STANDARD and Path(reads).is_file()


def resume(master: Master, reads: PathLike, identity: dict[str, object]) -> None:
    if master.keeps_checkpoint:
        master.resume({"file of reads": checksum(reads)} | identity)


def run_batches(
    master: Master,
    source: Source,
    batch_size: int,
    job_for: Callable[[Batch], Callable[[Any], Job[list[Piece]]]],
    deliver: Callable[[Batch, list[Piece]], None],
    progress: Progress,
) -> None:
    """While the ranks work on a batch, rank 0 delivers the one before and reads the next."""
    batches = ((batch, job_for(batch), source.reached) for batch in source.batches(batch_size))
    ahead, behind, before = next(batches, None), None, 0.0
    while ahead:
        batch, make_job, after = ahead
        pieces: list[Piece] = []
        with master.running(make_job, pieces.extend, stage(progress, before, after)):
            if behind:
                deliver(*behind)
            behind, before = (batch, pieces), after
            ahead = next(batches, None)
    if behind:
        deliver(*behind)
