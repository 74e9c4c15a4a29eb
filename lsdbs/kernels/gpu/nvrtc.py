"""Calls NVRTC, the CUDA compiler that is a library and needs no other program."""

import ctypes
import os
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lsdbs.errors import DeviceError


class Compiled(NamedTuple):
    cubin: bytes
    log: str


def version() -> tuple[int, int]:
    major, minor = c_int(), c_int()
    _call("nvrtcVersion", byref(major), byref(minor))
    return major.value, minor.value


def architectures() -> list[int]:
    """Returns those that it can compile for, with 90 for compute capability 9.0."""
    count = c_int()
    _call("nvrtcGetNumSupportedArchs", byref(count))
    numbers = (c_int * count.value)()
    _call("nvrtcGetSupportedArchs", numbers)
    return list(numbers)


def compile_file(source: Path, options: Sequence[str]) -> Compiled:
    program, name = c_void_p(), os.fsencode(source)
    _call("nvrtcCreateProgram", byref(program), source.read_bytes(), name, 0, None, None)
    try:
        words = (c_char_p * len(options))(*map(os.fsencode, options))
        has_failed = _library().nvrtcCompileProgram(program, len(options), words)
        log = os.fsdecode(_output(program, "ProgramLog").rstrip(b"\0"))
        if has_failed:
            why = next((line for line in log.splitlines() if "error" in line), log)
            raise DeviceError(f"NVRTC cannot compile {source.name}: {' '.join(why.split())}")
        return Compiled(_output(program, "CUBIN"), log)
    finally:
        _library().nvrtcDestroyProgram(byref(program))


def _output(program: c_void_p, kind: str) -> bytes:
    size = c_size_t()
    _call(f"nvrtcGet{kind}Size", program, byref(size))
    buffer = ctypes.create_string_buffer(size.value)
    _call(f"nvrtcGet{kind}", program, buffer)
    return buffer.raw


def _call(name: str, *arguments: object) -> None:
    if status := getattr(_library(), name)(*arguments):
        raise DeviceError(f"{name} failed with status {status}")


@cache
def _library() -> ctypes.CDLL:
    """Loads NVRTC from pip, conda or a toolkit, whichever has it first."""
    try:
        from cuda.pathfinder import load_nvidia_dynamic_lib

        return ctypes.CDLL(load_nvidia_dynamic_lib("nvrtc").abs_path)
    except (ImportError, OSError, RuntimeError):
        raise DeviceError("NVRTC cannot be loaded; install lsdbs[gpu]") from None
