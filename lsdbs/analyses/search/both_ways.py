"""Gathers the hit lists of --all-against-all and --reciprocal, which need the whole scan first."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from lsdbs.analyses.search.hit_lists import ArrayFile, HitLists, HitSorter
from lsdbs.analyses.search.jobs import SearchJobs
from lsdbs.analyses.search.mirrored_scan import AllAgainstAllScan, ReciprocalScan
from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.queries import Queries
from lsdbs.analyses.search.ranking import HIT, Hits
from lsdbs.master.master import Pending
from lsdbs.master.progress import Progress
from lsdbs.results.table import chunks

_LISTS_AT_ONCE = 1 << 12


def all_against_all(jobs: SearchJobs, options: Options, progress: Progress) -> HitLists:
    """Returns the list of each of the database's sequences, in the order of its input."""
    ordinals = jobs.database.ordinals
    sorter = HitSorter(len(ordinals), options, jobs.master.scratch)

    def collect(hits: Hits) -> None:
        hits = hits.take(np.argsort(ordinals[hits["query"]], kind="stable"))
        hits["query"] = ordinals[hits["query"]]
        sorter.add(hits)

    jobs.master.run(partial(AllAgainstAllScan, options=options), collect, progress)
    return sorter.finish()


def reciprocal_best(
    jobs: SearchJobs, queries: Queries, options: Options, reverse_size: int, progress: Progress
) -> HitLists:
    """Returns, of each query's best subjects, those whose own best it is."""
    count, subjects = queries.count, len(jobs.database.subjects)
    forward, reverse = (HitSorter(n, options, jobs.master.scratch) for n in (count, subjects))

    def collect(batch: range, hits: Hits) -> None:
        own, turned = np.split(hits.copy(), [hits["query"].searchsorted(len(batch))])
        own["query"] += batch.start
        turned["query"] -= len(batch)
        turned["subject"] = turned["ordinal"] = turned["subject"] + batch.start
        forward.add(own)
        reverse.add(turned)

    scan = partial(
        ReciprocalScan, options=options, selection=jobs.selection, reverse_size=reverse_size
    )
    under_way: list[Pending] = []
    numbers = range(0)
    for batch, part in queries.in_stages(count, progress):
        numbers = range(numbers.stop, numbers.stop + len(batch))
        job = partial(scan, packed=batch.packed(options))
        under_way.append(jobs.master.submit(job, partial(collect, numbers), part))
        if len(under_way) > 1:
            under_way.pop(0).wait()
    under_way.pop().wait()

    returned = [
        hits["query"] * np.int64(count) + hits["subject"] for hits in _kept(reverse.finish())
    ]
    pairs = np.append(np.sort(np.concatenate(returned)), np.iinfo(np.int64).max)
    rows, counts = ArrayFile(jobs.master.scratch, HIT), np.zeros(count, np.int64)
    for hits in _kept(forward.finish()):
        own = hits["subject"] * count + hits["query"]
        rows.append(hits := hits.compress(pairs[pairs.searchsorted(own)] == own))
        np.add.at(counts, hits["query"], 1)
    return HitLists(rows, np.cumsum(counts) - counts, counts, counts)


def _kept(lists: HitLists) -> Iterator[Hits]:
    for part in chunks(len(lists.kept), _LISTS_AT_ONCE):
        kept = lists.kept[part]
        yield lists.gather(range(part.start, part.stop), np.zeros_like(kept), kept)
