"""What a task can run on. A device is opened, used and closed by one thread."""

import time
from dataclasses import dataclass, field, replace
from threading import Event
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels.gpu.discovery import GpuInfo
from lsdbs.kernels.pair_hmm import Capped, PairHmm
from lsdbs.kernels.problem import PairScorer, Problem, Scanner
from lsdbs.kernels.read_pairs import ReadAligner, ReadProblem
from lsdbs.kernels.simd import Cpu
from lsdbs.kernels.snp_pairs import Outcome, Request

if TYPE_CHECKING:
    from lsdbs.kernels.gpu.card import Card
    from lsdbs.kernels.gpu.gate import Gate


@dataclass(eq=False)
class Gpu:
    """Its context is made when it is first used, and no kernel counts before it has been tried."""

    info: GpuInfo
    sharers: int = 1  # the ranks that use its memory
    _halted: Event = field(default_factory=Event, repr=False)
    _gate: "Gate | None" = field(default=None, repr=False)
    _card: "Card | None" = field(default=None, repr=False)

    @property
    def name(self) -> str:
        return self.info.name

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

    def verify_variants(self, trial: str) -> None:
        """Puts each variant of a kernel through the trial of this name, or raises a DeviceError."""
        self._opened()
        assert self._gate
        self._gate.admit_all(trial)

    def clock(self) -> float:
        """Returns a time in seconds that stands still while kernels are compiled and tried."""
        return time.perf_counter() - (self._gate.seconds if self._gate else 0)

    def halt(self) -> None:
        """Any thread may call this. The next launch then raises a RuntimeError."""
        self._halted.set()

    def close(self) -> None:
        if self._gate is not None:
            self._gate.close()
        self._gate = self._card = None

    def _opened(self) -> "Card":
        if self._card is None:
            from lsdbs.kernels.gpu.gate import Gate

            self._gate = Gate(
                self.info.ordinal,
                self.sharers,
                self._halted,
                lambda card: replace(self, _card=card),
            )
            self._card = self._gate.card()
        return self._card


Device = Cpu | Gpu

__all__ = ["Cpu", "Device", "Gpu"]
