"""The writer of searches that share a pass, which gives each the hits of its own queries."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from lsdbs.analyses.hmm.results import DomainHits
from lsdbs.analyses.msa.results import Alignment
from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.pages import KIND, HitPage, Totals
from lsdbs.analyses.search.results import SearchResults
from lsdbs.master.records import Run
from lsdbs.results import hdf5
from lsdbs.results.base import read_file
from lsdbs.results.provenance import Provenance
from lsdbs.results.table import Arrays, MemoryStore, Packing
from lsdbs.results.writers import Writer

_HELD_BYTES = 4 << 20  # of a search; more go straight to its file
_PACKING = Packing.of(KIND.tables, derived=True)  # as a results file takes it


class SharedWriter(Writer):
    def __init__(
        self, counts: Sequence[int], paths: Sequence[Path], provenance: Provenance[Options]
    ) -> None:
        """Takes each search's count of queries, and the file for its results if they are large."""
        self.encode = partial(_split, [0, *accumulate(counts)])
        self._paths, self._provenance, self.files = paths, provenance, ExitStack()
        self._stores = [MemoryStore(_PACKING) for _ in counts]
        self._writers: dict[int, Writer] = {}

    def put(self, arrays: Arrays) -> None:
        size = len(_PACKING.columns)
        for place, search in enumerate(arrays[-1].tolist()):
            (store := self._stores[search]).append(arrays[place * size : (place + 1) * size])
            if store.bytes > _HELD_BYTES and search not in self._writers:
                file = hdf5.create(self._paths[search], KIND, self._provenance)
                self._writers[search] = self.files.enter_context(file)
            while search in self._writers and store.pages:
                self._writers[search].put(store.pages.pop(0))

    def end(self, run: Run, **facts: Mapping[str, Any]) -> None:
        self._run = run
        for writer in self._writers.values():
            writer.end(run)

    def results(self) -> list[SearchResults]:
        """Returns each search's results, once `files` are closed."""
        return [
            read_file(self._paths[search], SearchResults)
            if search in self._writers
            else SearchResults(self._provenance, Totals.of(store), self._run, store)
            for search, store in enumerate(self._stores)
        ]


def write_results(results: SearchResults | Alignment | DomainHits, path: Path) -> None:
    """Stores a job's results. The hits that a SharedWriter has kept are packed for that already."""
    if isinstance(results, SearchResults) and isinstance(results._source, MemoryStore):
        hdf5.write_small(path, KIND, results._provenance, results._source, results._run)
    else:
        results.write(path)


def _split(firsts: Sequence[int], page: HitPage) -> Arrays:
    """Returns the packed part of each search that a page has, and last the searches' numbers."""
    arrays, searches, queries = list[Any](), [], page.cut.queries
    for search, (first, last) in enumerate(pairwise(firsts)):
        if own := range(max(first, queries.start), min(last, queries.stop)):
            arrays += _PACKING(page.part(own, first))
            searches.append(search)
    return [*arrays, np.array(searches)]
