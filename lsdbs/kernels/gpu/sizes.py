"""For the kernels that give each thread a pair, and all threads scratch of one shape."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray


def by_size(rows: NDArray[Any], columns: NDArray[Any]) -> Iterator[NDArray[np.int64]]:
    """Groups of pairs whose rows, and whose columns, are within a factor of two."""
    kinds = np.frexp(rows)[1] * 64 + np.frexp(columns)[1]
    return (np.flatnonzero(kinds == kind) for kind in np.unique(kinds))
