"""Imports pyhmmer, which is an extra, or says how to install it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from lsdbs.errors import LsdbsError
from lsdbs.kernels import _native

try:
    import pyhmmer
except ModuleNotFoundError:
    raise LsdbsError("profile HMMs need pyhmmer: pip install 'lsdbs[hmmer]'") from None

easel, plan7, errors = pyhmmer.easel, pyhmmer.plan7, pyhmmer.errors
AMINO = easel.Alphabet.amino()


def path_to(file: IO[bytes]) -> str:
    """Returns a path by which HMMER's own code can read an open file, whatever its name."""
    return f"/proc/self/fd/{file.fileno()}"


@contextmanager
def without_denormals() -> Iterator[None]:
    """Makes this thread compute as HMMER's programs do, which halves the time of true hits."""
    flushed = _native.flush_denormals(True)
    try:
        yield
    finally:
        _native.flush_denormals(flushed)
