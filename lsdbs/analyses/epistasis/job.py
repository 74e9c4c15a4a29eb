"""Tests the SNP pairs of some tiles for interaction."""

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

BINS_PER_UNIT = 64  # of the statistic's root, in a histogram
_BINS = 64 * BINS_PER_UNIT  # the last takes all above
_PAIR_SAMPLES = 1000  # a pair's screen takes about as long as counting so many
_PAIRS_AT_ONCE = 1 << 18  # on a CPU, which needs room for a finding from each


class Found(NamedTuple):
    findings: Records
    tally: NDArray[np.int64]
    histogram: NDArray[np.int64]  # of all tests, or empty


class Criteria(NamedTuple):
    floor: float  # the least statistic of a finding
    most: int  # only so many of the best are wanted, or all if 0
    least_distance: int
    screens: bool
    counts_all: bool  # whether there is a histogram
    passing_share: float  # the share of the pairs that are expected to pass


def combined(parts: Sequence[Found], most: int) -> Found:
    findings = np.concatenate([part.findings for part in parts])
    if 0 < most < len(findings):
        order = np.lexsort((findings["second"], findings["first"], -findings["statistic"]))
        findings = findings.take(order[:most])
    tally, histogram = (np.sum([part[k] for part in parts], axis=0) for k in (1, 2))
    return Found(findings, tally, histogram)


def no_findings(counts_all: bool) -> Found:
    counts = (np.zeros(size, np.int64) for size in (len(TALLY), _BINS * counts_all))
    return Found(np.empty(0, FINDING), *counts)


def raised_floor(found: Found, criteria: Criteria) -> float:
    """Returns the least statistic still wanted, which rises once `most` pairs have been found."""
    if 0 < criteria.most == len(found.findings):
        return max(float(found.findings["statistic"].min()), criteria.floor)
    return criteria.floor


class TablesJob(ItemJob[Found]):
    """Tests pairs by their contingency tables. An item is a tile, and a unit a pair's sample."""

    piece = Found
    pace = 1e10
    uses_gpu = True
    fragments = 64, 256  # of first SNPs, and of second ones

    def __init__(self, genotypes: Genotypes, tiling: Tiling, criteria: Criteria) -> None:
        self._genotypes, self._tiling, self._criteria = genotypes, tiling, criteria
        self._best, self._areas = no_findings(criteria.counts_all), areas(tiling.tiles)
        self._pair_cost = genotypes.samples + _PAIR_SAMPLES
        super().__init__(self._areas * self._pair_cost)

    def merge(self, results: Sequence[list[Found]]) -> list[Found]:
        return [combined(list(chain(*results)), self._criteria.most)]

    def learn(self, result: list[Found]) -> None:
        if self._criteria.most:
            self._best = combined([self._best, *result], self._criteria.most)
            self._criteria = self._criteria._replace(floor=raised_floor(self._best, self._criteria))

    def footprint(self, span: Span) -> int:
        pairs = span.size / self._pair_cost
        return int(3 * FINDING.itemsize * pairs * self._criteria.passing_share)

    def thread_work(self, span: Span) -> float:
        return self._pair_cost

    def runner(self, device: Device) -> Callable[[Span], list[Found]]:
        def run(span: Span) -> list[Found]:
            items, found = self.items(span), []
            scale = 1 if isinstance(device, Cpu) else 16 if self._criteria.counts_all else 1024
            parts = np.cumsum(self._areas[items]) // (scale * _PAIRS_AT_ONCE)
            for first, last in pairwise([*np.flatnonzero(np.diff(parts, prepend=-1)), len(parts)]):
                found.append(self._test(device, self._tiling.tiles[items][first:last]))
            return self.merge([found])

        return run

    def _test(self, device: Device, tiles: NDArray[np.int32]) -> Found:
        criteria, histogram = self._criteria, np.empty(0, np.int64)
        floor = 0.0 if criteria.counts_all else criteria.floor
        snps, screens = self._tiling.snps, criteria.screens and floor > 0
        request = Request(self._genotypes, snps, tiles, criteria.least_distance, floor, screens)
        findings, tally = find_interactions(device, request)
        if criteria.counts_all:
            bins = (np.sqrt(findings["statistic"]) * BINS_PER_UNIT).astype(np.int64)
            histogram = np.bincount(np.minimum(bins, _BINS - 1), minlength=_BINS)
            findings = findings[findings["statistic"] >= criteria.floor]
        return combined([Found(findings, tally, histogram)], criteria.most)


class CovariatesJob(TablesJob):
    """Tests pairs with covariates, by a regression over the samples, on the CPU alone."""

    pace = 1e7
    uses_gpu = False
    fragments = 4, 16
