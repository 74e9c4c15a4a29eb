"""Turns a request into work that has been checked, and that into its results."""

import math
import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import xxhash

from lsdbs.analyses.a3m.analysis import Databases
from lsdbs.analyses.a3m.blocks import Purpose
from lsdbs.analyses.a3m.options import Options as A3mOptions
from lsdbs.analyses.hmm.options import Options as HmmOptions
from lsdbs.analyses.hmm.output.outfmt import Outfmt as DomainOutfmt
from lsdbs.analyses.hmm.results import DomainHits
from lsdbs.analyses.msa.analysis import MsaAnalysis
from lsdbs.analyses.msa.homologues.database import searches_for
from lsdbs.analyses.msa.options import Options as MsaOptions
from lsdbs.analyses.msa.output.writing import FORMATS, check_names, check_tree_memory
from lsdbs.analyses.msa.results import Alignment
from lsdbs.analyses.search.analysis import Search
from lsdbs.analyses.search.filters import Filters
from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.output.outfmt import Outfmt
from lsdbs.analyses.search.queries import Queries, Query
from lsdbs.analyses.search.results import SearchResults
from lsdbs.analyses.search.sources import Sources, are_models
from lsdbs.analyses.search.subjects import OpenDatabase, use_database
from lsdbs.errors import UsageError
from lsdbs.formats.alphabet import decode
from lsdbs.formats.extensions import choose_format
from lsdbs.formats.files import MemoryFile, PathLike, describe
from lsdbs.formats.wording import either, some
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress
from lsdbs.scoring.matrix import BUILT_IN, is_built_in
from lsdbs.service.archives import Archive, Order, make_archives
from lsdbs.service.requests import (
    AnyRequest,
    ColabFoldRequest,
    HmmerRequest,
    MsaRequest,
    SearchRequest,
)
from lsdbs.service.sharing import SharedWriter
from lsdbs.version import VERSION

Results = SearchResults | Alignment | DomainHits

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
    database: str
    subjects: OpenDatabase
    filters: Filters
    options: Options
    estimate: Estimate


@dataclass(frozen=True)
class MsaWork:
    task: MsaAnalysis
    estimate: Estimate


@dataclass(frozen=True)
class HmmerWork:
    queries: MemoryFile
    database: str
    subjects: OpenDatabase
    options: HmmOptions
    keeps_models: bool
    estimate: Estimate


@dataclass(frozen=True)
class ColabFoldWork:
    order: Order
    databases: Databases
    method: str
    estimate: Estimate


Work = SearchWork | MsaWork | HmmerWork | ColabFoldWork


