"""Computes the pair HMM's posterior match probabilities for all pairs."""

import math
from collections.abc import Callable

import numpy as np

from lsdbs.analyses.msa.layout import Indices, counting, offsets
from lsdbs.kernels.devices import Device
from lsdbs.kernels.gpu.discovery import GpuSize
from lsdbs.kernels.gpu.tuning import SCRATCH_SHARE
from lsdbs.kernels.pair_hmm import HmmProblem, Posteriors, posterior_decoder, scratch_shape
from lsdbs.worker.items import ItemJob, Piece
from lsdbs.worker.job import Span

_BUNDLE = 16  # pairs that stay together, to fill the lanes of any instruction set
_RESIDUE_BYTES = 20  # about what a pair's matches take, for each residue of its shorter sequence
_PAIR_BYTES = 100


def posterior_bytes(lengths: Indices) -> int:
    """Estimates the bytes that the posteriors of all pairs take."""
    pairs = np.arange(len(lengths))  # in which each sequence is the shorter, longest first
    return int(pairs @ (_RESIDUE_BYTES * np.sort(lengths)[::-1] + _PAIR_BYTES))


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

    def __init__(self, sequences: HmmProblem) -> None:
        self._sequences = sequences
        lengths = sequences.lengths() - 2  # without their caps
        count, edges = len(lengths), offsets(lengths)
        bundles = (np.arange(count)[::-1] + _BUNDLE - 1) // _BUNDLE  # of each row
        self._rows = np.repeat(np.arange(count), bundles)
        self._firsts = self._rows + 1 + _BUNDLE * counting(bundles)
        self._sizes = np.minimum(count - self._firsts, _BUNDLE)
        self._residues = edges[self._firsts + self._sizes] - edges[self._firsts]
        heights = lengths[self._rows]
        super().__init__(heights * self._residues, thread_work=heights * lengths[self._firsts])

    def footprint(self, span: Span) -> int:
        return 3 * _RESIDUE_BYTES * int(self._residues[self.items(span)].sum())

    def runner(self, device: Device) -> Callable[[Span], list[Posteriors]]:
        hmm = posterior_decoder(device, self._sequences)

        def run(span: Span) -> list[Posteriors]:
            items = self.items(span)
            sizes = self._sizes[items]
            columns: Indices = np.repeat(self._firsts[items], sizes)
            columns += counting(sizes)
            return [hmm.posteriors(np.repeat(self._rows[items], sizes), columns)]

        return run
