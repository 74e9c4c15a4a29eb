"""Leads the searches for some chains from rank 0, and keeps their blocks until they are written."""

import logging
import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from lsdbs.analyses.a3m.blocks import Block, Need, Parcel, Purpose, make_blocks
from lsdbs.analyses.a3m.options import Options
from lsdbs.analyses.search.hit_lists import HitLists
from lsdbs.analyses.search.jobs import SearchJobs
from lsdbs.analyses.search.options import Options as SearchOptions
from lsdbs.analyses.search.queries import Batch, PackedQueries, Queries, Query
from lsdbs.analyses.search.rounds import Rounds
from lsdbs.analyses.search.subjects import OpenDatabase, use_database
from lsdbs.analyses.search.tracing import PACE
from lsdbs.database.selection import Selection
from lsdbs.formats.files import PathLike, describe
from lsdbs.formats.spool import Spool
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress, rising, stage
from lsdbs.results.table import Arrays

log = logging.getLogger("lsdbs")

Databases = Mapping[Purpose, PathLike | OpenDatabase]  # several purposes may have the same

_MOST_CELLS = 1 << 25  # of a chain's rows before they are thinned; a thread holds them twice
_BATCH_CHAINS = 32
_USUAL_LENGTH = 400


class _Searchable(NamedTuple):
    """Holds an open database, with what it is searched for."""

    name: str
    purposes: list[Purpose]
    jobs: SearchJobs
    options: SearchOptions
    select: Callable[[], None]


@contextmanager
def searching(master: Master, databases: Databases, options: Options) -> Iterator["Blocks"]:
    """Keeps the databases open on every rank. The main one comes first."""
    chosen, opened = options.for_search(), list[_Searchable]()
    with ExitStack() as stack:
        for given in dict.fromkeys([databases[Purpose.MAIN], *databases.values()]):
            database, path = use_database(master, given)
            opened.append(
                _Searchable(
                    describe(path),
                    [purpose for purpose, each in databases.items() if each == given],
                    SearchJobs(master, database, Selection(), chosen.scoring),
                    replace(chosen, db_size=database.manifest.residues),
                    stack.enter_context(master.keeping_inputs()),
                )
            )
        yield Blocks(master, opened, options)


class Blocks:
    """Finds the blocks that are needed. `blocks[need]` is then one of them."""

    def __init__(self, master: Master, databases: list[_Searchable], options: Options) -> None:
        self._master, self._databases, self._options = master, databases, options
        self._spool, self._places = Spool(master.scratch), dict[object, tuple[int, int]]()
        self._learners: set[bytes] = set()  # the chains whose PSSMs the other databases need

    def identity(self) -> dict[str, object]:
        found = {
            p: each.jobs.database.fingerprint for each in self._databases for p in each.purposes
        }
        databases = {f"{p.name.lower()} database": found.get(p, "none") for p in Purpose}
        return databases | self._options.identity()

    def find(self, needs: Iterable[Need], progress: Progress) -> None:
        """Iterates on the main database, and searches each other one with the last PSSMs."""
        plans: list[dict[bytes, list[Need]]] = [{} for _ in self._databases]
        for need in dict.fromkeys(needs):
            for database, plan in zip(self._databases, plans, strict=True):
                if need.purpose in database.purposes:
                    plans[0].setdefault(need.chain, [])
                    plan.setdefault(need.chain, []).append(need)
        self._learners = {chain for plan in plans[1:] for chain in plan}
        costs = [
            sum(map(len, plan)) * database.jobs.database.manifest.residues
            for database, plan in zip(self._databases, plans, strict=True)
        ]
        costs[0] *= self._options.iterations
        progress, done, whole = rising(progress), 0, sum(costs)
        for database, plan, cost in zip(self._databases, plans, costs, strict=True):
            if plan:
                self._search(database, plan, stage(progress, done / whole, (done + cost) / whole))
            done += cost

    def __getitem__(self, need: Need) -> Block:
        """Returns a block, which is empty if no database serves its purpose."""
        if not any(need.purpose in each.purposes for each in self._databases):
            return Block.of([])
        return Block(*self._recall(need))

    def _search(
        self, database: _Searchable, plan: dict[bytes, list[Need]], progress: Progress
    ) -> None:
        database.select()
        pairs = any(need.purpose is Purpose.PAIRING for own in plan.values() for need in own)
        if pairs and not database.jobs.database.distinct_taxa().any():
            log.warning("%s: names no taxa, so no rows can be paired", database.name)
        is_main, jobs, options = database is self._databases[0], database.jobs, database.options
        queries = (Query("chain", each) if is_main else self._recall(each) for each in plan)
        given, done = Queries(queries, True, self._master.scratch), 0
        for batch in given.batches(_BATCH_CHAINS):
            before, done = done, done + batch.sequences.residues
            part = stage(progress, before / given.residues, done / given.residues)
            if is_main:
                batch, lists, _ = Rounds(jobs, batch, options, part).finish()
                self._keep_profiles(batch, options)
            else:
                lists = jobs.scan(batch.packed(options), options, part)()
            self._make_blocks(batch, lists, plan, options)

    def _keep_profiles(self, batch: Batch, options: SearchOptions) -> None:
        """Gives each a PSSM, so that its scores do not depend on the others in its batch."""
        for query in batch:
            if query.codes in self._learners:
                profile = query.profile_under(options.scoring)
                self._keep(query.codes, query._replace(profile=profile))

    def _make_blocks(
        self, batch: Batch, lists: HitLists, plan: dict[bytes, list[Need]], options: SearchOptions
    ) -> None:
        wanted = [(k, query) for k, query in enumerate(batch) if plan[query.codes]]
        counts = [min(lists.kept[k], _MOST_CELLS // len(query.codes)) for k, query in wanted]

        def parcel(number: int) -> Parcel:
            place, query = wanted[number]
            hits = lists.read(place, range(counts[number]))
            return Parcel(plan[query.codes], PackedQueries.of([query], options.scoring), hits)

        def deliver(number: int, arrays: Arrays) -> None:
            own = iter(arrays)
            for need in plan[wanted[number][1].codes]:
                self._keep(need, list(islice(own, len(Block._fields))))

        seconds = [
            (1 + count) * len(query.codes) * max(len(query.codes), _USUAL_LENGTH) / PACE
            for count, (_, query) in zip(counts, wanted, strict=True)
        ]
        if wanted:
            work = partial(make_blocks, options, self._options.min_query_coverage)
            self._master.map(work, parcel, seconds, deliver).wait()

    def _keep(self, key: object, value: object) -> None:
        self._places[key] = self._spool.append(data := pickle.dumps(value)), len(data)

    def _recall(self, key: object) -> Any:
        return pickle.loads(self._spool.read(*self._places[key]))
