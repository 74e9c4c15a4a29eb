"""Takes a file of reads through the ranks, with a job for each batch."""

from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from lsdbs.analyses.reads.batch import Batch, ReadFile
from lsdbs.formats.files import STANDARD, PathLike, checksum
from lsdbs.master.master import Master, Pending
from lsdbs.master.progress import Progress, rising, stage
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
    source: ReadFile,
    batch_size: int,
    job_for: Callable[[Batch], Callable[[Any], Job[list[Piece]]]],
    deliver: Callable[[Batch, list[Piece]], None],
    progress: Progress,
) -> None:
    """While the ranks work on a batch, rank 0 delivers the one before and reads the next."""
    under_way: deque[tuple[Pending, Batch, list[Piece]]] = deque()
    before, advance = 0.0, rising(progress)

    def finish_oldest() -> None:
        pending, batch, pieces = under_way.popleft()
        pending.wait()
        deliver(batch, pieces)

    for batch in source.batches(batch_size):
        pieces: list[Piece] = []
        part, before = stage(advance, before, source.reached), source.reached
        under_way.append((master.submit(job_for(batch), pieces.extend, part), batch, pieces))
        if len(under_way) > 1:
            finish_oldest()
    if under_way:
        finish_oldest()
