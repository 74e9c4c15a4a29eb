"""Runs the jobs of a search on the ranks, and puts their results in order."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.search.hit_lists import HitLists
from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.pairs import Scored, ScoreJob, Traced, TraceJob, alignment_columns
from lsdbs.analyses.search.profiles.job import Built, ProfileJob
from lsdbs.analyses.search.profiles.profile import Profile
from lsdbs.analyses.search.queries import Probes, Query
from lsdbs.analyses.search.ranking import Hits
from lsdbs.analyses.search.report import Values
from lsdbs.analyses.search.scan import GlobalScan, LocalScan
from lsdbs.database.reader import Database
from lsdbs.database.selection import Selection
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress
from lsdbs.scoring.scheme import Scoring


@dataclass(frozen=True)
class Engine:
    master: Master
    database: Database
    selection: Selection
    scoring: Scoring
    sieve: bool

    def scan(self, queries: Sequence[Query], options: Options, progress: Progress) -> HitLists:
        lists = HitLists(len(queries), options, self.master.scratch)
        kind = GlobalScan if options.ranks_globally else LocalScan
        job = partial(
            kind,
            probes=Probes.of(queries, self.scoring),
            options=options,
            selection=self.selection,
            sieve=self.sieve,
        )
        self.master.run(job, lists.add, progress)
        lists.finish()
        return lists

    def scores(self, probes: Probes, pairs: Hits, is_global: bool) -> NDArray[np.int64]:
        pieces: list[Scored] = []
        job = partial(
            ScoreJob, probes=probes, scoring=self.scoring, hits=pairs, is_global=is_global
        )
        self.master.run(job, pieces.extend)
        scores = np.empty(len(pairs), np.int64)
        for piece in pieces:
            scores[piece.places] = piece.scores
        return scores

    def alignments(
        self, probes: Probes, hits: Hits, is_global: bool, with_rows: bool
    ) -> dict[str, Values]:
        pieces: list[Traced] = []
        job = partial(TraceJob, probes=probes, scoring=self.scoring, hits=hits, is_global=is_global)
        self.master.run(partial(job, with_rows=with_rows), pieces.extend)
        return alignment_columns(pieces, with_rows)

    def profiles(self, queries: Sequence[Query], included: Sequence[Hits]) -> list[Profile]:
        pieces: list[Built] = []
        if queries:
            job = partial(ProfileJob, queries=queries, scoring=self.scoring, hits=included)
            self.master.run(job, pieces.extend)
        return [
            Profile(*piece[1:]) for piece in sorted(pieces, key=lambda piece: int(piece.query[0]))
        ]
