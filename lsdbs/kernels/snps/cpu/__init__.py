"""Tests pairs of SNPs on a CPU."""

import numpy as np

from lsdbs.kernels import _native
from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.snps import FINDING, TALLY, Outcome, Request, geometry


def test_tiles(cpu: Cpu, request: Request) -> Outcome:
    findings, tally = np.empty(request.area, FINDING), np.zeros(len(TALLY) + 1, np.int64)
    _native.test_snp_tiles(cpu, request, *(a.view(np.uint8) for a in (geometry(), findings, tally)))
    return Outcome(findings[: tally[-1]].copy(), tally[:-1])
