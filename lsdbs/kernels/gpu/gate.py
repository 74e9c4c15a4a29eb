"""Keeps every kernel off a card until it has given the known answers there.

Each variant is machine code of its own, so each is tried, just before its first launch.
"""

import time
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from lsdbs.errors import DeviceError
from lsdbs.kernels.devices import Gpu
from lsdbs.kernels.gpu.card import Card, Limits
from lsdbs.kernels.gpu.context import Context, naming_failure
from lsdbs.kernels.gpu.variants import (
    INTS,
    Kernel,
    PairHmmKernel,
    ReadKernel,
    ScanKernel,
    describe,
    every_kernel,
)
from lsdbs.kernels.pair_hmm.trials import PAIR_HMM
from lsdbs.kernels.pairwise.trials import DISTANCES, EXACT, GLOBAL, SIEVE, SUBJECTS
from lsdbs.kernels.reads.trials import LONG_REFERENCES, READS
from lsdbs.kernels.snps.trials import SNP_PAIRS
from lsdbs.kernels.trials import Trial

_COPIES_FOR_A_BLOCK = 3  # of the trials in which each thread has a pair
_UNLIMITED = Limits()
_IN_SLABS_WITH_PAUSES = Limits(strips=4, words=2000)


class Gate:
    def __init__(
        self,
        ordinal: int,
        sharers: int,
        halted: NDArray[np.bool_],
        as_device: Callable[[Card], Gpu],
    ) -> None:
        """Makes a context on a card whose free memory so many ranks share."""
        began = time.perf_counter()
        with naming_failure():
            self._context = Context(ordinal)
        self._room = self._context.free_bytes // sharers
        self._halted, self._as_device = halted, as_device
        self._admitted: set[Kernel] = set()  # with those on trial
        self._launched: set[Kernel] = set()
        self.seconds = time.perf_counter() - began  # spent on anything but the run's own work

    def card(self, limits: Limits = _UNLIMITED) -> Card:
        """Returns a card with buffers of its own, all of whose launches pass through here."""
        return Card(self._context, self._room, self._before_launch, limits)

    def admit_all(self, trial: str) -> None:
        with naming_failure():
            for kernel in every_kernel(self._context.architecture, self._context.shared_bytes):
                if self._trial_of(kernel)[0].name == trial:
                    self._admit(kernel)

    def close(self) -> None:
        self._context.close()

    def _before_launch(self, kernel: Kernel) -> None:
        if self._halted[0]:
            self._context.copying.synchronize()  # later work may free what these copies read
            raise RuntimeError("halted")
        self._admit(kernel)
        self._launched.add(kernel)

    def _admit(self, kernel: Kernel) -> None:
        if kernel in self._admitted:
            return
        clock = time.perf_counter() - self.seconds  # one trial may set off another
        self._context.load(kernel)
        self._admitted.add(kernel)
        try:
            trial, copies, conditions = self._trial_of(kernel)
            if not all(trial.passes(self._as_device(self.card(c)), copies) for c in conditions):
                raise DeviceError(f"the kernel {describe(kernel)} gives wrong results")
            assert kernel in self._launched, f"its trial does not launch {describe(kernel)}"
        except BaseException:
            self._admitted.remove(kernel)
            raise
        self.seconds = time.perf_counter() - clock

    def _trial_of(self, kernel: Kernel) -> tuple[Trial, int, list[Limits]]:
        """Returns a trial, enough copies for a block on each multiprocessor, and its conditions."""
        copies = self._context.multiprocessors
        match kernel:
            case ScanKernel(number, tiling, width, is_global):
                if is_global or width > 1:
                    trial = GLOBAL if is_global else SIEVE
                else:
                    trial = DISTANCES if number == INTS else EXACT
                copies = -(-copies * self._context.warps * tiling.subjects // SUBJECTS)
                return trial, copies, [Limits(number, tiling)]
            case ReadKernel(team=1):
                trial, copies = READS, copies * _COPIES_FOR_A_BLOCK
            case ReadKernel():
                trial = LONG_REFERENCES
            case PairHmmKernel():
                trial, copies = PAIR_HMM, copies * _COPIES_FOR_A_BLOCK
            case _:
                return SNP_PAIRS, copies, [_UNLIMITED]
        return trial, copies, [_UNLIMITED, _IN_SLABS_WITH_PAUSES]
