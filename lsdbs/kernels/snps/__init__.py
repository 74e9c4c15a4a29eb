"""Tests pairs of SNPs for an interaction in a study of cases and controls."""

from lsdbs.kernels.devices import Cpu, Device
from lsdbs.kernels.snps import cpu
from lsdbs.kernels.snps.problem import (
    FINDING,
    MISSING,
    MOST_COVARIATES,
    TALLY,
    Floats,
    Genotypes,
    Outcome,
    PValues,
    Records,
    Request,
    areas,
    pack,
    padded,
)

__all__ = [
    "FINDING",
    "MISSING",
    "MOST_COVARIATES",
    "TALLY",
    "Floats",
    "Genotypes",
    "Outcome",
    "PValues",
    "Records",
    "Request",
    "areas",
    "find_interactions",
    "pack",
    "padded",
]


def find_interactions(device: Device, request: Request) -> Outcome:
    """Tests the pairs in the request's tiles, and returns those that reach its floor."""
    if isinstance(device, Cpu):
        return cpu.test_tiles(device, request)
    from lsdbs.kernels.gpu import snp_pairs as gpu  # this imports PyCUDA

    return gpu.test_tiles(device.card(), request)
