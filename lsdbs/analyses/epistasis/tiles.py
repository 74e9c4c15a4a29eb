"""Cuts the pairs to test into tiles, each of some first SNPs against some second SNPs."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import xxhash
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Integers = NDArray[np.int64]


class Tiling(NamedTuple):
    snps: NDArray[np.int32]
    tiles: NDArray[np.int32]  # as in a Request


class Pairs(Protocol):
    """A set of pairs has each once, and a pair's first SNP is the earlier in the file."""

    @property
    def counts(self) -> Integers:
        """Returns, for each SNP, the number of pairs in which it is the first."""

    @property
    def checksum(self) -> str: ...

    def tiling(self, firsts: range, height: int, width: int) -> Tiling: ...


@dataclass(frozen=True, eq=False)
class Crossed:
    """Pairs each SNP of one set with each of another. The sets may overlap, or be the same."""

    one: Flags
    other: Flags

    @property
    def checksum(self) -> str:
        return xxhash.xxh3_128_hexdigest(b"crossed" + self.one.tobytes() + self.other.tobytes())

    def _classes(self) -> list[tuple[Flags, Flags]]:
        """Returns three disjoint sets of first SNPs, each with the set of its partners."""
        one, other = self.one, self.other
        return [(one & other, one | other), (one & ~other, other), (other & ~one, one)]

    @property
    def counts(self) -> Integers:
        later = [firsts * (seconds.sum() - seconds.cumsum()) for firsts, seconds in self._classes()]
        return np.asarray(np.sum(later, axis=0))

    def tiling(self, firsts: range, height: int, width: int) -> Tiling:
        lists, tiles, listed = [], [], 0
        for own, partners in self._classes():
            rows = firsts.start + np.flatnonzero(own[firsts.start : firsts.stop])
            columns = firsts.start + np.flatnonzero(partners[firsts.start :])
            lists += [rows, columns]
            tops = np.arange(0, len(rows), height)
            starts = columns.searchsorted(rows[tops], "right")
            across = -((starts - len(columns)) // width)
            top = tops.repeat(across)
            origins = starts - width * (across.cumsum() - across)
            left = origins.repeat(across) + width * np.arange(len(top))
            bottom = np.minimum(top + height, len(rows))
            right = np.minimum(left + width, len(columns))
            edges = top, bottom, len(rows) + left, len(rows) + right
            tiles.append(listed + np.stack(edges, axis=1))
            listed += len(rows) + len(columns)
        return Tiling(np.concatenate(lists, dtype=np.int32), np.concatenate(tiles, dtype=np.int32))


@dataclass(frozen=True, eq=False)
class Listed:
    pairs: Integers  # distinct, and sorted
    snp_count: int

    @property
    def checksum(self) -> str:
        return xxhash.xxh3_128_hexdigest(self.pairs.tobytes())

    @property
    def counts(self) -> Integers:
        return np.bincount(self.pairs[:, 0], minlength=self.snp_count)

    def tiling(self, firsts: range, height: int, width: int) -> Tiling:
        pairs = self.pairs[slice(*self.pairs[:, 0].searchsorted([firsts.start, firsts.stop]))]
        tiles = 2 * np.arange(len(pairs))[:, None] + [0, 1, 1, 2]
        return Tiling(pairs.ravel().astype(np.int32), tiles.astype(np.int32))
