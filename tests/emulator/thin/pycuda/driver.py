"""What lsdbs uses of pycuda.driver, as thin calls of the driver's library."""

import ctypes
import os
import threading
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p
from types import SimpleNamespace

_driver = ctypes.CDLL("libcuda.so.1")
_thread = threading.local()

ctx_flags = SimpleNamespace(SCHED_BLOCKING_SYNC=4)
function_attribute = SimpleNamespace(MAX_DYNAMIC_SHARED_SIZE_BYTES=8)
device_attribute = SimpleNamespace(
    MAX_THREADS_PER_BLOCK=1, MULTIPROCESSOR_COUNT=16, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN=97
)


class Error(Exception):
    pass


def _call(name, *arguments):
    if status := getattr(_driver, name)(*arguments):
        text = c_char_p()
        _driver.cuGetErrorString(status, byref(text))
        raise Error(f"{name.removesuffix('_v2')} failed: {text.value.decode()}")


def _made(kind, name, *arguments):
    _call(name, byref(made := kind()), *arguments)
    return made


class Device:
    def __init__(self, ordinal):
        self._device = _made(c_int, "cuDeviceGet", ordinal)

    def compute_capability(self):
        major = _made(c_int, "cuDeviceComputeCapability", byref(minor := c_int()), self._device)
        return major.value, minor.value

    def get_attribute(self, attribute):
        return _made(c_int, "cuDeviceGetAttribute", attribute, self._device).value

    def make_context(self, flags):
        _thread.context = Context(_made(c_void_p, "cuCtxCreate_v2", flags, self._device))
        return _thread.context


class Context:
    def __init__(self, handle):
        self._handle, self.is_valid = handle, True

    def detach(self):
        self.is_valid = False
        _call("cuCtxDetach", self._handle)

    def __del__(self):
        if self.is_valid:  # as PyCUDA does when a thread ends
            os.write(2, b"The context stack was not empty upon module cleanup.\n")
            os.abort()


class DeviceAllocation:
    def __init__(self, address):
        self._address, self._context = address, _thread.context

    def __int__(self):
        return self._address.value

    def __del__(self):
        if self._context.is_valid:
            _driver.cuMemFree_v2(self._address)


def mem_get_info():
    free = _made(c_size_t, "cuMemGetInfo_v2", byref(total := c_size_t()))
    return free.value, total.value


def mem_alloc(size):
    return DeviceAllocation(_made(c_void_p, "cuMemAlloc_v2", c_size_t(size)))


def _buffer(array):
    assert array.flags.c_contiguous
    return c_void_p(array.ctypes.data), c_size_t(array.nbytes)


def memcpy_htod(address, array):
    _call("cuMemcpyHtoD_v2", c_void_p(address), *_buffer(array))


def memcpy_htod_async(address, array, stream):
    _call("cuMemcpyHtoDAsync_v2", c_void_p(address), *_buffer(array), stream.handle)


def memcpy_dtoh(array, address):
    data, size = _buffer(array)
    _call("cuMemcpyDtoH_v2", data, c_void_p(address), size)


class Stream:
    def __init__(self):
        self.handle = _made(c_void_p, "cuStreamCreate", 0)

    def synchronize(self):
        _call("cuStreamSynchronize", self.handle)


class Function:
    def __init__(self, handle):
        self._handle = handle

    def set_attribute(self, attribute, value):
        _call("cuFuncSetAttribute", self._handle, attribute, value)

    def __call__(self, argument, *, grid, block, shared, stream):
        data = ctypes.create_string_buffer(bytes(memoryview(argument)), argument.itemsize)
        size = c_size_t(len(data))
        extra = (c_void_p * 5)(1, ctypes.addressof(data), 2, ctypes.addressof(size), 0)
        _call("cuLaunchKernel", self._handle, *grid, 1, *block, shared, stream.handle, None, extra)


def module_from_buffer(cubin):
    module = _made(c_void_p, "cuModuleLoadDataEx", cubin, 0, None, None)
    return SimpleNamespace(
        get_function=lambda name: Function(
            _made(c_void_p, "cuModuleGetFunction", module, name.encode())
        )
    )
