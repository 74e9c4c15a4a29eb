"""From the sites of primers in a read to its sample, and the part of it that is kept."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels.read_pairs import Records, integers
from lsdbs.kernels.tags import TOO_MANY
from lsdbs.kernels.text import Integers
from lsdbs.reads.demux.design import Design
from lsdbs.reads.demux.table import LONGEST_TAG

# A read keeps the letters from `start` up to `stop`, of its reverse complement if `minus`.
VERDICT = integers("read sample minus start stop")
NO_PRIMER, NO_TAG, AMBIGUOUS = -1, -2, -3  # in place of a sample
REASONS = {NO_PRIMER: "no_primer", NO_TAG: "no_tag", AMBIGUOUS: "ambiguous"}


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
    """A VERDICT for each read that has a primer."""
    sites = sites.take(sites.errors < TOO_MANY)
    reads, owner = np.unique(sites.read, return_inverse=True)
    verdicts = np.zeros(len(reads), VERDICT)
    verdicts["read"], verdicts["sample"] = reads, NO_TAG

    # A reading is a site with a tag. The best has the fewest errors, and then the longest tag.
    site, tag = np.nonzero(sites.tag_errors < TOO_MANY)
    read, sample = owner[site], design.owners[tag]
    errors = sites.errors[site] + sites.tag_errors[site, tag]
    cost = errors * (LONGEST_TAG + 1) - design.reader.tags.lengths()[tag]
    best = _firsts(read, cost)
    verdicts["sample"][read[best]] = sample[best]
    least = cost[best][read[best].searchsorted(read)]
    verdicts["sample"][read[(cost == least) & (sample != verdicts["sample"][read])]] = AMBIGUOUS

    # If both ends have the sample's tag, the read starts at the primer that is listed first.
    agrees = sample == verdicts["sample"][read]
    site, cost = site[agrees], cost[agrees]
    site = site[
        _firsts(2 * owner[site] + sites.minus[site], cost, sites.end[site], sites.primer[site])
    ]
    site = site[_firsts(owner[site], sites.primer[site], sites.minus[site])]
    for name, values in (("minus", sites.minus), ("start", sites.end), ("stop", sites.length)):
        verdicts[name][owner[site]] = values[site]

    own, stop = verdicts[owner], sites.length - sites.end
    is_far = (own["sample"] >= 0) & (own["minus"] != sites.minus) & (stop >= own["start"])
    site = np.flatnonzero(is_far & _is_credible(sites, design))
    site = site[_firsts(owner[site], sites.errors[site], stop[site])]
    verdicts["stop"][owner[site]] = stop[site]
    return verdicts


def _is_credible(sites: Sites, design: Design) -> NDArray[np.bool_]:
    """A poor copy of a primer, deep inside a read and without a tag, may be there by chance."""
    reader = design.reader
    allowed = reader.primer_errors[sites.primer]
    reach = reader.primers.lengths()[sites.primer] + reader.tags.lengths().max() + allowed
    has_tag = (sites.tag_errors < TOO_MANY).any(axis=1)
    return np.asarray(has_tag | (sites.end <= reach) | (2 * sites.errors <= allowed))


def _firsts(groups: Integers, *keys: Integers) -> Integers:
    """The row of each group that sorts first by the keys."""
    order = np.lexsort((*keys[::-1], groups))
    return order[np.diff(groups[order], prepend=-1) > 0]
