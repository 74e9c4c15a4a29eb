"""Tests all the pairs from rank 0, with a job for each band of first SNPs."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.epistasis.job import (
    CovariatesJob,
    Criteria,
    TablesJob,
    combined,
    no_findings,
    raised_floor,
)
from lsdbs.analyses.epistasis.options import Options
from lsdbs.analyses.epistasis.pages import Totals
from lsdbs.analyses.epistasis.tiles import Pairs
from lsdbs.kernels.snps import Genotypes, Records
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress, stage

# A band's findings are held until they can be sorted. The first band is small enough for all of its
# pairs to pass, and later ones are sized by what the last has yielded.
_BAND_FINDINGS = 1 << 19
_GROWTH = 8
_BAND_TILES = 1 << 19


def run_tests(
    master: Master,
    genotypes: Genotypes,
    pairs: Pairs,
    options: Options,
    counts_all: bool,
    deliver: Callable[[Records], None],
    progress: Progress,
) -> tuple[Totals, NDArray[np.int64]]:
    """Delivers the findings in the order of their SNPs, and returns the totals and histogram."""
    job_type = CovariatesJob if genotypes.covariates.size else TablesJob
    most = options.top and options.top + 1  # the last tells whether the list is cut short
    screens = options.screen and job_type is TablesJob
    criteria = Criteria(options.floor(), most, options.min_distance, screens, counts_all, 1)
    before = np.append(0, pairs.counts.cumsum())
    total, reported, first, size = no_findings(counts_all), 0, 0, float(_BAND_FINDINGS)
    master.share(genotypes)
    while before[first] < before[-1]:
        last = max(int(before.searchsorted(before[first] + size, "right")) - 1, first + 1)
        tiling = pairs.tiling(range(first, last), *job_type.fragments)
        job = partial(job_type, tiling=tiling, criteria=criteria)
        parts = [no_findings(counts_all)]
        master.run(job, parts.extend, stage(progress, *(before[[first, last]] / before[-1])))
        found = combined(parts, most)
        if not most:
            reported += _deliver(found.findings, deliver)
        total = combined([total, found if most else found._replace(findings=total.findings)], most)

        share = 0 if most else len(found.findings) / max(before[last] - before[first], 1)
        largest = _BAND_TILES * job_type.fragments[0] * job_type.fragments[1]
        size = min(size * _GROWTH, _BAND_FINDINGS / max(share, 1e-12), largest)
        floor = raised_floor(total, criteria)
        criteria = criteria._replace(floor=floor, passing_share=_BAND_FINDINGS / size)
        first = last
    if most:
        reported = _deliver(combined([total], options.top).findings, deliver)
    tests, untestable, near = total.tally.tolist()
    cut_short = len(total.findings) > reported
    return Totals(reported, tests, untestable, near, cut_short), total.histogram


def _deliver(findings: Records, deliver: Callable[[Records], None]) -> int:
    order = np.argsort(findings["first"].astype(np.int64) << 32 | findings["second"])
    deliver(findings.take(order))
    return len(findings)
