"""Aligns reads to references, and reads their primers and tags."""

from lsdbs.kernels.devices import Cpu, Device
from lsdbs.kernels.gpu.tuning import LEAST_WARP_ROWS
from lsdbs.kernels.reads.cpu import CpuReadAligner
from lsdbs.kernels.reads.problem import (
    BAN,
    DELETED,
    INSERTED,
    PAIR,
    PAIRED,
    TRACE,
    ReadAligner,
    ReadProblem,
    Records,
    integers,
)
from lsdbs.kernels.reads.tags import TOO_MANY, TagReader

__all__ = [
    "BAN",
    "DELETED",
    "INSERTED",
    "LEAST_WARP_ROWS",
    "PAIR",
    "PAIRED",
    "TOO_MANY",
    "TRACE",
    "ReadAligner",
    "ReadProblem",
    "Records",
    "TagReader",
    "integers",
    "read_aligner",
]


def read_aligner(device: Device, problem: ReadProblem) -> ReadAligner:
    """Returns what finds and traces the best local alignments of reads."""
    if isinstance(device, Cpu):
        return CpuReadAligner(device, problem)
    from lsdbs.kernels.gpu.read_pairs import GpuReadAligner  # this imports PyCUDA

    return GpuReadAligner(device.card(), problem)
