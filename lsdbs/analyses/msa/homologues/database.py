"""Searches a database for a family's homologues.

Only some representatives search it, in two rounds. A varied choice of their hits is the pool from
which every sequence learns its profile.
"""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from lsdbs.analyses.msa.homologues.pool import varied_stretches
from lsdbs.analyses.msa.homologues.profiles import RELATIVES, Pool, learn_profile
from lsdbs.analyses.msa.layout import Indices
from lsdbs.analyses.msa.representatives import MOST, choose_representatives
from lsdbs.analyses.msa.similarity import Similarity
from lsdbs.analyses.search.jobs import SearchJobs
from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.queries import PackedQueries, Query
from lsdbs.analyses.search.ranking import Hits
from lsdbs.analyses.search.subjects import OpenDatabase, use_database
from lsdbs.analyses.search.tracing import PACE
from lsdbs.database.selection import Selection
from lsdbs.database.sequences import Sequences
from lsdbs.formats.files import PathLike, describe, short_name
from lsdbs.kernels.elementary import Floats
from lsdbs.kernels.pair_hmm import HmmProblem
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress, stage, unwatched
from lsdbs.scoring.pair_model import PairModel
from lsdbs.worker.items import Arrays

log = logging.getLogger("lsdbs")

_FEWEST_SEARCHERS = 8
_EVALUE = 0.002
_SEARCHER_HITS = 2000
_FIRST_ROUND_PART, _SEARCH_PART = 0.35, 0.85  # of the progress
_LEARNING_PACE = 1e8  # the cells of profile pairs that a thread decodes in a second


@dataclass(frozen=True, eq=False)
class Homologues:
    """Stands for a database that is open on all ranks."""

    _jobs: SearchJobs
    _options: Options
    _select: Callable[[], None]  # makes it the input of the next jobs
    _path: PathLike

    @classmethod
    @contextmanager
    def open(cls, master: Master, subjects: PathLike | OpenDatabase) -> Iterator[Self]:
        database, path = use_database(master, subjects)
        options = Options.choose(
            {"evalue": _EVALUE, "top": _SEARCHER_HITS, "db_size": database.manifest.residues or 1}
        )
        jobs = SearchJobs(master, database, Selection(), options.scoring)
        with master.keeping_inputs() as select:
            yield cls(jobs, options, select, path)

    def identity(self) -> dict[str, object]:
        return {"database of homologues": self._jobs.database.fingerprint}

    def facts(self) -> dict[str, Any]:
        """Returns what a results file records of the database."""
        checksum = self._jobs.database.manifest.checksum
        return {"homologues": short_name(self._path), "homologues_checksum": checksum}

    def problem(self, model: PairModel, sequences: Sequences, progress: Progress) -> HmmProblem:
        """Returns the sequences for the pair HMM, as profiles if the database has any homologue."""
        queries = [Query("", sequences[k]) for k in range(len(sequences))]
        searchers = self._choose_searchers(sequences).tolist()
        found = self._gather([queries[k] for k in searchers], stage(progress, 0, _SEARCH_PART))
        if not found:
            log.warning("%s: adds no homologue to these sequences", describe(self._path))
            return HmmProblem.make(model, sequences)
        ordered = sorted(found | {q.codes for q in queries}, key=lambda codes: (-len(codes), codes))
        master, profiles = self._jobs.master, list[Floats]()
        master.share(Pool(Sequences.pack(ordered), self._options.scoring))
        seconds = (sum(RELATIVES) * sequences.lengths() ** 2 / _LEARNING_PACE).tolist()
        master.map(
            learn_profile,
            queries.__getitem__,
            seconds,
            lambda _, arrays: profiles.extend(arrays),
            stage(progress, _SEARCH_PART, 1),
        ).wait()
        return HmmProblem.of_profiles(model, sequences, np.vstack(profiles))

    def _choose_searchers(self, sequences: Sequences) -> Indices:
        everyone = np.arange(len(sequences))
        if (wanted := _count_searchers(len(sequences))) == len(sequences):
            return everyone
        similarity = Similarity(self._jobs.master, sequences, self._options.scoring, False)
        return choose_representatives(similarity, everyone, wanted, unwatched).representatives

    def _gather(self, queries: list[Query], progress: Progress) -> set[bytes]:
        """Returns the stretches that are chosen from the hits of the queries' second round."""
        self._select()
        hits = self._search(queries, stage(progress, 0, _FIRST_ROUND_PART))
        if not (related := [k for k, own in enumerate(hits) if len(own)]):
            return set()
        queries, hits = [queries[k] for k in related], [hits[k] for k in related]
        profiles = self._jobs.profiles(queries, hits)
        queries = [q._replace(profile=p) for q, p in zip(queries, profiles, strict=True)]
        hits = self._search(queries, stage(progress, _FIRST_ROUND_PART, 1))

        found, stretches = list(zip(queries, hits, strict=True)), set[bytes]()

        def add(number: int, arrays: Arrays) -> None:
            chosen = Sequences(*arrays)
            stretches.update(chosen[k] for k in range(len(chosen)))

        seconds = [len(query.codes) * int(own["length"].sum()) / PACE for query, own in found]
        work = partial(varied_stretches, self._options.scoring)
        self._jobs.master.map(work, found.__getitem__, seconds, add).wait()
        return stretches

    def _search(self, queries: Sequence[Query], progress: Progress) -> list[Hits]:
        packed = PackedQueries.of(queries, self._options.scoring)
        lists = self._jobs.scan(packed, self._options, progress)()
        return [lists.read(k, range(count)) for k, count in enumerate(lists.kept.tolist())]


def searches_for(sequences: int) -> int:
    """Returns about how many queries pass over the whole database for a family of this size."""
    return 2 * _count_searchers(min(sequences, MOST))


def _count_searchers(sequences: int) -> int:
    return min(max(2 * math.isqrt(sequences), _FEWEST_SEARCHERS), sequences)
