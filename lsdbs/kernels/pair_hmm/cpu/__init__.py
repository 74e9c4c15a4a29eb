"""Posterior probabilities on a CPU, with a pair of sequences in each lane."""

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels import _native
from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.pair_hmm import HmmProblem, Posteriors


class CpuPosteriorDecoder:
    def __init__(self, cpu: Cpu, problem: HmmProblem) -> None:
        self._kernel = _native.Posteriors(cpu, problem)

    def posteriors(self, rows: NDArray[np.int64], columns: NDArray[np.int64]) -> Posteriors:
        counts = np.empty(len(rows), np.int64)
        matches = np.frombuffer(self._kernel.compute(rows, columns, counts), np.uint16)
        return Posteriors(rows, columns, counts.cumsum() - counts, counts, matches.reshape(-1, 3))
