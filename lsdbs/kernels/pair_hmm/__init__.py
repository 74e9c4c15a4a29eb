"""The pair HMM: the posterior probability that two residues are aligned."""

from lsdbs.kernels.devices import Cpu, Device
from lsdbs.kernels.pair_hmm.cpu import CpuPosteriorDecoder
from lsdbs.kernels.pair_hmm.problem import (
    CERTAIN,
    LONGEST,
    HmmProblem,
    PosteriorDecoder,
    Posteriors,
    scratch_shape,
)

__all__ = [
    "CERTAIN",
    "LONGEST",
    "HmmProblem",
    "PosteriorDecoder",
    "Posteriors",
    "posterior_decoder",
    "scratch_shape",
]


def posterior_decoder(device: Device, problem: HmmProblem) -> PosteriorDecoder:
    """Returns what runs the forward and backward algorithms on pairs of these sequences."""
    if isinstance(device, Cpu):
        return CpuPosteriorDecoder(device, problem)
    from lsdbs.kernels.gpu.pair_hmm import GpuPosteriorDecoder  # this imports PyCUDA

    return GpuPosteriorDecoder(device.card(), problem)
