"""The job that tests the pairs of some tiles."""

from collections.abc import Callable, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.epistasis.tiles import Tiling
from lsdbs.kernels.devices import Cpu, Device
from lsdbs.kernels.snps import FINDING, TALLY, Genotypes, Records, Request, areas, find_interactions
from lsdbs.worker.items import ItemJob
from lsdbs.worker.job import Span

BINS_FOR_A_UNIT = 64  # of the statistic's root, in a histogram
_BINS = 64 * BINS_FOR_A_UNIT  # the last takes all above
_PAIR_SAMPLES = 1000  # a pair's screen takes about as long as counting so many
_PAIRS_AT_ONCE = 1 << 18  # on a CPU, which needs room for a finding from each


class Found(NamedTuple):
    findings: Records
    tally: NDArray[np.int64]
    histogram: NDArray[np.int64]  # of all tests, or empty


class Terms(NamedTuple):
    floor: float  # the least statistic of a finding
    most: int  # only so many of the best are wanted, or all if 0
    least_distance: int
    screens: bool
    counts_all: bool  # whether there is a histogram
    yield_: float  # the share of the pairs that may be found


def combined(parts: Sequence[Found], most: int) -> Found:
    findings = np.concatenate([part.findings for part in parts])
    if 0 < most < len(findings):
        order = np.lexsort((findings["second"], findings["first"], -findings["statistic"]))
        findings = findings.take(order[:most])
    tally, histogram = (np.sum([part[k] for part in parts], axis=0) for k in (1, 2))
    return Found(findings, tally, histogram)


def nothing(counts_all: bool) -> Found:
    counts = (np.zeros(size, np.int64) for size in (len(TALLY), _BINS * counts_all))
    return Found(np.empty(0, FINDING), *counts)


def raised_floor(found: Found, terms: Terms) -> float:
    """Once the best are enough, only a pair that ties with the last can still be wanted."""
    is_full = 0 < terms.most == len(found.findings)
    return max(float(found.findings["statistic"].min()), terms.floor) if is_full else terms.floor


class TablesJob(ItemJob[Found]):
    """An item is a tile. A unit is a sample of a pair."""

    piece = Found
    pace = 1e10
    uses_gpu = True
    fragments = 64, 256  # of first SNPs, and of second ones

    def __init__(self, genotypes: Genotypes, tiling: Tiling, terms: Terms) -> None:
        self._genotypes, self._tiling, self._terms = genotypes, tiling, terms
        self._best, self._areas = nothing(terms.counts_all), areas(tiling.tiles)
        self._pair_cost = genotypes.samples + _PAIR_SAMPLES
        super().__init__(self._areas * self._pair_cost)

    def merge(self, results: Sequence[list[Found]]) -> list[Found]:
        return [combined(list(chain(*results)), self._terms.most)]

    def learn(self, result: list[Found]) -> None:
        if self._terms.most:
            self._best = combined([self._best, *result], self._terms.most)
            self._terms = self._terms._replace(floor=raised_floor(self._best, self._terms))

    def footprint(self, span: Span) -> int:
        pairs = span.size / self._pair_cost
        return int(3 * FINDING.itemsize * pairs * self._terms.yield_)

    def thread_work(self, span: Span) -> float:
        return self._pair_cost

    def runner(self, device: Device) -> Callable[[Span], list[Found]]:
        def run(span: Span) -> list[Found]:
            items, found = self.items(span), []
            at_once = _PAIRS_AT_ONCE * (
                1 if isinstance(device, Cpu) else 16 if self._terms.counts_all else 1024
            )
            parts = np.cumsum(self._areas[items]) // at_once
            for first, last in pairwise([*np.flatnonzero(np.diff(parts, prepend=-1)), len(parts)]):
                found.append(self._test(device, self._tiling.tiles[items][first:last]))
            return self.merge([found])

        return run

    def _test(self, device: Device, tiles: NDArray[np.int32]) -> Found:
        terms, histogram = self._terms, np.empty(0, np.int64)
        floor = 0.0 if terms.counts_all else terms.floor
        request = Request(
            self._genotypes,
            self._tiling.snps,
            tiles,
            terms.least_distance,
            floor,
            terms.screens and floor > 0,
        )
        findings, tally = find_interactions(device, request)
        if terms.counts_all:
            bins = (np.sqrt(findings["statistic"]) * BINS_FOR_A_UNIT).astype(np.int64)
            histogram = np.bincount(np.minimum(bins, _BINS - 1), minlength=_BINS)
            findings = findings[findings["statistic"] >= terms.floor]
        return combined([Found(findings, tally, histogram)], terms.most)


class RowsJob(TablesJob):
    """With covariates."""

    pace = 1e7
    uses_gpu = False
    fragments = 4, 16
