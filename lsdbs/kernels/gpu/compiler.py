"""Compiles a kernel with nvcc when it is first needed, and keeps it for later runs."""

import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import xxhash

from lsdbs.errors import DeviceError, LsdbsError
from lsdbs.formats.alphabet import END
from lsdbs.formats.outputs import whole_or_nothing
from lsdbs.kernels.gpu.structs import HMM_SHARED_BYTES, LANES, SCHEME_BYTES
from lsdbs.kernels.problem import Problem
from lsdbs.kernels.snp_pairs import GEOMETRY

_KERNELS = Path(__file__).parent.parent


class Number(NamedTuple):
    """A type of cuda/numbers.cuh."""

    name: str
    tapes: int
    highest: int  # of the whole numbers that it holds exactly

    def limit(self, problem: Problem) -> int:
        """The highest score that is sure. Above it, a sum may have wrapped or been rounded."""
        return self.highest - problem.highest_step()


SHORTS = Number("Shorts", 2, 2**15 - 1)
HALVES = Number("Halves", 2, 2**11)
INTS = Number("Ints", 1, 2**31 - 1)


class Kernel(NamedTuple):
    name: str  # of its function, and of its file in cuda/
    shared_bytes: int
    options: tuple[str, ...]


PAIR_HMM = Kernel("posteriors", HMM_SHARED_BYTES, ("--fmad=false",))
SNP_PAIRS = Kernel("snp_pairs", GEOMETRY.itemsize, ("--fmad=false",))


def read_kernel(trace: bool) -> Kernel:
    return Kernel("read_pairs", SCHEME_BYTES, (f"-DLSDBS_TRACE={trace:d}",))


def scan_kernel(number: Number, rows: int, width: int, is_global: bool = False) -> Kernel:
    """A lane holds `rows`. `width` is that of the recurrence's block: above 1, it is the sieve."""
    settings = f"NUMBER={number.name}", f"ROWS={rows}", f"WIDTH={width}", f"GLOBAL={is_global:d}"
    return Kernel("scan", shared_bytes(rows), tuple(f"-DLSDBS_{each}" for each in settings))


def shared_bytes(rows: int) -> int:
    return 4 * END * LANES * rows + 16


def find_nvcc() -> str | None:
    home = os.environ.get("CUDA_HOME", "/usr/local/cuda")
    return shutil.which("nvcc") or shutil.which("nvcc", path=f"{home}/bin")


def compiled(kernel: Kernel, architecture: str) -> bytes:
    """The cubin. PyCUDA's own cache is not used: ranks that start together read it half written."""
    options = ["--cubin", "--std=c++17", f"--gpu-architecture={architecture}", *kernel.options]
    sources = sorted([*_KERNELS.glob("*.hpp"), *_KERNELS.glob("cuda/*")])
    recipe = repr([_nvcc("--version"), options, *(path.read_bytes() for path in sources)])
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lsdbs"
    kept = folder / f"{kernel.name}-{xxhash.xxh3_128_hexdigest(recipe.encode())}.cubin"
    with suppress(OSError):
        return kept.read_bytes()

    with tempfile.TemporaryDirectory(prefix="lsdbs-") as scratch:
        _nvcc(*options, "-o", f"{scratch}/cubin", f"{_KERNELS}/cuda/{kernel.name}.cu")
        cubin = Path(scratch, "cubin").read_bytes()
    with suppress(OSError, LsdbsError):  # a compute node's home is often read-only
        folder.mkdir(parents=True, exist_ok=True)
        with whole_or_nothing(kept) as draft:
            draft.write_bytes(cubin)
    return cubin


def _nvcc(*arguments: str) -> str:
    done = subprocess.run([find_nvcc() or "nvcc", *arguments], capture_output=True, text=True)
    if done.returncode:
        lines = done.stderr.splitlines()
        why = next((line for line in lines if "error" in line or "fatal" in line), done.stderr)
        raise DeviceError(f"nvcc failed: {' '.join(why.split())}")
    return done.stdout
