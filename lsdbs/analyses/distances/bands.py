"""Streams a distance matrix, a band of rows at a time."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_BAND_CELLS = 1 << 21


class Band(NamedTuple):
    """A band is some rows of the distance matrix of `size` sequences, right of the diagonal."""

    rows: range
    size: int

    @property
    def pairs(self) -> slice:
        """Returns the slice of SciPy's condensed matrix that holds the band's pairs."""
        start, stop = (row * (2 * self.size - row - 1) // 2 for row in self._ends)
        return slice(start, stop)

    @property
    def mask(self) -> NDArray[np.bool_]:
        """Marks the band's pairs in a block of its rows, whose columns start at the diagonal."""
        start, stop = self._ends
        return np.arange(start, self.size) > np.arange(start, stop)[:, None]

    @property
    def _ends(self) -> tuple[int, int]:
        return self.rows.start, self.rows.stop


Stream = Iterable[tuple[Band, NDArray[np.float64]]]


def bands(count: int) -> list[Band]:
    step = max(_BAND_CELLS // count, 1)
    return [Band(range(row, min(row + step, count)), count) for row in range(0, count, step)]


def mirror(block: NDArray[Any]) -> None:
    """Fills a band's block below the diagonal from the values above it."""
    block[:, : len(block)] += block[:, : len(block)].T.copy()


def stream_from(condensed: Any, count: int) -> Stream:
    """Streams the bands of a condensed matrix, which is an array or an HDF5 dataset."""
    return ((band, condensed[band.pairs]) for band in bands(count))


def copied_into(condensed: NDArray[np.float64], stream: Stream) -> Iterator[Any]:
    for band, distances in stream:
        condensed[band.pairs] = distances
        yield band, distances


def gathered(stream: Stream, count: int) -> NDArray[np.float64]:
    condensed = np.empty(count * (count - 1) // 2)
    for band, distances in stream:
        condensed[band.pairs] = distances
    return condensed
