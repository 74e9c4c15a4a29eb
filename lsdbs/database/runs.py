"""Cuts a stream of records into runs, each of which is sorted in memory."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np

from lsdbs.formats.batches import Batch

# Lanes stay full if their subjects are of one length, and a run this large has enough of each.
# Sorting it takes less than the least --memory, so a database is stored alike wherever it is made.
RUN_BYTES = 80 << 20
RECORD_OVERHEAD = 298  # bytes that are allowed for sorting and indexing a record


def in_runs(batches: Iterable[Batch]) -> Iterator[Iterator[Batch]]:
    """Yields the parts of each run. A run ends with the record that fills it."""
    for _, numbered in groupby(_numbered_parts(batches), itemgetter(0)):
        yield map(itemgetter(1), numbered)


def _numbered_parts(batches: Iterable[Batch]) -> Iterator[tuple[int, Batch]]:
    run, room = 0, RUN_BYTES
    for batch in batches:
        overheads = RECORD_OVERHEAD * np.arange(len(batch) + 1)
        places, start = batch.headers.offsets + batch.sequences.offsets + overheads, 0
        while start < len(batch):
            stop = min(int(places.searchsorted(places[start] + room)), len(batch))
            yield run, batch.part(start, stop)
            room, start = room - int(places[stop] - places[start]), stop
            if room <= 0:
                run, room = run + 1, RUN_BYTES
