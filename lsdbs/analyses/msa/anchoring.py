"""Finds how well pairs of long nucleotide sequences are anchored, and so what they will cost."""

import logging
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from lsdbs.analyses.msa.layout import Indices
from lsdbs.database.sequences import Sequences
from lsdbs.kernels.devices import Device
from lsdbs.kernels.pair_hmm import HmmProblem, scratch_shape
from lsdbs.kernels.pair_hmm.anchors import plan_windows
from lsdbs.master.master import Master
from lsdbs.master.memory import require_memory
from lsdbs.master.progress import Progress, unwatched
from lsdbs.worker.items import ItemJob
from lsdbs.worker.job import Span

log = logging.getLogger("lsdbs")

WINDOW_PACE = 1e8  # the cells that a thread decodes in a second, a pair at a time
BASE_CELLS = 3  # anchoring a pair takes as long as this many cells for each base of one sequence
SURVEY_PART = 0.005  # of the progress; more would spoil the estimate for a long run

_NOTABLE_SECONDS = 10
_BASE_BYTES = 4  # what a pair's windows take while they are planned, for each of its bases


class Anchoring(NamedTuple):
    """Describes some consecutive pairs."""

    first: Indices  # one number
    anchored: Indices  # the matches of each pair
    cells: Indices  # in its windows


class AnchorJob(ItemJob[Anchoring]):
    """Chains the exact matches of each pair. A unit of its work is a base."""

    piece = Anchoring
    pace = 3e7
    reported = False

    def __init__(
        self, sequences: Sequences, rows: Indices, columns: Indices, whole_cells: float
    ) -> None:
        self._sequences, self._rows, self._columns = sequences, rows, columns
        self._whole_cells = whole_cells
        super().__init__(sequences.lengths(rows) + sequences.lengths(columns))

    def footprint(self, span: Span) -> int:
        return _BASE_BYTES * span.size

    def runner(self, device: Device) -> Callable[[Span], list[Anchoring]]:
        def run(span: Span) -> list[Anchoring]:
            items = self.items(span)
            pairs = self._rows[items], self._columns[items]
            plan = plan_windows(self._sequences, *pairs, self._whole_cells)
            return [Anchoring(np.array([items.start]), plan.anchored(), plan.cells())]

        return run


def anchor_pairs(
    master: Master,
    rows: Indices,
    columns: Indices,
    whole_cells: float = 0,
    progress: Progress = unwatched,
) -> Anchoring:
    """Anchors the pairs that have more than `whole_cells`. Share the sequences beforehand."""
    found = Anchoring(np.zeros(1, np.int64), *np.empty((2, len(rows)), np.int64))

    def collect(pieces: list[Anchoring]) -> None:
        for (first,), anchored, cells in pieces:
            pairs = slice(first, first + len(cells))
            found.anchored[pairs], found.cells[pairs] = anchored, cells

    job = partial(AnchorJob, rows=rows, columns=columns, whole_cells=whole_cells)
    master.run(job, collect, progress)
    return found


def needs_anchors(problem: HmmProblem) -> bool:
    lengths = np.sort(problem.sequences.lengths())
    return len(lengths) > 1 and bool(lengths[-2:].prod() > problem.whole_cells)


def survey(
    master: Master, problem: HmmProblem, rows: Indices, columns: Indices, progress: Progress
) -> Anchoring:
    """Anchors the pairs that the pair HMM is to decode, and says if that will take long."""
    master.share(problem.sequences)
    found = anchor_pairs(master, rows, columns, problem.whole_cells, progress)
    is_loose = found.cells > problem.whole_cells
    if not is_loose.any():
        return found
    pair = found.cells.argmax()
    height = int(problem.sequences.lengths(rows[pair]))
    scratch = 4 * scratch_shape(height, int(found.cells[pair]) // height + 1, 0).floats
    require_memory(master.memory, scratch, f"a sequence of {height:,} bases with few anchors")
    if (seconds := found.cells.sum() / WINDOW_PACE) > _NOTABLE_SECONDS:
        log.info(
            "%s of %s pairs share too few exact matches to be anchored all along, so the alignment"
            " will take about %s of processor time",
            f"{is_loose.sum():,}",
            f"{len(rows):,}",
            f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:,.0f} minutes",
        )
    return found
