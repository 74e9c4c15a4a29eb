"""Decides each read's sample, and where it is trimmed, from the sites of its primers."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.reads.demux.design import Design
from lsdbs.analyses.reads.demux.table import LONGEST_TAG
from lsdbs.kernels.reads import TOO_MANY, Records, integers
from lsdbs.kernels.text import Integers

# A read keeps the bases from `start` up to `stop`, of its reverse complement if `minus`.
VERDICT = integers("read sample minus start stop")
NO_PRIMER, NO_TAG, AMBIGUOUS = -1, -2, -3  # in place of a sample
REASONS = {NO_PRIMER: "no_primer", NO_TAG: "no_tag", AMBIGUOUS: "ambiguous"}

# 14 bases match by chance in one of 200,000 reads of 1,500. Each error allows about 4^3 times as
# many matches, and a read has up to 4^5 times as many places as its end.
_CREDIBLE_BASES, _ERROR_BASES, _END_BASES = 14, 3, 5


class Sites(NamedTuple):
    read: Integers
    minus: Integers
    primer: Integers
    length: Integers  # of the read
    errors: Integers  # these are the fields of Readings
    end: Integers
    tag_errors: NDArray[np.uint8]

    def take(self, rows: NDArray[Any]) -> Self:
        return type(self)(*(column[rows] for column in self))


def judge(sites: Sites, design: Design) -> Records:
    """Returns a VERDICT for each read that has a primer."""
    sites = sites.take(sites.errors < TOO_MANY)
    reads, owner = np.unique(sites.read, return_inverse=True)
    verdicts = np.zeros(len(reads), VERDICT)
    verdicts["read"], verdicts["sample"] = reads, NO_TAG

    # A reading is a site with a tag. Only the best such site at each end of a read counts.
    site, tag = np.nonzero((sites.tag_errors < TOO_MANY) & (sites.primer < design.tagged)[:, None])
    ends, errors = 2 * owner + sites.minus, sites.tag_errors[site, tag].astype(np.int64)
    both_errors = sites.errors[site] * TOO_MANY + errors
    cost = both_errors * (LONGEST_TAG + 1) - design.reader.tags.lengths()[tag]
    site, tag, errors = (each[_is_least(ends[site], cost)] for each in (site, tag, errors))

    # Between the two ends, only the tags' errors say anything about the sample.
    read, sample, is_best = owner[site], design.owners[tag], _is_least(owner[site], errors)
    verdicts["sample"][read[is_best]] = sample[is_best]
    verdicts["sample"][read[is_best & (sample != verdicts["sample"][read])]] = AMBIGUOUS

    # If both ends have the sample's tag, the read starts at the primer that is listed first.
    site = site[sample == verdicts["sample"][read]]
    lengths = design.reader.primers.lengths()[sites.primer]
    site = site[_first_in_groups(ends[site], -lengths[site], sites.end[site], sites.primer[site])]
    site = site[_first_in_groups(owner[site], sites.primer[site], sites.minus[site])]
    for name, values in (("minus", sites.minus), ("start", sites.end), ("stop", sites.length)):
        verdicts[name][owner[site]] = values[site]

    own, stop = verdicts[owner], sites.length - sites.end
    is_far = (own["sample"] >= 0) & (own["minus"] != sites.minus) & (stop >= own["start"])
    site = np.flatnonzero(is_far & _is_credible(sites, design))
    site = site[_first_in_groups(owner[site], sites.errors[site], stop[site])]
    verdicts["stop"][owner[site]] = stop[site]
    return verdicts


def _is_credible(sites: Sites, design: Design) -> NDArray[np.bool_]:
    """Marks the sites that are unlikely to be chance. Evidence is counted in matching bases."""
    reader, tags = design.reader, design.reader.tags.lengths()
    lengths, among = reader.primers.lengths()[sites.primer], len(tags).bit_length() // 2
    of_tags = tags - _ERROR_BASES * sites.tag_errors.astype(np.int16) - among
    is_at_end = sites.end <= lengths + tags.max() + reader.primer_errors[sites.primer]
    evidence = lengths - _ERROR_BASES * sites.errors + of_tags.max(axis=1, initial=0)
    return np.asarray(evidence + _END_BASES * is_at_end >= _CREDIBLE_BASES)


def _is_least(groups: Integers, costs: Integers) -> NDArray[np.bool_]:
    best = _first_in_groups(groups, costs)
    return np.asarray(costs == costs[best][groups[best].searchsorted(groups)])


def _first_in_groups(groups: Integers, *keys: Integers) -> Integers:
    """Returns the index of the row in each group that sorts first by the keys."""
    order = np.lexsort((*keys[::-1], groups))
    return order[np.diff(groups[order], prepend=-1) > 0]
