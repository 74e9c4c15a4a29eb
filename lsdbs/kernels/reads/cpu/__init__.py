"""Aligns reads on a CPU, with a pair of a read and a reference in each lane."""

import numpy as np

from lsdbs.kernels import _native
from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.reads import TRACE, ReadProblem, Records, Traces


class CpuReadAligner:
    def __init__(self, cpu: Cpu, problem: ReadProblem) -> None:
        self._kernel = _native.ReadAligner(cpu, problem, problem.scheme.view(np.uint8))

    def find(self, pairs: Records, bans: Records) -> None:
        self._kernel.find(pairs.view(np.uint8), bans.view(np.uint8))

    def trace(self, pairs: Records, bans: Records) -> Traces:
        records, starts = np.zeros(len(pairs), TRACE), np.empty(len(pairs), np.int64)
        pairs_bytes, ban_bytes, trace_bytes = (a.view(np.uint8) for a in (pairs, bans, records))
        return Traces(
            records, starts, self._kernel.trace(pairs_bytes, ban_bytes, trace_bytes, starts)
        )
