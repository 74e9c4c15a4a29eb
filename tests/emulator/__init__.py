"""Emulated GPUs: stand-ins for CUDA's driver and for NVRTC, under a thin PyCUDA or the real one.

`python -m tests.emulator [SETTING=VALUE]... COMMAND...` runs a command with one such card.

These variables change what the driver does:

    EMULATED_GPUS             the cards, as `cards` describes them
    EMULATED_LOG              a file that gets a line for each launch, allocation, upload and fault
    EMULATED_CONTEXT_AFTER    a file; no context is made until it exists
    EMULATED_WITHOUT_KERNELS  launches do nothing
"""

import fcntl
import os
import subprocess
import sys
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import xxhash

HERE = Path(__file__).absolute().parent
REAL_PYCUDA = Path(sys.prefix, "pycuda")  # where scripts/test installs it, for the slow tests

_NEVER = 1 << 62


@dataclass
class Card:
    uuid: int
    capability: int = 90
    memory: int = 1 << 28
    multiprocessors: int = 3
    threads: int = 64  # of a block; a real card has 1,024
    driver: int = 12_000
    init_status: int = 0  # of cuInit, for the first card
    refused_call: int = 0  # the number of the one call that fails
    launches: int = _NEVER  # after which it has an ECC error
    watchdog: int = _NEVER  # the branches that a thread may take in a launch
    wrong: str = "-"  # after launches of the kernels whose name and macros have this text...
    wrong_copy: int = 2  # ...this copy to the host has a wrong bit in its last number


def cards(*settings):
    """Returns EMULATED_GPUS for some cards, each given by the fields in which it is unusual."""
    every = (asdict(Card(**{"uuid": number} | each)) for number, each in enumerate(settings))
    return ";".join(" ".join(f"{name} {value}" for name, value in each.items()) for each in every)


def environment(*settings, real_pycuda=False):
    """Returns the variables under which a process sees these cards, and no others."""
    folder = build()
    return {
        "EMULATED_GPUS": cards(*settings),
        "LD_LIBRARY_PATH": str(folder),
        "PYTHONPATH": str(REAL_PYCUDA if real_pycuda else HERE / "thin"),
        "XDG_CACHE_HOME": str(folder),
    }


def read_log(path, kind):
    """Returns the events of one kind, with an attribute for each of their fields."""
    lines = Path(path).read_text().splitlines() if Path(path).exists() else []
    events = (line.split() for line in lines)
    fields = ((word.split("=", 1) for word in words) for first, *words in events if first == kind)
    return [SimpleNamespace(**{k: int(v) if v.isdigit() else v for k, v in f}) for f in fields]


@cache
def build():
    """Returns the folder of the two libraries, which also keeps the compiled kernels."""
    sources = sorted([*HERE.glob("*pp"), *HERE.glob("include/*"), HERE / "compile"])
    stubs = _called_by_pycuda()
    recipe = repr([stubs, *((path, path.read_bytes()) for path in sources)]).encode()
    folder = HERE.parent.parent / "build/emulator" / xxhash.xxh3_64_hexdigest(recipe)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "built").exists():
            nvrtc = folder / "libnvrtc.so.12"
            _link(nvrtc, HERE / "nvrtc.cpp", f'-DCOMPILE="{HERE / "compile"}"')
            (folder / "stubs.ld").write_text("".join(f"PROVIDE({s} = unsupported);" for s in stubs))
            # The driver loads this NVRTC, and then no other is looked for.
            own = HERE / "driver.cpp", HERE / "warps.cpp", folder / "stubs.ld"
            flags = "-Wl,--no-as-needed", nvrtc, f"-Wl,-rpath,{folder}"
            _link(folder / "libcuda.so.1", *own, *flags, *(f"-Wl,-u,{name}" for name in stubs))
            (folder / "built").touch()
    return folder


def _link(library, *words):
    flags = "-std=c++17 -O2 -Wall -Wextra -shared -fPIC -fno-semantic-interposition"
    flags += " -U_FORTIFY_SOURCE"  # which forbids jumps between stacks
    soname = f"-Wl,-soname,{library.name}"
    compiler = os.environ.get("CXX", "c++")
    subprocess.run([compiler, *flags.split(), soname, "-o", library, *words], check=True)


def _called_by_pycuda():
    modules = list(REAL_PYCUDA.glob("pycuda/_driver*.so"))
    words = modules and subprocess.check_output(["nm", "-Du", *modules], text=True).split()
    return [word for word in words if word.startswith("cu")]
