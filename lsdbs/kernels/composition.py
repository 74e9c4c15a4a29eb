"""Logarithms, and Karlin and Altschul's λ, to the same last bit on every processor."""

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels import _native

Floats = NDArray[np.float64]


def logarithms(numbers: Floats) -> Floats:
    out = np.array(numbers, np.float64, order="C")
    _native.take_logarithms(out.reshape(-1))
    return out


def lambda_of(rows: NDArray[np.int8], letters: Floats) -> float:
    """For rows of scores, against letters with these frequencies. Both are indexed by code."""
    return _native.lambda_of(np.ascontiguousarray(rows), letters)
