"""Keeps every kernel off a card until it has given the known answers there.

Each variant is machine code of its own, so each is tried, just before its first launch.
"""

import math
import time
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from lsdbs.errors import DeviceError
from lsdbs.kernels.devices import Gpu
from lsdbs.kernels.gpu.card import Card
from lsdbs.kernels.gpu.context import Context
from lsdbs.kernels.gpu.kernel import UNLIMITED, Kernel, Limits


class Gate:
    def __init__(
        self,
        ordinal: int,
        sharers: int,
        halted: NDArray[np.bool_],
        as_device: Callable[[Card], Gpu],
    ) -> None:
        """Makes a context on a card, whose free memory is divided among `sharers` ranks."""
        began = time.perf_counter()
        self._context = Context(ordinal)
        self._room = self._context.free_bytes // sharers
        self._halted, self._as_device = halted, as_device
        self._admitted: set[Kernel] = set()  # with those on trial
        self._launched: set[Kernel] = set()
        self.seconds = time.perf_counter() - began  # spent on anything but the run's own work

    def card(self, limits: Limits = UNLIMITED) -> Card:
        """Returns a card with buffers of its own, all of whose launches pass through here."""
        return Card(self._context, self._room, self._before_launch, limits)

    def close(self) -> None:
        self._context.close()

    def _before_launch(self, kernel: Kernel) -> None:
        if self._halted[0]:
            self._context.wait_for_copies()  # later work may free what these copies read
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
            copies = math.ceil(self._context.multiprocessors * kernel.copies(self._context.warps))
            for limits in kernel.conditions:
                if not kernel.trial.passes(self._as_device(self.card(limits)), copies):
                    raise DeviceError(f"the kernel {kernel} gives wrong results")
            assert kernel in self._launched, f"its trial does not launch {kernel}"
        except BaseException:
            self._admitted.remove(kernel)
            raise
        self.seconds = time.perf_counter() - clock
