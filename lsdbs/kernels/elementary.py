"""Logarithms that are the same to the last bit on every processor. See elementary.hpp."""

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels import _native

Floats = NDArray[np.float64]


def logarithms(numbers: Floats) -> Floats:
    out = np.array(numbers, np.float64, order="C")
    _native.take_logarithms(out.reshape(-1))
    return out
