"""Says how sure it is that a residue belongs with the others in its column."""

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.msa.layout import Confidence


def residue_confidence(
    support: NDArray[np.floating], weights: NDArray[np.floating], partners: NDArray[np.number]
) -> Confidence:
    """Takes each residue's weighted sum of posteriors with its partners, their weight and number.

    The mean posterior is the confidence of a single pair. Pairs that agree are surer than any one
    of them, so with many partners only the square of the doubt remains.
    """
    has_partners = partners > 0
    means = np.where(has_partners, support / np.where(has_partners, weights, 1), 0).clip(0, 1)
    doubts = (1 - means) * (1 - means * (1 - 1 / np.maximum(partners, 1)))
    return np.asarray(np.rint(100 * (1 - doubts)), np.int8)
