"""A search, as rank 0 leads it."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from lsdbs.analyses.search.columns import Detail
from lsdbs.analyses.search.evalues import too_biased_to_hit
from lsdbs.analyses.search.filters import Filters
from lsdbs.analyses.search.hit_lists import HitLists
from lsdbs.analyses.search.hsp_lists import HspLists
from lsdbs.analyses.search.hsps import Hsps
from lsdbs.analyses.search.jobs import URGENT, SearchJobs
from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.pages import Pagination, Totals
from lsdbs.analyses.search.plot import Plot
from lsdbs.analyses.search.profiles.pssm import format_pssm
from lsdbs.analyses.search.queries import PackedQueries, Queries
from lsdbs.analyses.search.rounds import MOST_INCLUDED, Rounds, Searched
from lsdbs.analyses.search.tracing import PACE, HspFinder, PageTracer, RankedPage
from lsdbs.database.reader import Database
from lsdbs.formats.fasta import identifier
from lsdbs.formats.files import PathLike, describe, short_name
from lsdbs.formats.folders import Starter
from lsdbs.formats.wording import some
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress, rising
from lsdbs.results.provenance import Provenance
from lsdbs.results.table import Arrays
from lsdbs.results.writers import Writer

log = logging.getLogger("lsdbs")

_BATCH_HITS = 1 << 18  # the queries of a batch should have about this many hits at most
# A page is large enough that its fixed costs do not count, unless a batch would have few pages.
_PAGE_CELLS = int(0.005 * PACE), int(0.08 * PACE)
_ENOUGH_PAGES = 32


class Search:
    def __init__(
        self,
        master: Master,
        queries: Queries,
        subjects: tuple[Database, PathLike],
        filters: Filters,
        options: Options,
    ) -> None:
        """Checks the database, which `use_database` has opened."""
        database, path = subjects
        options.scoring.check_letters(set(database.manifest.letters), describe(path))
        selection = filters.select(database, describe(path))
        self._subjects, residues = selection.measure(database)
        if not self._subjects:
            log.warning("%s: has no sequence that passes %s", describe(path), filters.describe())

        self._queries, self._reverse_size = queries, options.db_size or queries.residues
        # The ranks and the results need the selection, and not the text of a list of ids.
        self._options = replace(options, db_size=options.db_size or max(residues, 1), ids=None)
        self._jobs = SearchJobs(master, database, selection, options.scoring)
        searched = {
            "name": short_name(path),
            "sequences": self._subjects,
            "residues": residues,
            "checksum": database.manifest.checksum,
        }
        derived = {"filters": filters.describe(), "a3m_evalue": options.a3m_evalue}
        self.provenance = Provenance(self._options, {"options": derived, "database": searched})

    def identity(self) -> dict[str, object]:
        return {
            "set of queries": self._queries.checksum,
            "database": self._jobs.database.fingerprint,
            **self._jobs.selection.identity(self._jobs.database),
            **self._options.identity(),
            **({"size of the first set": self._reverse_size} if self._options.reciprocal else {}),
        }

    def run(
        self,
        writer: Writer,
        progress: Progress,
        detail: Detail = Detail.ROWS,
        pssms: Starter | None = None,
        plot: Plot | None = None,
    ) -> Totals:
        """Writes all hits."""
        options, totals, repeats = self._options, Totals(), list[str]()
        search = self._search_both_ways if options.is_mirrored else self._search_by_batches
        for searched in search(rising(progress)):
            first = totals.queries
            table, packed = _query_table(searched), searched.batch.packed(options)
            if plot:
                shown = plot.add_backdrop(self._jobs, searched.batch, self._subjects)
                tracer = PageTracer(self.provenance, Detail.SCORE, plot.encode)
                own = {name: column[: len(shown)] for name, column in table.items()}
                self._map_pages(own, packed, searched.lists, first, tracer, plot.put)
            lists: HitLists | HspLists = searched.lists
            if options.max_hsps != 1:
                lists = self._find_hsps(table, packed, searched.lists)
                table["hits"] = lists.counts
            tracer = PageTracer(self.provenance, detail, writer.encode)
            self._map_pages(table, packed, lists, first, tracer, writer.put)
            if pssms:
                for query in searched.batch:
                    profile = query.profile_under(options.scoring)
                    pssms(query.title)(format_pssm(options.scoring, query.codes, profile))
            totals, bare = totals.plus(table), np.flatnonzero(table["hits"] == 0)
            if (
                options.composition
                and len(bare)
                and not (options.is_translated or options.reciprocal)
            ):
                titles = table["title"][too_biased_to_hit(packed, bare, options.scoring)]
                repeats += map(identifier, titles.tolist())
        if repeats:
            log.warning(
                "these queries are too low in complexity for a significant hit: %s;"
                " --no-composition finds their matches",
                some(repeats),
            )
        return totals

    def _search_by_batches(self, progress: Progress) -> Iterator[Searched]:
        """Yields each batch while the next is being scanned."""
        started: list[Rounds] = []
        for batch, part in self._queries.in_stages(self._most_queries(), progress):
            started.append(Rounds(self._jobs, batch, self._options, part))
            if len(started) > 1:
                yield started.pop(0).finish()
        yield started.pop().finish()

    def _search_both_ways(self, progress: Progress) -> Iterator[Searched]:
        from lsdbs.analyses.search.both_ways import all_against_all, reciprocal_best  # seldom used

        jobs, options, done = self._jobs, self._options, 0
        if options.reciprocal:
            lists = reciprocal_best(jobs, self._queries, options, self._reverse_size, progress)
        else:
            lists = all_against_all(jobs, options, progress)
        for batch in self._queries.batches(self._most_queries()):
            first, done = done, done + len(batch)
            yield Searched(batch, lists.part(slice(first, done)), np.ones(len(batch), np.int64))

    def _most_queries(self) -> int:
        """Returns how many queries a batch may have."""
        hits = self._options.top or self._options.usual_hits
        hits = max(hits, MOST_INCLUDED // 4) if self._options.iterations > 1 else hits
        return int(_BATCH_HITS / min(hits, max(self._subjects, 1)))

    def _find_hsps(self, table: dict[str, Any], packed: PackedQueries, lists: HitLists) -> HspLists:
        found = HspLists(len(lists.kept), self._jobs.master.scratch)

        def put(arrays: Arrays) -> None:
            found.add(int(arrays[0][0]), Hsps(*arrays[1:]))

        self._map_pages(table, packed, lists, 0, HspFinder(self.provenance), put)
        return found

    def _map_pages(
        self,
        table: dict[str, Any],
        packed: PackedQueries,
        lists: HitLists | HspLists,
        first: int,
        work: HspFinder | PageTracer,
        put: Callable[[Arrays], None],
    ) -> None:
        """Has the ranks work on the hits of a table's queries, which are numbered from `first`."""
        hits, costs = table["hits"], work.hit_costs(table["length"])
        pages = Pagination(hits, costs, int(np.clip(hits @ costs // _ENOUGH_PAGES, *_PAGE_CELLS)))

        def parcel(number: int) -> RankedPage:
            own = (cut := pages[number]).queries
            return RankedPage(
                cut._replace(queries=range(first + own.start, first + own.stop)),
                {name: column[own.start : own.stop] for name, column in table.items()},
                packed.part(own),
                lists.gather(*cut),
            )

        master, seconds = self._jobs.master, (pages.costs / PACE).tolist()
        master.map(work, parcel, seconds, lambda _, got: put(got), priority=URGENT).wait()


def _query_table(searched: Searched) -> dict[str, Any]:
    batch, lists, rounds = searched
    return {
        "title": batch.titles,
        "rounds": rounds,
        "length": batch.sequences.lengths(),
        "hits": lists.kept,
        "cut_short": lists.kept < lists.found,
    }
