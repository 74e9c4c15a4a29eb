"""Tests pairs of SNPs on a CPU."""

import numpy as np

from lsdbs.kernels import _native
from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.snps.problem import FINDING, TALLY, Outcome, Request, geometry


def test_tiles(cpu: Cpu, request: Request) -> Outcome:
    genotypes = request.genotypes
    findings, tally = np.empty(request.area, FINDING), np.zeros(len(TALLY) + 1, np.int64)
    _native.test_snp_tiles(
        cpu.instruction_set,
        genotypes.planes,
        genotypes.totals,
        genotypes.places,
        genotypes.case_words,
        genotypes.samples,
        genotypes.covariates,
        geometry().view(np.uint8),
        request.snps,
        request.tiles,
        request.least_distance,
        request.floor,
        bool(request.screens),
        findings.view(np.uint8),
        tally.view(np.uint8),
        cpu.halted,
    )
    return Outcome(findings[: tally[-1]].copy(), tally[:-1])
