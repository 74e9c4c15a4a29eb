"""Finds the GPUs that this process can see, and says why any of them cannot be used.

It asks the driver itself: PyCUDA may be what is missing, and cannot tell MIG slices apart.
"""

import ctypes
from collections.abc import Callable
from ctypes import byref, c_char_p, c_int, c_size_t
from importlib import import_module
from typing import NamedTuple

from lsdbs.errors import DeviceError
from lsdbs.kernels.gpu import nvrtc
from lsdbs.kernels.gpu.structs import MOST_THREADS

_OLDEST_ARCHITECTURE = 70  # the first whose kernels can ask for more shared memory

# As in cuda.h.
_STUB_LIBRARY, _NO_DEVICE = 34, 100
_MULTIPROCESSOR_COUNT, _CAPABILITY_MAJOR, _CAPABILITY_MINOR = 16, 75, 76


class GpuSize(NamedTuple):
    """The threads and the bytes of memory that one or more GPUs have."""

    threads: int = 0
    memory: int = 0


class GpuInfo(NamedTuple):
    """A card, or a MIG slice of one."""

    name: str
    ordinal: int  # among those that this process can see
    uuid: str  # the same for all ranks, whatever they can see
    size: GpuSize


class Survey(NamedTuple):
    gpus: list[GpuInfo]  # the usable ones
    obstacles: list[str]  # a line for each kind of GPU that is there, but cannot be used

    @property
    def why_none(self) -> str:
        return "; ".join(self.obstacles) or "CUDA's driver is not installed, or finds no GPU"


def find_gpus() -> Survey:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return Survey([], [])

    def call(name: str, *arguments: object) -> None:
        if status := getattr(driver, name)(*arguments):
            text = c_char_p(b"unknown error")
            driver.cuGetErrorString(status, byref(text))
            raise _DriverError(status, f"{name} failed: {(text.value or b'').decode()}")

    count, version = c_int(), c_int()
    try:
        call("cuInit", 0)
        call("cuDriverGetVersion", byref(version))
        call("cuDeviceGetCount", byref(count))
    except _DriverError as error:
        is_absent = error.status in (_STUB_LIBRARY, _NO_DEVICE)
        return Survey([], [] if is_absent else [f"no GPU is used: {error}"])

    gpus, obstacles = [], []
    for ordinal in range(count.value):
        name = f"GPU {ordinal}"
        try:
            _check_driver(version.value // 1000)
            gpu, architecture = _describe(call, ordinal)
            name = gpu.name
            _check_tools(architecture, version.value // 1000)
            gpus.append(gpu)
        except DeviceError as error:
            obstacles.append(f"{name} is not used: {error}")
    return Survey(gpus, list(dict.fromkeys(obstacles)))


class _DriverError(DeviceError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def _describe(call: Callable[..., None], ordinal: int) -> tuple[GpuInfo, int]:
    """Returns a GPU with its architecture, which is 90 for compute capability 9.0."""
    device, name, uuid = c_int(), ctypes.create_string_buffer(256), ctypes.create_string_buffer(16)

    def attribute(number: int) -> int:
        value = c_int()
        call("cuDeviceGetAttribute", byref(value), number, device)
        return value.value

    call("cuDeviceGet", byref(device), ordinal)
    call("cuDeviceGetName", name, len(name), device)
    call("cuDeviceGetUuid_v2", uuid, device)  # only this version gives a MIG slice's own
    call("cuDeviceTotalMem_v2", byref(memory := c_size_t()), device)
    size = GpuSize(attribute(_MULTIPROCESSOR_COUNT) * MOST_THREADS, memory.value)
    gpu = GpuInfo(name.value.decode(), ordinal, uuid.raw.hex(), size)
    return gpu, 10 * attribute(_CAPABILITY_MAJOR) + attribute(_CAPABILITY_MINOR)


def _check_driver(major: int) -> None:
    if major < 12:
        raise DeviceError(f"its driver is for CUDA {major}, and lsdbs needs 12 or later")


def _check_tools(architecture: int, driver_major: int) -> None:
    capability = f"compute capability {architecture / 10}"
    if architecture < _OLDEST_ARCHITECTURE:
        raise DeviceError(f"it has {capability}, and lsdbs needs {_OLDEST_ARCHITECTURE / 10}")
    try:
        import_module("pycuda.driver")
    except ImportError as error:
        if error.name == "pycuda":
            raise DeviceError("PyCUDA is not installed; install lsdbs[gpu]") from None
        raise DeviceError(f"PyCUDA cannot be loaded: {' '.join(str(error).split())}") from None

    major, minor = nvrtc.version()
    older = "use CUDA 12's, from pip's nvidia-cuda-nvrtc-cu12, in its place"
    if major > driver_major:
        raise DeviceError(
            f"NVRTC {major}.{minor} is too new for a driver of CUDA {driver_major}; {older}"
        )
    if architecture not in (known := nvrtc.architectures()):
        remedy = older if architecture < min(known) else "use a later one"
        raise DeviceError(f"NVRTC {major}.{minor} cannot compile for {capability}; {remedy}")