class RequestValidator:
    """Checks requests against the databases that the service opened at start-up."""

    def __init__(
        self,
        master: Master,
        databases: Mapping[str, OpenDatabase],
        taxonomy: PathLike | None,
        roles: Mapping[Purpose, str],
        a3m_method: str = A3mOptions.method,
    ) -> None:
        """`roles` names the databases of the ColabFold routes."""
        self._roles, self._a3m_method = roles, a3m_method
        self._memory, self._opened, self.taxonomy = master.memory, databases, taxonomy
        self.databases = {name: use_database(master, each)[0] for name, each in databases.items()}

    def check(self, request: AnyRequest) -> Work:
        """Raises the errors that the command would raise before it starts to work."""
        if isinstance(request, ColabFoldRequest):
            return self._colabfold(request)
        if isinstance(request, HmmerRequest):
            return self._hmmer(request)
        return self._search(request) if isinstance(request, SearchRequest) else self._msa(request)

    def colabfold_fingerprint(self) -> str:
        """Returns what must be the same for a stored ticket to answer a new one."""
        databases = {p.name: self.databases[name].fingerprint for p, name in self._roles.items()}
        return f"{VERSION} {self._a3m_method} {databases}"

    def _colabfold(self, request: ColabFoldRequest) -> ColabFoldWork:
        order = Order.read(request.file("fasta"), request.mode, request.pairs)
        residues = sum(len(record.codes) for record in order.records)
        sizes = {p: self.databases[name].manifest.residues for p, name in self._roles.items()}
        searched = (A3mOptions.iterations - 1) * sizes[Purpose.MAIN]
        searched += sum(sizes.get(purpose, 0) for purpose in order.purposes)
        databases = {purpose: self._opened[name] for purpose, name in self._roles.items()}
        estimate = Estimate(residues * searched, "a3m", residues)
        return ColabFoldWork(order, databases, self._a3m_method, estimate)

    def _database(self, name: str) -> OpenDatabase:
        if name not in self.databases:
            raise UsageError(f"there is no database {name!r} here, but {some([*self.databases])}")
        return self._opened[name]

    def _search(self, request: SearchRequest) -> SearchWork:
        subjects = self._database(name := request.database or next(iter(self.databases)))
        fasta, manifest = request.file("fasta"), self.databases[name].manifest
        given = request.arguments(Options)
        given["matrix"] = _matrix(request, given["matrix"])
        if are_models(fasta, given["query_format"]):
            raise UsageError("profile HMMs go to /api/hmmer")
        sources = Sources.find(fasta, Options.given(given).get("query_format"))
        taxa = given["taxids"], given["exclude_taxids"]
        filters = Filters.parse(
            *taxa, None if taxa == (None, None) else self.taxonomy, given["ids"]
        )
        options = Options.choose(given, sources.have_profiles)
        chosen = Outfmt.choose("results", request.outfmt, options.mode)
        queries = list(sources.read(options))
        options, scoring = options.for_queries(sources.query_type), options.scoring
        chosen.check(options)
        options.check_queries(set(decode(b"".join(q.codes for q in queries))), describe(fasta))
        scoring.check_letters(set(manifest.letters), name)

        residues = sum(len(query.codes) for query in queries) * (1 + options.is_translated)
        hits = len(queries) * min(options.top or math.inf, options.usual_hits, manifest.sequences)
        cost = residues * manifest.residues * options.iterations + hits * _HIT_COST
        batch_key = pickle.dumps(
            [name, filters, options.identity(), scoring.matrix.name, options.sieve]
        )
        estimate = Estimate(
            cost, object() if sources.have_profiles else xxhash.xxh3_128_digest(batch_key), residues
        )
        return SearchWork(queries, name, subjects, filters, options, estimate)

    def _hmmer(self, request: HmmerRequest) -> HmmerWork:
        from lsdbs.analyses.hmm.analysis import read_labels  # it needs pyhmmer

        subjects = self._database(name := request.database or next(iter(self.databases)))
        options = HmmOptions(**HmmOptions.given(request.arguments(HmmOptions)))
        if options.scans:
            raise UsageError("hmmscan searches models, and a service has only sequences")
        DomainOutfmt.choose("results", request.outfmt)
        rounds, queries = options.chosen["-N"] or 1, request.file("fasta")
        nodes = sum(label.length for label in read_labels(queries, options))
        estimate = Estimate(
            nodes * self.databases[name].manifest.residues * rounds, object(), nodes
        )
        return HmmerWork(queries, name, subjects, options, request.keep_models, estimate)

    def _msa(self, request: MsaRequest) -> MsaWork:
        options, memory = (
            MsaOptions(**MsaOptions.given(request.arguments(MsaOptions))),
            self._memory,
        )
        name = None if options.homologues is None else str(options.homologues)
        subjects = None if name is None else self._database(name)
        task = MsaAnalysis.read(memory, request.file("fasta"), options, subjects)
        if request.outfmt is not None:
            chosen = choose_format("results", request.outfmt, FORMATS)
            check_names(chosen, task.family.titles)
            check_tree_memory(chosen, task.family, memory)
        residues, count = task.family.sequences.residues, len(task.family)
        partners = (
            _CELL_COSTS[task.options.method] * count / 2
            if task.options.method in _CELL_COSTS
            else _FAST_PARTNERS
        )
        cost = residues**2 / count * partners
        if name is not None:
            cost += residues / count * searches_for(count) * self.databases[name].manifest.residues
        return MsaWork(task, Estimate(cost, object(), residues))


def run(
    master: Master, works: Sequence[Work], paths: Sequence[Path], progress: Progress
) -> Sequence[Results | Archive]:
    """Runs one job, or several that share a pass. Large results go straight to `paths`."""
    first = works[0]
    if isinstance(first, ColabFoldWork):
        orders = [work.order for work in works if isinstance(work, ColabFoldWork)]
        return make_archives(master, first.databases, first.method, orders, paths, progress)
    if isinstance(first, MsaWork):
        return [Alignment(*first.task.run(master, progress), master.report())]
    if isinstance(first, HmmerWork):
        from lsdbs.analyses.hmm.analysis import HmmSearch  # it needs pyhmmer

        search = HmmSearch(master, first.options, first.queries, first.subjects)
        hit_lists, output = (
            search.hit_lists(progress, first.keeps_models),
            DomainOutfmt(paths[0], "hdf5", []),
        )
        return [DomainHits._collect(hit_lists, search.provenance, output, master.report)]
    lists = [work.queries for work in works if isinstance(work, SearchWork)]
    queries = Queries(chain(*lists), first.options.iterations > 1, master.scratch)
    subjects = use_database(master, first.subjects)
    analysis = Search(master, queries, subjects, first.filters, first.options)
    writer = SharedWriter(list(map(len, lists)), paths, analysis.provenance)
    with writer.files:
        analysis.run(writer, progress)
        writer.end(master.report())
    return list(writer.results())


def _matrix(request: SearchRequest, matrix: MemoryFile) -> PathLike:
    """Returns the name of a built-in matrix, or else the text of one as a file."""
    if is_built_in(matrix.text):
        return matrix.text
    if "\n" not in matrix.text.strip() and "matrix" not in request.names:
        raise UsageError(f"--matrix must be {either(BUILT_IN)}, or the text of a matrix")
    return matrix
