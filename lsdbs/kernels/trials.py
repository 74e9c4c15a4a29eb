"""Small fixed problems on which a device must agree with the plain C++ kernels, bit for bit.

A problem is run in many copies, so that it reaches all the lanes or multiprocessors of a device.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsdbs.database.sequences import Sequences
from lsdbs.formats.alphabet import encode
from lsdbs.kernels.devices import Cpu, Device
from lsdbs.scoring.background import AMINO_ACIDS

BUNDLE = 64  # sequences or pairs, of which a workload has a whole number

Answers = list[NDArray[Any]]  # each with a row for each copy

PLAIN = Cpu("plain")


class Workload(NamedTuple):
    run: Callable[[], object]
    units: int


@dataclass(frozen=True)
class Trial:
    name: str
    solve: Callable[[Device, int], Answers]  # for so many copies
    workload: Callable[[Device, int], Workload]  # of so many bundles, to be timed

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


def random_letters(seed: int, length: int, letters: str = AMINO_ACIDS) -> bytes:
    return encode("".join(random.Random(seed).choices(letters, k=length)))


def relative(codes: bytes, seed: int) -> bytes:
    """Returns the sequence with a few letters changed, some left out and some repeated."""
    rng, third = random.Random(seed), len(codes) // 3
    changed = bytes(rng.choice(codes) if rng.random() < 0.1 else code for code in codes)
    return changed[:third] + changed[third + seed % 4 : 2 * third] + changed[2 * third - seed % 3 :]


def repeated(sequences: Sequences, copies: int) -> Sequences:
    ends = np.cumsum(np.tile(np.diff(sequences.offsets), copies))
    return Sequences(np.tile(sequences.codes, copies), np.append(0, ends))


def random_proteins(count: int, length: int) -> Sequences:
    return Sequences.pack([random_letters(length + seed, length) for seed in range(count)])


def gathered(values: NDArray[Any], starts: NDArray[Any], counts: NDArray[Any]) -> NDArray[Any]:
    """Returns a row for each stretch of the values, which is filled up with zeros."""
    steps = np.arange(min(counts.max(), len(values)))
    inside = steps < counts[:, None]
    return np.asarray(values[(starts[:, None] + steps) * inside] * inside)
