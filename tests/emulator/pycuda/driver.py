"""What lsdbs uses of pycuda.driver, and as strict as CUDA.

EMULATED_GPUS lists the cards, as JSON: [{"capability": [9, 0], "memory": 100000}]. A card with
"launches" fails after that many.
"""

import ctypes
import json
import mmap
import os
import tempfile
import threading
from types import SimpleNamespace

_libc = ctypes.CDLL(None)
_thread = threading.local()
_one_kernel_at_a_time = threading.Lock()
_SHARED_BYTES = {(7, 5): 65_536, (8, 0): 166_912, (8, 6): 101_376, (9, 0): 232_448}

ctx_flags = SimpleNamespace(SCHED_BLOCKING_SYNC=4)
function_attribute = SimpleNamespace(MAX_DYNAMIC_SHARED_SIZE_BYTES=8)
device_attribute = SimpleNamespace(
    MAX_THREADS_PER_BLOCK=1, MULTIPROCESSOR_COUNT=16, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN=97
)


class Error(Exception):
    pass


def _cards():
    return json.loads(os.environ.get("EMULATED_GPUS", "[]"))


def init():
    if not _cards():
        raise Error("cuInit failed: no CUDA-capable device is detected")


class Device:
    def __init__(self, which):
        self.index = which if isinstance(which, int) else int(which.split(":")[1])
        self.card = {"capability": (9, 0), "memory": 1 << 28} | _cards()[self.index]

    @staticmethod
    def count():
        return len(_cards())

    def name(self):
        return "emulated sm_{}{}".format(*self.compute_capability())

    def pci_bus_id(self):
        return f"0000:{self.index:02}:00.0"

    def compute_capability(self):
        return tuple(self.card["capability"])

    def get_attribute(self, attribute):
        return {1: 64, 16: 3, 97: _SHARED_BYTES[self.compute_capability()]}[attribute]

    def make_context(self, flags):
        _thread.context = Context(self)
        return _thread.context


class Context:
    def __init__(self, device):
        self.device, self.allocations = device, set()
        self.launches = self.bytes_streamed = 0

    def detach(self):
        assert _thread.context is self
        del _thread.context


def current_context():
    return _thread.context


class DeviceAllocation:
    """Full of rubbish, and followed by a page that faults."""

    def __init__(self, size):
        pages = -(-size // mmap.PAGESIZE) * mmap.PAGESIZE
        self._mapping = mmap.mmap(-1, pages + mmap.PAGESIZE)
        self._mapping.write(b"\xcd" * pages)
        end = ctypes.addressof(ctypes.c_char.from_buffer(self._mapping)) + pages
        _libc.mprotect(ctypes.c_void_p(end), mmap.PAGESIZE, 0)
        self.address, self.size = (end - size) // 16 * 16, size

    def __int__(self):
        return self.address

    def free(self):
        _thread.context.allocations.remove(self)


def mem_get_info():
    total = _thread.context.device.card["memory"]
    return total - sum(a.size for a in _thread.context.allocations), total


def mem_alloc(size):
    if not 0 < size <= mem_get_info()[0]:
        raise Error("cuMemAlloc failed: out of memory")
    allocation = DeviceAllocation(size)
    _thread.context.allocations.add(allocation)
    return allocation


def _checked(address, array):
    assert type(address) is int and array.flags.c_contiguous
    assert any(
        0 <= address - a.address <= a.size - array.nbytes for a in _thread.context.allocations
    )
    return address


def memcpy_htod(address, array):
    ctypes.memmove(_checked(address, array), array.ctypes.data, array.nbytes)


def memcpy_dtoh(array, address):
    ctypes.memmove(array.ctypes.data, _checked(address, array), array.nbytes)


def memcpy_htod_async(address, array, stream):
    _thread.context.bytes_streamed += array.nbytes
    ctypes.memset(_checked(address, array), 0xCD, array.nbytes)
    stream.pending.append(lambda: memcpy_htod(address, array))


class Stream:
    """Does its work as late as it may, so that a missing wait shows."""

    def __init__(self):
        self.pending = []

    def synchronize(self):
        while self.pending:
            self.pending.pop(0)()


class Function:
    def __init__(self, library):
        self._launch, self._most_shared = library.launch, 48 << 10
        self._launch.restype = ctypes.c_char_p

    def set_attribute(self, attribute, value):
        assert attribute == function_attribute.MAX_DYNAMIC_SHARED_SIZE_BYTES
        assert value <= _thread.context.device.get_attribute(97)
        self._most_shared = value

    def __call__(self, argument, *, grid, block, shared, stream):
        assert shared <= self._most_shared and type(grid[0]) is int and grid[0] > 0
        context, data = _thread.context, bytes(memoryview(argument))

        def run():
            context.launches += 1
            if context.launches > context.device.card.get("launches", context.launches):
                raise Error("cuStreamSynchronize failed: uncorrectable ECC error encountered")
            with _one_kernel_at_a_time:
                fault = self._launch(data, len(data), grid[0], block[0], shared)
            assert fault is None, fault

        stream.pending.append(run)


def module_from_buffer(cubin):
    with tempfile.NamedTemporaryFile(suffix=".so") as file:
        file.write(cubin)
        file.flush()
        library = ctypes.CDLL(file.name)
    return SimpleNamespace(get_function=lambda name: name.encode() in cubin and Function(library))
