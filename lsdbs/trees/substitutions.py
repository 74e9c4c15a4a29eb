"""Estimates how many substitutions lie behind the differences between two sequences."""

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels.elementary import logarithms

SATURATED = 5.0  # substitutions per site; the formulas have no value for the most distant pairs


def corrected(differences: NDArray[np.float64], alphabet: str) -> NDArray[np.float64]:
    """Returns the substitutions per site, by Jukes and Cantor for DNA, and else by Kimura."""
    if alphabet == "dna":
        scale, remaining = 0.75, 1 - differences / 0.75
    else:
        scale, remaining = 1.0, 1 - differences - 0.2 * differences * differences
    return np.minimum(0 - scale * logarithms(np.maximum(remaining, 1e-9)), SATURATED)
