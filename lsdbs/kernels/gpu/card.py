"""A GPU's memory and kernels, in the context of the one thread that feeds it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import pycuda.driver as cuda
from numpy.typing import DTypeLike, NDArray

from lsdbs.errors import DeviceError
from lsdbs.kernels.gpu import tuning
from lsdbs.kernels.gpu.compiler import HALVES, SHORTS, Kernel, compiled, shared_bytes
from lsdbs.kernels.gpu.structs import LANES, MOST_THREADS


@contextmanager
def naming_failure() -> Iterator[None]:
    try:
        yield
    except cuda.Error as error:
        raise DeviceError(" ".join(str(error).split())) from None


class _Buffer:
    """Memory on the card that only grows, since freeing it waits for the kernel that runs."""

    def __init__(self) -> None:
        self._memory: Any = None
        self._size = 0
        self.holds: object = None

    def reserve(self, size: int) -> int:
        if size > self._size or self._memory is None:
            self.free()
            self._size = size + size // 8 + 1
            self._memory = cuda.mem_alloc(self._size)
        return int(self._memory)

    def free(self) -> None:
        if self._memory is not None:
            self._memory.free()
        self._memory = self.holds = None


class Card:
    def __init__(self, address: str) -> None:
        device = cuda.Device(address)
        self._context = device.make_context(cuda.ctx_flags.SCHED_BLOCKING_SYNC)  # does not spin
        attribute, (major, minor) = cuda.device_attribute, device.compute_capability()
        self._architecture = f"sm_{major}{minor}"
        self.narrow = SHORTS if major >= 9 else HALVES
        self.blocks: int = device.get_attribute(attribute.MULTIPROCESSOR_COUNT)
        threads = min(device.get_attribute(attribute.MAX_THREADS_PER_BLOCK), MOST_THREADS)
        self.warps: int = threads // LANES
        shared = device.get_attribute(attribute.MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)
        self.row_choices = [rows for rows in tuning.ROW_CHOICES if shared_bytes(rows) <= shared]

        free: int = cuda.mem_get_info()[0]
        database_bytes = int(free * tuning.DATABASE_SHARE)
        self.scratch_bytes = int(free * tuning.SCRATCH_SHARE)
        self.segment_bytes = min(database_bytes // tuning.LEAST_SEGMENTS, tuning.LONGEST_SEGMENT)
        self._most_segments = database_bytes // self.segment_bytes
        self._database: object = None
        self._segments: dict[int, _Buffer] = {}  # by first byte, with the last used last
        self._buffers: dict[str, _Buffer] = {}
        self._kernels: dict[Kernel, Any] = {}
        self._computing, self._copying = cuda.Stream(), cuda.Stream()

    def reserve(self, name: str, size: int) -> int:
        return self._buffers.setdefault(name, _Buffer()).reserve(size)

    def put(self, name: str, array: NDArray[Any]) -> int:
        """Copies an array to the card, unless it was the last to go under this name."""
        address = self.reserve(name, array.nbytes)
        if array.size and self._buffers[name].holds is not array:
            cuda.memcpy_htod(address, _bytes(np.ascontiguousarray(array)))
            self._buffers[name].holds = array
        return address

    def get(self, address: int, count: int, dtype: DTypeLike) -> NDArray[Any]:
        array = np.empty(count, dtype)
        if count:
            cuda.memcpy_dtoh(_bytes(array), address)
        return array

    def segment(self, database: NDArray[np.uint8], start: int, stop: int) -> int:
        """Where some of the database lies on the card. A copy runs beside the kernel, until `wait`.

        Scans go round the database, so when the card is full, the segment that is needed last is
        the one that was used last. That may still be in use, and so the one before it makes way.
        """
        if self._database is not database:
            self._free(self._segments)
            self._database = database
        if start not in self._segments and len(self._segments) == self._most_segments:
            self._segments[start] = self._segments.pop(list(self._segments)[-2])
        buffer = self._segments[start] = self._segments.pop(start, _Buffer())
        address = buffer.reserve(stop - start)
        if buffer.holds != (start, stop):
            cuda.memcpy_htod_async(address, database[start:stop], self._copying)
            buffer.holds = (start, stop)
        return address

    def launch(self, kernel: Kernel, blocks: int, threads: int, arguments: np.void) -> None:
        shared = kernel.shared_bytes
        if kernel not in self._kernels:
            module = cuda.module_from_buffer(compiled(kernel, self._architecture))
            function = self._kernels[kernel] = module.get_function(kernel.name)
            function.set_attribute(cuda.function_attribute.MAX_DYNAMIC_SHARED_SIZE_BYTES, shared)
        self._copying.synchronize()
        shape = {"grid": (blocks, 1), "block": (threads, 1, 1), "shared": shared}
        self._kernels[kernel](arguments, **shape, stream=self._computing)

    def wait(self) -> None:
        self._computing.synchronize()

    def close(self) -> None:
        """PyCUDA must free things on this thread, while the context lasts."""
        with suppress(cuda.Error):  # after a fault, every call reports it again
            self._free(self._segments)
            self._free(self._buffers)
        self._kernels.clear()
        del self._computing, self._copying
        with suppress(cuda.Error):
            self._context.detach()

    @staticmethod
    def _free(buffers: dict[Any, _Buffer]) -> None:
        while buffers:
            buffers.popitem()[1].free()


def _bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    return array.reshape(-1).view(np.uint8)
