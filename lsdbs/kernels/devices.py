"""What a task can run on. A device is opened, used and closed by one thread.

A device knows no kernel: each family of kernels has functions that choose its back end for one.
"""

import os
import time
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from lsdbs.errors import LsdbsError
from lsdbs.kernels.gpu.discovery import GpuInfo
from lsdbs.kernels.simd import instruction_sets

if TYPE_CHECKING:
    from lsdbs.kernels.gpu.card import Card
    from lsdbs.kernels.gpu.gate import Gate


def _lowered_flag() -> NDArray[np.bool_]:
    return np.zeros(1, bool)


class _Haltable:
    halted: NDArray[np.bool_]  # an array of one, which native code reads without the GIL

    def halt(self) -> None:
        """Makes kernels raise a RuntimeError at their next pass or launch, from any thread."""
        self.halted[0] = True

    def resume(self) -> None:
        """Undoes `halt`. Call it after the halted work has raised, which cannot be continued."""
        self.halted[0] = False


@dataclass(frozen=True)
class Cpu(_Haltable):
    """One thread's share of a processor."""

    instruction_set: str
    scratch_bytes: int = 32 << 20  # a kernel keeps within these, unless one pair needs more
    halted: NDArray[np.bool_] = field(default_factory=_lowered_flag, compare=False)

    @classmethod
    def choose(cls) -> "Cpu":
        """Returns a CPU with the fastest instruction set, unless LSDBS_SIMD names another."""
        usable = instruction_sets()
        wanted = os.environ.get("LSDBS_SIMD", "").lower() or usable[0]
        if wanted not in usable:
            raise LsdbsError(f"LSDBS_SIMD is {wanted}, but this processor has {', '.join(usable)}")
        return cls(wanted)

    @property
    def name(self) -> str:
        return self.instruction_set

    def clock(self) -> float:
        return time.perf_counter()

    def close(self) -> None:
        pass


@dataclass(eq=False)
class Gpu(_Haltable):
    """A card, whose context is made when it is first used."""

    info: GpuInfo
    sharers: int = 1  # the ranks that use its memory
    halted: NDArray[np.bool_] = field(default_factory=_lowered_flag, repr=False)
    _gate: "Gate | None" = field(default=None, repr=False)
    _card: "Card | None" = field(default=None, repr=False)

    @property
    def name(self) -> str:
        return self.info.name

    def card(self) -> "Card":
        """Returns what the host code of the kernels works with. The first call opens the GPU."""
        if self._card is None:
            from lsdbs.kernels.gpu.gate import Gate  # this imports PyCUDA

            self._gate = Gate(
                self.info.ordinal,
                self.sharers,
                self.halted,
                lambda card: replace(self, _card=card),
            )
            self._card = self._gate.card()
        return self._card

    def clock(self) -> float:
        """Returns a time in seconds that stands still while kernels are compiled and tried."""
        return time.perf_counter() - (self._gate.seconds if self._gate else 0)

    def close(self) -> None:
        if self._gate is not None:
            self._gate.close()
        self._gate = self._card = None


Device = Cpu | Gpu
