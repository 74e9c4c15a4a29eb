"""Posterior probabilities on a CPU, with a pair of sequences in each lane."""

import numpy as np

from lsdbs.kernels import _native
from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.pair_hmm import HmmProblem, Matches, PosteriorDecoder, Windows


class CpuPosteriorDecoder(PosteriorDecoder):
    def __init__(self, cpu: Cpu, problem: HmmProblem) -> None:
        super().__init__(problem)
        self._kernel = _native.Posteriors(cpu, problem)

    def decode(self, windows: Windows) -> Matches:
        counts = np.empty(len(windows), np.int64)
        matches = np.frombuffer(self._kernel.compute(windows, counts), np.uint16)
        return Matches(counts.cumsum() - counts, counts, matches.reshape(-1, 3))
