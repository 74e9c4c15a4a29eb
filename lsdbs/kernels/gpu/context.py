"""A CUDA context and the kernels that are loaded in it. It belongs to the thread that made it.

Only this module imports PyCUDA.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import pycuda.driver as cuda
from numpy.typing import DTypeLike, NDArray

from lsdbs.errors import DeviceError
from lsdbs.kernels.gpu.compiler import cached_cubin
from lsdbs.kernels.gpu.kernel import Kernel
from lsdbs.kernels.gpu.structs import LANES, MOST_THREADS


@contextmanager
def _as_device_error() -> Iterator[None]:
    """Turns PyCUDA's errors into a DeviceError of one line."""
    try:
        yield
    except cuda.Error as error:
        raise DeviceError(" ".join(str(error).split())) from None


class Context:
    @_as_device_error()
    def __init__(self, ordinal: int) -> None:
        device, attribute = cuda.Device(ordinal), cuda.device_attribute
        major, minor = device.compute_capability()
        self.architecture: int = 10 * major + minor
        self.multiprocessors: int = device.get_attribute(attribute.MULTIPROCESSOR_COUNT)
        threads = min(device.get_attribute(attribute.MAX_THREADS_PER_BLOCK), MOST_THREADS)
        self.warps: int = threads // LANES  # of the largest block
        self.shared_bytes: int = device.get_attribute(attribute.MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)
        self._functions: dict[Kernel, Any] = {}

        self._context = device.make_context(cuda.ctx_flags.SCHED_BLOCKING_SYNC)  # does not spin
        try:
            self.free_bytes: int = cuda.mem_get_info()[0]
            self._computing, self._copying = cuda.Stream(), cuda.Stream()
        except BaseException:
            self.close()
            raise

    @_as_device_error()
    def load(self, kernel: Kernel) -> None:
        """Compiles a kernel if it is not in the cache, and puts it on the card."""
        module = cuda.module_from_buffer(cached_cubin(kernel, self.architecture))
        function = self._functions[kernel] = module.get_function(kernel.name)
        attribute = cuda.function_attribute.MAX_DYNAMIC_SHARED_SIZE_BYTES
        function.set_attribute(attribute, kernel.shared_bytes)

    @_as_device_error()
    def launch(self, kernel: Kernel, blocks: int, threads: int, arguments: np.void) -> None:
        """Starts a kernel that is loaded, once all copies have arrived."""
        self.wait_for_copies()
        shape = {"grid": (blocks, 1), "block": (threads, 1, 1), "shared": kernel.shared_bytes}
        self._functions[kernel](arguments, **shape, stream=self._computing)

    @_as_device_error()
    def wait(self) -> None:
        self._computing.synchronize()

    @_as_device_error()
    def wait_for_copies(self) -> None:
        self._copying.synchronize()

    @_as_device_error()
    def allocate(self, size: int) -> Any:
        """Returns memory whose `int` is its address. It is freed when the last reference goes."""
        return cuda.mem_alloc(size)

    @_as_device_error()
    def upload(self, address: int, array: NDArray[Any]) -> None:
        cuda.memcpy_htod(address, _bytes(np.ascontiguousarray(array)))

    @_as_device_error()
    def start_upload(self, address: int, array: NDArray[Any]) -> None:
        """Starts a copy that may run beside a kernel. The caller keeps the array until it ends."""
        cuda.memcpy_htod_async(address, _bytes(array), self._copying)

    @_as_device_error()
    def download(self, address: int, count: int, dtype: DTypeLike) -> NDArray[Any]:
        array = np.empty(count, dtype)
        if count:
            cuda.memcpy_dtoh(_bytes(array), address)
        return array

    def close(self) -> None:
        """Frees all that is on the card. PyCUDA aborts the process if a thread ends without this.

        What is freed piece by piece after a fault would print a warning for each piece.
        """
        with suppress(cuda.Error):
            self._context.detach()


def _bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    return array.reshape(-1).view(np.uint8)
