"""Leads the searches for some chains from rank 0, and keeps their blocks until they are written."""

import logging
import pickle
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from itertools import islice
from typing import Any

from lsdbs.analyses.a3m.blocks import Block, Need, Parcel, Purpose, make_blocks
from lsdbs.analyses.a3m.options import Options
from lsdbs.analyses.a3m.sources import Found, Method, Source
from lsdbs.analyses.search.subjects import OpenDatabase, path_of, use_database
from lsdbs.formats.files import PathLike, describe
from lsdbs.formats.spool import Spool
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress, rising, stage
from lsdbs.results.table import Arrays

log = logging.getLogger("lsdbs")

Databases = Mapping[Purpose, PathLike | OpenDatabase]  # several purposes may have the same
_Plan = dict[bytes, list[Need]]  # the chains to search one database with, and their blocks there


def load_method(name: str) -> Method:
    """Imports only the method that is used, since jackhmmer's needs pyhmmer."""
    method: Method = import_module(f"{__package__}.{name}").search
    return method


@contextmanager
def searching(master: Master, databases: Databases, options: Options) -> Iterator["Blocks"]:
    """Keeps the databases open on every rank. The main one comes first."""
    method, sources = load_method(options.method), []
    with ExitStack() as stack:
        for given in dict.fromkeys([databases[Purpose.MAIN], *databases.values()]):
            database, _ = use_database(master, given)
            purposes = [purpose for purpose, each in databases.items() if each == given]
            select = stack.enter_context(master.keeping_inputs())
            sources.append(Source(given, database, purposes, select))
        yield Blocks(master, method, sources, options)


class Blocks:
    """Finds the blocks that are needed. `blocks[need]` is then one of them."""

    def __init__(
        self, master: Master, method: Method, sources: list[Source], options: Options
    ) -> None:
        self._master, self._method, self._sources, self._options = master, method, sources, options
        self._spool, self._places = Spool(master.scratch), dict[object, tuple[int, int]]()

    def identity(self) -> dict[str, object]:
        found = {p: each.database.fingerprint for each in self._sources for p in each.purposes}
        databases = {f"{p.name.lower()} database": found.get(p, "none") for p in Purpose}
        return databases | self._options.identity()

    def find(self, needs: Iterable[Need], progress: Progress) -> None:
        """Iterates on the main database, and searches each other one with the last profiles."""
        plans = self._plan(needs)
        sizes = [source.database.manifest.residues for source in self._sources]
        costs = [size * sum(map(len, plan)) for size, plan in zip(sizes, plans, strict=True)]
        costs[0] *= self._options.iterations
        progress, done, whole = rising(progress), 0, sum(costs)
        for source, plan, cost in zip(self._sources, plans, costs, strict=True):
            if not plan:
                continue
            _warn_if_nothing_can_pair(source, plan)
            part = stage(progress, done / whole, (done := done + cost) / whole)
            profiles = None if plan is plans[0] else map(self._recall, plan)
            for batch in self._method(self._master, source, self._options, [*plan], profiles, part):
                for each in batch if profiles is None else ():
                    if any(each.chain in later for later in plans[1:]):
                        self._keep(each.chain, each.profile)
                self._make_blocks([each for each in batch if plan[each.chain]], plan)

    def __getitem__(self, need: Need) -> Block:
        """Returns a block, which is empty if no database serves its purpose."""
        if not any(need.purpose in each.purposes for each in self._sources):
            return Block.of([])
        return Block(*self._recall(need))

    def _plan(self, needs: Iterable[Need]) -> list[_Plan]:
        plans: list[_Plan] = [{} for _ in self._sources]
        for need in dict.fromkeys(needs):
            for source, plan in zip(self._sources, plans, strict=True):
                if need.purpose in source.purposes:
                    plans[0].setdefault(need.chain, [])
                    plan.setdefault(need.chain, []).append(need)
        return plans

    def _make_blocks(self, found: list[Found], plan: _Plan) -> None:
        def deliver(number: int, arrays: Arrays) -> None:
            own = iter(arrays)
            for need in plan[found[number].chain]:
                self._keep(need, list(islice(own, len(Block._fields))))

        if found:
            self._master.map(
                partial(make_blocks, self._options.min_query_coverage),
                lambda number: Parcel(plan[found[number].chain], found[number].parcel()),
                [each.seconds for each in found],
                deliver,
            ).wait()

    def _keep(self, key: object, value: object) -> None:
        self._places[key] = self._spool.append(data := pickle.dumps(value)), len(data)

    def _recall(self, key: object) -> Any:
        return pickle.loads(self._spool.read(*self._places[key]))


def _warn_if_nothing_can_pair(source: Source, plan: _Plan) -> None:
    pairs = any(need.purpose is Purpose.PAIRING for needs in plan.values() for need in needs)
    stretches = source.database.stretches()
    if pairs and not any(source.database.taxa_of(each)[0].any() for each in stretches):
        log.warning("%s: names no taxa, so no rows can be paired", describe(path_of(source.given)))
