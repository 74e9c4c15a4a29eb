"""What a task can run on. A device is opened, used and closed by one thread."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels.pair_hmm import Capped, PairHmm
from lsdbs.kernels.problem import PairScorer, Problem, Scanner
from lsdbs.kernels.read_pairs import ReadAligner, ReadProblem
from lsdbs.kernels.simd import Cpu
from lsdbs.kernels.snp_pairs import Outcome, Request

if TYPE_CHECKING:
    from lsdbs.kernels.gpu.card import Card

_OLDEST_GPU = (7, 0)  # the first whose kernels can ask for more shared memory


@dataclass(eq=False)
class Gpu:
    name: str
    address: str  # on the PCI bus, which is the same for all ranks, whatever they can see
    _card: "Card | None" = field(default=None, repr=False)

    def scanner(self, problem: Problem, sieve: bool) -> Scanner:
        from lsdbs.kernels.gpu.scanner import GpuScanner  # these import PyCUDA

        return GpuScanner(self._opened(), problem, sieve)

    def pair_scorer(self, problem: Problem) -> PairScorer:
        from lsdbs.kernels.gpu.pair_scores import GpuPairScorer

        return GpuPairScorer(self._opened(), problem)

    def packed_scores(
        self, problem: Problem, starts: NDArray[np.int64], stops: NDArray[np.int64]
    ) -> NDArray[np.int64]:
        from lsdbs.kernels.gpu.packed_scores import packed_scores

        return packed_scores(self._opened(), problem, starts, stops)

    def pair_hmm(self, sequences: Capped) -> PairHmm:
        from lsdbs.kernels.gpu.pair_hmm import GpuPairHmm

        return GpuPairHmm(self._opened(), sequences)

    def read_aligner(self, problem: ReadProblem) -> ReadAligner:
        from lsdbs.kernels.gpu.read_pairs import GpuReadAligner

        return GpuReadAligner(self._opened(), problem)

    def test_snp_pairs(self, request: Request) -> Outcome:
        from lsdbs.kernels.gpu.snp_pairs import test_tiles

        return test_tiles(self._opened(), request)

    def _opened(self) -> "Card":
        from lsdbs.kernels.gpu.card import Card, naming_failure

        with naming_failure():
            self._card = self._card or Card(self.address)
        return self._card

    def close(self) -> None:
        if self._card is not None:
            self._card.close()
        self._card = None


Device = Cpu | Gpu


def find_gpus() -> tuple[list[Gpu], str]:
    """The usable GPUs, and what is missing if there are none."""
    try:
        import pycuda.driver as cuda
    except ImportError as error:
        if error.name == "pycuda":
            return [], "PyCUDA is not installed; install lsdbs[gpu]"
        return [], f"PyCUDA cannot be loaded: {' '.join(str(error).split())}"
    from lsdbs.kernels.gpu.compiler import find_nvcc

    try:
        cuda.init()
        cards = [cuda.Device(index) for index in range(cuda.Device.count())]
        gpus = [
            Gpu(c.name(), c.pci_bus_id()) for c in cards if c.compute_capability() >= _OLDEST_GPU
        ]
    except cuda.Error as error:
        return [], f"CUDA finds no GPU: {error}"
    if not gpus:
        return [], "CUDA finds no GPU of compute capability 7.0 or later"
    if find_nvcc() is None:
        return [], "nvcc is not on the PATH; load the CUDA toolkit, or set CUDA_HOME"
    return gpus, ""
