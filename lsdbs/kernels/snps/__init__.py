"""Tests pairs of SNPs for an interaction in a study of cases and controls.

problem.hpp has the same layouts for the native code.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels import _native
from lsdbs.kernels.devices import Cpu, Device
from lsdbs.kernels.elementary import logarithms

Records = NDArray[np.void]
Floats = NDArray[np.float64]

MISSING = 3  # beside 0, 1 and 2 alleles
MOST_COVARIATES = 60
WORD_BITS = 32

FINDING = np.dtype(
    [
        ("first", "<i4"),
        ("second", "<i4"),
        ("samples", "<i8"),
        ("statistic", "<f8"),
        ("odds_ratio", "<f8"),
    ]
)
TALLY = ("tests", "untestable", "near")  # the kernels count the findings after these
GEOMETRY = np.dtype([("faces", "<u2", (2, 128, 2)), ("bases", "u1", 512)])


@dataclass(frozen=True, eq=False)
class Genotypes:
    planes: NDArray[np.uint32]
    places: NDArray[np.int64]
    cases: int
    samples: int
    covariates: Floats  # as `padded` lays them out

    @property
    def case_words(self) -> int:
        return -(-self.cases // WORD_BITS)

    @cached_property
    def totals(self) -> NDArray[np.int32]:
        bits = np.bitwise_count(self.planes)
        groups = np.split(bits, [self.case_words], axis=2)
        return np.stack([group.sum(axis=2, dtype=np.int32) for group in groups], axis=1)

    @cached_property
    def transposed(self) -> NDArray[np.uint32]:
        """Returns the planes as [plane, word, SNP], which is how a GPU reads them."""
        return np.ascontiguousarray(self.planes.transpose(1, 2, 0))


def padded(values: NDArray[np.generic], cases: int, filler: int) -> NDArray[np.generic]:
    """Pads the cases, and then the controls, along the last axis to whole words of bits."""
    groups = np.split(values, [cases], axis=-1)
    fillers = [np.full((*g.shape[:-1], -g.shape[-1] % WORD_BITS), filler, g.dtype) for g in groups]
    return np.concatenate([groups[0], fillers[0], groups[1], fillers[1]], axis=-1)


def pack(calls: NDArray[np.uint8], cases: int) -> NDArray[np.uint32]:
    """Returns the bit planes of some SNPs, given their counts of minor alleles."""
    spread = padded(calls, cases, MISSING)
    planes = (
        np.packbits(bits, 1, "little") for bits in (spread == 1, spread == 2, spread != MISSING)
    )
    return np.stack(list(planes), axis=1).view("<u4")


class Request(NamedTuple):
    genotypes: Genotypes
    snps: NDArray[np.int32]  # a list, in which each tile's columns rise
    tiles: NDArray[np.int32]  # rows of: row, row_stop, column, column_stop
    least_distance: int
    floor: float
    screens: bool

    @property
    def area(self) -> int:
        return int(areas(self.tiles).sum())


def areas(tiles: NDArray[np.int32]) -> NDArray[np.int64]:
    sides = (tiles[:, 1::2] - tiles[:, ::2]).astype(np.int64)
    return np.asarray(sides[:, 0] * sides[:, 1])


class Outcome(NamedTuple):
    findings: Records
    tally: NDArray[np.int64]


@cache
def geometry() -> Records:
    """Returns the tables of Geometry in problem.hpp, which depend only on the model's terms.

    Every direction of the coefficients is a sum of ones that move the fewest cells, and in which no
    two pull a cell opposite ways. Each of those leaves all but one of a basis of cells alone.
    """
    i, j = np.divmod(np.arange(9), 3)
    terms, record = np.stack([i**0, i, j, i * j], axis=1), np.zeros(1, GEOMETRY)
    for model, count in enumerate((3, 4)):
        squares = [
            (*still, cell) for still in combinations(range(9), count - 1) for cell in range(9)
        ]
        shifts = np.linalg.det(terms[:, :count][np.array(squares)]).reshape(-1, 9)
        faces = np.stack([shifts > 0.5, shifts < -0.5], axis=1) @ (1 << np.arange(9))
        distinct = sorted({face for a, b in faces.tolist() for face in ((a, b), (b, a))})
        record["faces"][0, model, : len(distinct)] = distinct
    present = terms * (np.arange(512)[:, None] >> np.arange(9) & 1)[:, :, None]
    ranks = [np.linalg.matrix_rank(present[:, :, : k + 1]) for k in range(4)]
    record["bases"] = (1 << np.arange(4)) @ np.diff(ranks, axis=0, prepend=0)
    return record


class PValues(NamedTuple):
    """P-values of chi-squared with one degree of freedom. An exponent is 0 down to 1e-299."""

    mantissas: Floats
    exponents: NDArray[np.int64]

    @classmethod
    def of(cls, statistics: Floats) -> Self:
        found = cls(np.empty(len(statistics)), np.empty(len(statistics), np.int64))
        _native.p_values(np.ascontiguousarray(statistics), *found)
        return found

    def floats(self) -> Floats:
        """Returns the P-values as plain numbers, with 0 for those below 1e-299."""
        return np.where(self.exponents, 0, self.mantissas)

    def log10(self) -> Floats:
        return logarithms(self.mantissas) / 2.302585092994046 + self.exponents


def find_interactions(device: Device, request: Request) -> Outcome:
    """Tests the pairs in the request's tiles, and returns those that reach its floor."""
    if isinstance(device, Cpu):
        from lsdbs.kernels.snps import cpu

        return cpu.test_tiles(device, request)
    from lsdbs.kernels.snps import gpu

    return gpu.test_tiles(device.card(), request)
