"""Computes the pair HMM's posterior match probabilities for all pairs."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from lsdbs.analyses.msa.anchoring import BASE_CELLS, SURVEY_PART, WINDOW_PACE, needs_anchors, survey
from lsdbs.analyses.msa.layout import Indices, counting, offsets
from lsdbs.kernels.devices import Device
from lsdbs.kernels.gpu.discovery import GpuSize
from lsdbs.kernels.gpu.tuning import SCRATCH_SHARE
from lsdbs.kernels.pair_hmm import HmmProblem, Posteriors, posterior_decoder, scratch_shape
from lsdbs.kernels.pair_hmm.averaging import AveragingDecoder
from lsdbs.master.master import Master
from lsdbs.master.memory import require_memory
from lsdbs.master.progress import Progress, stage
from lsdbs.worker.items import ItemJob, Piece
from lsdbs.worker.job import Span

_BUNDLE = 16  # pairs that stay together, to fill the lanes of any instruction set...
_MOST_BUNDLE_CELLS = 1 << 30  # ...unless they would make a task too long
_RESIDUE_BYTES = 20  # about what a pair's matches take, for each residue of its shorter sequence
_ANCHORED_BYTES = 5  # the same, if anchors cover most of the pair
_PAIR_BYTES = 150


def posterior_bytes(lengths: Indices, whole_cells: float = math.inf) -> int:
    """Estimates the bytes that the posteriors of all pairs take, if long ones are anchored."""
    lengths = np.sort(lengths)[::-1]
    pairs = np.arange(len(lengths))  # in which each sequence is the shorter
    residue_bytes = np.where(lengths * lengths > whole_cells, _ANCHORED_BYTES, _RESIDUE_BYTES)
    return int(pairs @ (residue_bytes * lengths + _PAIR_BYTES))


class PairHmmJob(ItemJob[Piece]):
    """This is the base of the jobs that run the pair HMM. A unit is a DP cell."""

    pace = 8e8
    uses_gpu = True

    def gpu_fill(self, span: Span, gpus: GpuSize) -> float:
        """Returns the work that fills the GPUs, which for long pairs their memory limits."""
        length = math.isqrt(int(cells := self.thread_work(span))) + 2
        pairs = SCRATCH_SHARE * gpus.memory / (4 * scratch_shape(length, length, 0).floats)
        return min(gpus.threads, pairs) * cells


class PosteriorJob(PairHmmJob[Posteriors]):
    """Runs the pair HMM on each sequence and all later ones. They must be longest first."""

    piece = Posteriors
    kept = True

    def __init__(self, sequences: HmmProblem, cells: Indices | None = None) -> None:
        """`cells` has those of each pair, row by row, unless all are decoded whole."""
        self._sequences = sequences
        lengths = sequences.sequences.lengths()
        count, edges = len(lengths), offsets(lengths)
        most = lengths[:2].prod() if cells is None else cells.max()
        size = int(np.clip(_MOST_BUNDLE_CELLS // most, 1, _BUNDLE))
        bundles = (np.arange(count)[::-1] + size - 1) // size  # of each row
        self._rows = np.repeat(np.arange(count), bundles)
        self._firsts = self._rows + 1 + size * counting(bundles)
        self._sizes = np.minimum(count - self._firsts, size)
        self._residues = edges[self._firsts + self._sizes] - edges[self._firsts]
        if cells is None:
            heights = lengths[self._rows]
            super().__init__(heights * self._residues, heights * lengths[self._firsts])
        else:
            starts = offsets(self._sizes)[:-1]
            costs = np.add.reduceat(cells, starts) + BASE_CELLS * self._residues
            super().__init__(costs, np.maximum.reduceat(cells, starts))
            self.pace = WINDOW_PACE

    def footprint(self, span: Span) -> int:
        return 3 * _RESIDUE_BYTES * int(self._residues[self.items(span)].sum())

    def runner(self, device: Device) -> Callable[[Span], list[Posteriors]]:
        make = AveragingDecoder if len(self._sequences.profiles) else posterior_decoder
        hmm = make(device, self._sequences)

        def run(span: Span) -> list[Posteriors]:
            items = self.items(span)
            sizes = self._sizes[items]
            columns: Indices = np.repeat(self._firsts[items], sizes)
            columns += counting(sizes)
            return [hmm.posteriors(np.repeat(self._rows[items], sizes), columns)]

        return run


def decode_all_pairs(
    master: Master,
    problem: HmmProblem,
    collect: Callable[[list[Posteriors]], None],
    progress: Progress,
) -> None:
    """Gives `collect` the posteriors of all pairs. The sequences must be longest first."""
    cells, lengths = None, problem.sequences.lengths()
    if needs_anchors(problem):
        rows, columns = np.triu_indices(len(lengths), 1)
        _, anchored, cells = survey(master, problem, rows, columns, stage(progress, 0, SURVEY_PART))
        needed = _RESIDUE_BYTES * int((lengths[columns] - anchored).sum())
        what = f"aligning all pairs of {len(lengths):,} sequences with so few anchors"
        require_memory(master.memory, needed, what)
        progress = stage(progress, SURVEY_PART, 1)
    master.share(problem)
    master.run(partial(PosteriorJob, cells=cells), collect, progress)
