"""Small fixed problems on which a device must agree with the plain C++ kernels, bit for bit.

A problem is run in many copies, so that it reaches all the lanes or multiprocessors of a device.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels.devices import Cpu, Device

BUNDLE = 64  # sequences or pairs, of which a workload has a whole number

Answers = list[NDArray[Any]]  # each with a row for each copy

PLAIN = Cpu("plain")


class Workload(NamedTuple):
    run: Callable[[], object]
    units: int  # the cells that a run computes or, for SNPs, its pairs times their samples


@dataclass(frozen=True)
class Trial:
    name: str
    solve: Callable[[Device, int], Answers]  # takes the number of copies
    workload: Callable[[Device, int], Workload]  # takes the number of bundles, and is timed

    def passes(self, device: Device, copies: int) -> bool:
        known = self._known
        try:
            found = self.solve(device, copies)
        except (IndexError, ValueError, MemoryError):  # from following a wrong place or count
            return False
        return all(
            theirs.tobytes() == ours.tobytes() * copies
            for theirs, ours in zip(found, known, strict=True)
        )

    @cached_property
    def _known(self) -> Answers:
        return self.solve(PLAIN, 1)


def gathered(values: NDArray[Any], starts: NDArray[Any], counts: NDArray[Any]) -> NDArray[Any]:
    """Returns a row for each stretch of the values, which is filled up with zeros."""
    steps = np.arange(min(counts.max(), len(values)))
    inside = steps < counts[:, None]
    return np.asarray(values[(starts[:, None] + steps) * inside] * inside)
