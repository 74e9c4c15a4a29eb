"""Compiles a kernel when it is first needed, and keeps it for later runs."""

import os
import re
from contextlib import suppress
from pathlib import Path

import xxhash

from lsdbs.errors import LsdbsError
from lsdbs.formats.outputs import whole_or_nothing
from lsdbs.kernels.gpu import nvrtc
from lsdbs.kernels.gpu.kernel import Kernel

_KERNELS = Path(__file__).parent.parent


def compile_kernel(kernel: Kernel, architecture: int, *options: str) -> nvrtc.Compiled:
    options = (*_options(kernel, architecture), f"--include-path={_KERNELS}/gpu/include", *options)
    return nvrtc.compile_file(_KERNELS / kernel.source, options)


def cached_cubin(kernel: Kernel, architecture: int) -> bytes:
    """Returns the kernel's machine code, from the user's cache if it is there and whole."""
    texts = [path.read_bytes() for path in source_files(kernel)]
    recipe = repr([nvrtc.version(), _options(kernel, architecture), texts])
    name = f"{kernel.name}-{xxhash.xxh3_128_hexdigest(recipe.encode())}.cubin"
    with suppress(OSError, RuntimeError):
        stored = (_cache_folder() / name).read_bytes()
        if _with_checksum(cubin := stored[:-8]) == stored:  # the driver trusts what it is given
            return cubin

    cubin = compile_kernel(kernel, architecture).cubin
    with suppress(OSError, RuntimeError, LsdbsError):  # a compute node's home is often read-only
        _cache_folder().mkdir(parents=True, exist_ok=True)
        with whole_or_nothing(_cache_folder() / name) as draft:
            draft.write_bytes(_with_checksum(cubin))
    return cubin


def source_files(kernel: Kernel) -> list[Path]:
    """Lists the kernel's source, the stand-ins for system headers, and all that they include."""
    paths = [_KERNELS / kernel.source, *sorted(_KERNELS.glob("gpu/include/*"))]
    for path in paths:  # the list grows as it is read
        for name in re.findall(rb'^#include "(.*)"', path.read_bytes(), re.MULTILINE):
            if (included := (path.parent / name.decode()).resolve()) not in paths:
                paths.append(included)
    return paths


def _cache_folder() -> Path:
    """Returns where compiled kernels are kept. Raises a RuntimeError for a user without a home."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lsdbs"


def _options(kernel: Kernel, architecture: int) -> list[str]:
    return [
        f"--gpu-architecture=sm_{architecture}",
        "--std=c++17",
        "--device-as-default-execution-space",
        "--fmad=false",  # a fused multiply-add would change the last bit of a result
        *(f"-DLSDBS_{name}={value}" for name, value in kernel.macros.items()),
    ]


def _with_checksum(cubin: bytes) -> bytes:
    return cubin + xxhash.xxh3_64_digest(cubin)
