"""What the host code of every kernel works with: a GPU's memory, its sizes, and its launches."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lsdbs.kernels.gpu import tuning
from lsdbs.kernels.gpu.kernel import Kernel, Limits
from lsdbs.kernels.gpu.memory import Buffer, Segments
from lsdbs.kernels.gpu.structs import COUNTERS, filled

if TYPE_CHECKING:
    from lsdbs.kernels.gpu.context import Context


@dataclass(eq=False)
class Launch:
    kernel: Kernel
    blocks: int
    threads: int  # of a block
    arguments: Mapping[str, float]  # the struct's fields, except the results' and `resumes`
    zeroed: Mapping[str, int] = field(default_factory=dict)  # the bytes of further counters
    meanwhile: Callable[[], object] = lambda: None  # what the host does while the kernel runs


class Card:
    def __init__(
        self, context: "Context", room: int, admit: Callable[[Kernel], None], limits: Limits
    ) -> None:
        """Plans for `room` bytes. `admit` readies a kernel before each launch, or raises."""
        self._context, self.admit, self.limits = context, admit, limits
        self.multiprocessors, self.warps = context.multiprocessors, context.warps
        self.architecture, self.shared_bytes = context.architecture, context.shared_bytes
        self.scratch_bytes = int(room * tuning.SCRATCH_SHARE)
        self.result_bytes = min(int(room * tuning.RESULTS_SHARE), tuning.MOST_RESULT_BYTES)
        self.segments = Segments(context, int(room * tuning.DATABASE_SHARE))
        self.buffers: defaultdict[str, Buffer] = defaultdict(lambda: Buffer(context))

    def reserve(self, name: str, size: int) -> int:
        return self.buffers[name].reserve(size)

    def put(self, **arrays: NDArray[Any]) -> dict[str, int]:
        """Copies arrays to the buffers of these names, and returns their addresses."""
        return {name: self.buffers[name].put(array) for name, array in arrays.items()}

    def get(self, name: str, count: int, dtype: DTypeLike) -> NDArray[Any]:
        return self._context.download(self.reserve(name, 0), count, dtype)

    def run(self, launch: Launch, dtype: DTypeLike, most: int, sure: int = 0) -> NDArray[Any]:
        """Runs a kernel to its end, and returns its results, of which there are `most` at most.

        Room is made at once for `sure` of them. If more come than fit, the kernel is run again.
        """
        self.admit(launch.kernel)
        size, results = np.dtype(dtype).itemsize, self.buffers["results"]
        count = max(min(most, self.result_bytes // size), sure)
        while True:
            address, room = results.reserve(count * size), results.size // size
            if (count := self._count_results(launch, address, room)) <= room:
                return self._context.download(address, count, dtype)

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
            self.admit(launch.kernel)
