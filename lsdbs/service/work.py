"""Turns a request into work that has been checked, and that into its results."""

import math
import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import xxhash

from lsdbs.analyses.msa.output.choice import FORMATS, check_names, check_room
from lsdbs.analyses.msa.results import Alignment
from lsdbs.analyses.msa.task import Task
from lsdbs.analyses.search.analysis import Search
from lsdbs.analyses.search.filters import Filters
from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.output.choice import choose_destination
from lsdbs.analyses.search.queries import Queries, Query
from lsdbs.analyses.search.results import SearchResults
from lsdbs.analyses.search.sources import Sources
from lsdbs.database.reader import Database
from lsdbs.errors import UsageError
from lsdbs.formats.alphabet import decode
from lsdbs.formats.choice import choose_format
from lsdbs.formats.files import PathLike, describe
from lsdbs.formats.wording import either, some
from lsdbs.master.master import Master, Resident
from lsdbs.master.progress import Progress
from lsdbs.scoring.matrix import BUILT_IN, is_built_in
from lsdbs.scoring.scheme import load_scoring
from lsdbs.service.requests import MsaRequest, SearchRequest
from lsdbs.service.sharing import shared_output

Results = SearchResults | Alignment

# What a cell of each method costs, in those of a search, and a hit.
_CELL_COSTS = {"accurate": 60, "clustalw": 10}
_FAST_PARTNERS = 5000  # the other methods cost as if each sequence met so many
_HIT_COST = 2e7


class Estimate(NamedTuple):
    """What the queue needs to know of a job."""

    cost: float  # in cells
    batch_key: object  # searches for which this is equal can share a pass
    residues: int


@dataclass(frozen=True)
class SearchWork:
    queries: list[Query]
    database: Resident
    filters: Filters
    options: Options
    sieve: bool
    estimate: Estimate


@dataclass(frozen=True)
class MsaWork:
    task: Task
    estimate: Estimate


Work = SearchWork | MsaWork


class RequestValidator:
    """Checks requests against the databases that the service opened at start-up."""

    def __init__(
        self, master: Master, residents: Mapping[str, Resident], taxonomy: PathLike | None
    ) -> None:
        self._memory, self._residents, self.taxonomy = master.memory, residents, taxonomy
        self.databases: dict[str, Database] = {n: master.use(r) for n, r in residents.items()}

    def check(self, request: SearchRequest | MsaRequest) -> Work:
        """Raises the errors that the command would raise before it starts to work."""
        return self._search(request) if isinstance(request, SearchRequest) else self._msa(request)

    def _search(self, request: SearchRequest) -> SearchWork:
        name = request.database or next(iter(self.databases))
        if name not in self.databases:
            raise UsageError(f"there is no database {name!r} here, but {some([*self.databases])}")
        fasta, manifest = request.pasted("fasta", request.fasta), self.databases[name].manifest
        sources = Sources.find(fasta, request.query_format)
        listed = "\n".join(request.ids) if isinstance(request.ids, list) else request.ids
        ids = None if listed is None else request.pasted("ids", listed)
        has_taxa = request.taxids is not None or request.exclude_taxids is not None
        taxonomy = self.taxonomy if has_taxa else None
        filters = Filters.parse(request.taxids, request.exclude_taxids, taxonomy, ids)
        scoring = load_scoring(_matrix(request), request.gap_open, request.gap_extend)
        settings = {field.name: getattr(request, field.name) for field in fields(Options)[1:]}
        options = Options.choose(scoring, sources.have_matrices, **settings)
        if request.outfmt is not None:
            choose_destination("results", request.outfmt, options.mode)
        queries = list(sources.read(scoring))
        scoring.check_letters(set(decode(b"".join(q.codes for q in queries))), describe(fasta))
        scoring.check_letters(set(manifest.letters), name)

        residues = sum(len(query.codes) for query in queries)
        hits = len(queries) * min(options.top or math.inf, options.usual_hits, manifest.sequences)
        cost = residues * manifest.residues * options.iterations + hits * _HIT_COST
        batch_key = pickle.dumps(
            [name, filters, options.identity(), scoring.matrix.name, request.sieve]
        )
        estimate = Estimate(
            cost, object() if sources.have_matrices else xxhash.xxh3_128_digest(batch_key), residues
        )
        return SearchWork(queries, self._residents[name], filters, options, request.sieve, estimate)

    def _msa(self, request: MsaRequest) -> MsaWork:
        add, guide_tree = (
            None if text is None else request.pasted(field, text)
            for field, text in (("add", request.add), ("guide_tree", request.guide_tree))
        )
        fasta, memory = request.pasted("fasta", request.fasta), self._memory
        task = Task.read(memory, fasta, request.method, add, guide_tree, request.alphabet)
        if request.outfmt is not None:
            chosen = choose_format("results", request.outfmt, FORMATS)
            check_names(chosen, task.family.titles)
            check_room(chosen, task.family, memory)
        residues, count = task.family.sequences.residues, len(task.family)
        partners = (
            _CELL_COSTS[task.method] * count / 2 if task.method in _CELL_COSTS else _FAST_PARTNERS
        )
        return MsaWork(task, Estimate(residues**2 / count * partners, object(), residues))


def run(
    master: Master, works: Sequence[Work], paths: Sequence[Path], progress: Progress
) -> list[Results]:
    """Runs an alignment, or searches that share a pass. Large results go straight to `paths`."""
    first = works[0]
    if isinstance(first, MsaWork):
        return [Alignment(*first.task.run(master, progress), master.report())]
    lists = [work.queries for work in works if isinstance(work, SearchWork)]
    queries = Queries(chain(*lists), master.scratch)
    master.use(first.database)
    analysis = Search(
        master, queries, first.database.name, first.filters, first.options, first.sieve
    )
    with shared_output(list(map(len, lists)), paths) as output:
        output.begin(analysis.origin)
        analysis.run(output, None, None, progress)
        output.end(master.report())
    return list(output.results())


def _matrix(request: SearchRequest) -> PathLike:
    if is_built_in(request.matrix):
        return request.matrix
    if "\n" not in request.matrix.strip() and "matrix" not in request.names:
        raise UsageError(f"--matrix must be {either(BUILT_IN)}, or the text of a matrix")
    return request.pasted("matrix", request.matrix)
