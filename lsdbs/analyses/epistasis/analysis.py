"""Tests all the pairs, as rank 0 leads the work: a job for each band of first SNPs."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.epistasis.job import RowsJob, TablesJob, Terms, combined, nothing, raised_floor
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
    kind = RowsJob if genotypes.covariates.size else TablesJob
    most = options.top and options.top + 1  # the last tells whether the list is cut short
    terms = Terms(
        options.floor(),
        most,
        options.min_distance,
        options.screen and kind is TablesJob,
        counts_all,
        1,
    )
    before = np.append(0, pairs.counts.cumsum())
    total, reported, first, size = nothing(counts_all), 0, 0, float(_BAND_FINDINGS)
    master.share(genotypes)
    while before[first] < before[-1]:
        last = max(int(before.searchsorted(before[first] + size, "right")) - 1, first + 1)
        job = partial(kind, tiling=pairs.tiling(range(first, last), *kind.fragments), terms=terms)
        parts = [nothing(counts_all)]
        master.run(job, parts.extend, stage(progress, *(before[[first, last]] / before[-1])))
        found = combined(parts, most)
        if not most:
            reported += _deliver(found.findings, deliver)
        total = combined([total, found if most else found._replace(findings=total.findings)], most)

        share = 0 if most else len(found.findings) / max(before[last] - before[first], 1)
        largest = _BAND_TILES * kind.fragments[0] * kind.fragments[1]
        size = min(size * _GROWTH, _BAND_FINDINGS / max(share, 1e-12), largest)
        terms = terms._replace(floor=raised_floor(total, terms), yield_=_BAND_FINDINGS / size)
        first = last
    if most:
        reported = _deliver(combined([total], options.top).findings, deliver)
    tests, untestable, near = total.tally.tolist()
    return Totals(
        reported, tests, untestable, near, len(total.findings) > reported
    ), total.histogram


def _deliver(findings: Records, deliver: Callable[[Records], None]) -> int:
    findings = findings.take(
        np.argsort(findings["first"].astype(np.int64) << 32 | findings["second"])
    )
    deliver(findings)
    return len(findings)
