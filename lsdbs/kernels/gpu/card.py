"""What the host code of every kernel works with: a GPU's memory, its sizes, and its launches."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lsdbs.kernels.gpu import tuning
from lsdbs.kernels.gpu.context import Context
from lsdbs.kernels.gpu.memory import Buffer, Segments, download
from lsdbs.kernels.gpu.structs import COUNTERS, filled
from lsdbs.kernels.gpu.variants import Kernel, Number, Tiling, fastest_number, tilings


@dataclass(eq=False)
class Launch:
    kernel: Kernel
    blocks: int
    threads: int  # of a block
    arguments: Mapping[str, float]  # but for those of the results, and `resumes`
    zeroed: Mapping[str, int] = field(default_factory=dict)  # the bytes of further counters
    meanwhile: Callable[[], object] = lambda: None  # what the host does while the kernel runs


class Limits(NamedTuple):
    """These make a small problem take the paths that otherwise only others would."""

    narrow: Number | None = None
    tiling: Tiling | None = None
    strips: int = 1 << 30  # that a team sweeps in a launch
    words: int = 1 << 40  # of a team's scratch


class Card:
    def __init__(
        self, context: Context, room: int, admit: Callable[[Kernel], None], limits: Limits
    ) -> None:
        """It plans for `room` bytes. `admit` is called before each launch, and may raise."""
        self._context, self._admit, self.limits = context, admit, limits
        self.multiprocessors, self.warps = context.multiprocessors, context.warps
        self.narrow = limits.narrow or fastest_number(context.architecture)
        self.scratch_bytes = int(room * tuning.SCRATCH_SHARE)
        self.result_bytes = min(int(room * tuning.RESULTS_SHARE), tuning.MOST_RESULT_BYTES)
        self.segments = Segments(int(room * tuning.DATABASE_SHARE), context.copying)
        self.buffers: defaultdict[str, Buffer] = defaultdict(Buffer)

    def tilings(self, number: Number, is_global: bool) -> list[Tiling]:
        possible = tilings(number, is_global, self._context.shared_bytes)
        return [tiling for tiling in possible if tiling == self.limits.tiling] or possible

    def reserve(self, name: str, size: int) -> int:
        return self.buffers[name].reserve(size)

    def put(self, **arrays: NDArray[Any]) -> dict[str, int]:
        """Copies arrays to the buffers of these names, and returns their addresses."""
        return {name: self.buffers[name].put(array) for name, array in arrays.items()}

    def get(self, name: str, count: int, dtype: DTypeLike) -> NDArray[Any]:
        return download(self.reserve(name, 0), count, dtype)

    def run(self, launch: Launch, dtype: DTypeLike, most: int, sure: int = 0) -> NDArray[Any]:
        """Runs a kernel to its end, and returns its results, of which there are `most` at most.

        It has room for all that are `sure`, and for as many as any kernel has needed before.
        """
        self._admit(launch.kernel)
        size, results = np.dtype(dtype).itemsize, self.buffers["results"]
        count = max(min(most, self.result_bytes // size), sure)
        while True:
            address, room = results.reserve(count * size), results.size // size
            if (count := self._count_results(launch, address, room)) <= room:
                return download(address, count, dtype)

    def _count_results(self, launch: Launch, address: int, room: int) -> int:
        """Launches the kernel again and again, for as long as any of its threads pauses."""
        sizes = {**launch.zeroed, "counters": COUNTERS.itemsize}
        counters = self.put(**{name: np.zeros(size, np.uint8) for name, size in sizes.items()})
        fields, pauses = {**launch.arguments, **counters, "results": address, "room": room}, 0
        while True:
            arguments = filled(launch.kernel.arguments, fields | {"resumes": pauses > 0})
            self._context.launch(launch.kernel, launch.blocks, launch.threads, arguments)
            launch.meanwhile()
            self._context.wait()
            (counts,) = self.get("counters", 1, COUNTERS)
            if counts["pauses"] <= pauses:
                return int(counts["results"])
            pauses = int(counts["pauses"])
            self._admit(launch.kernel)
