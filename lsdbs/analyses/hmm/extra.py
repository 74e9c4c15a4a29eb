"""Imports pyhmmer, which is an extra, or says how to install it."""

from typing import IO

from lsdbs.errors import LsdbsError

try:
    import pyhmmer
except ModuleNotFoundError:
    raise LsdbsError("profile HMMs need pyhmmer: pip install 'lsdbs[hmmer]'") from None

easel, plan7, errors = pyhmmer.easel, pyhmmer.plan7, pyhmmer.errors
AMINO = easel.Alphabet.amino()


def path_to(file: IO[bytes]) -> str:
    """Returns a path by which HMMER's own code can read an open file, whatever its name."""
    return f"/proc/self/fd/{file.fileno()}"
