"""Compiles a kernel when it is first needed, and keeps it for later runs."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import xxhash

from lsdbs.errors import LsdbsError
from lsdbs.formats.outputs import whole_or_nothing
from lsdbs.kernels.gpu import nvrtc
from lsdbs.kernels.gpu.variants import Kernel

_KERNELS = Path(__file__).parent.parent


def compile_kernel(kernel: Kernel, architecture: int, *options: str) -> nvrtc.Compiled:
    options = (*_options(kernel, architecture), f"--include-path={_KERNELS}/cuda/include", *options)
    return nvrtc.compile_file(_KERNELS / f"cuda/{kernel.name}.cu", options)


def cached_cubin(kernel: Kernel, architecture: int) -> bytes:
    """Returns the kernel's machine code, from the user's cache if it is there and whole."""
    recipe = repr([nvrtc.version(), _options(kernel, architecture), _checksum_of_sources()])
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


def _cache_folder() -> Path:
    """Raises a RuntimeError for a user without a home, as in some containers."""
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


@cache
def _checksum_of_sources() -> str:
    paths = sorted([*_KERNELS.glob("*.hpp"), *_KERNELS.glob("cuda/**/*")])
    return xxhash.xxh3_128_hexdigest(b"".join(p.read_bytes() for p in paths if p.is_file()))
