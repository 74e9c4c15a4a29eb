"""A search, as rank 0 leads it."""

import logging
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from lsdbs.analyses.search.engine import Engine
from lsdbs.analyses.search.evalues import Evalues, effective_scores
from lsdbs.analyses.search.filters import Filters
from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.plot import Plot
from lsdbs.analyses.search.profiles.pssm import format_pssm
from lsdbs.analyses.search.queries import Probes, Queries
from lsdbs.analyses.search.ranking import Hits, join
from lsdbs.analyses.search.report import (
    Detail,
    Listing,
    Origin,
    Output,
    Report,
    Totals,
    Values,
    paginate,
)
from lsdbs.analyses.search.rounds import MOST_INCLUDED, Track, run_rounds
from lsdbs.database.build import open_database
from lsdbs.database.reader import Database
from lsdbs.errors import UsageError
from lsdbs.formats.alphabet import decode
from lsdbs.formats.files import STANDARD, PathLike, describe, short_name
from lsdbs.formats.folders import Starter
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress, stage
from lsdbs.version import VERSION

log = logging.getLogger("lsdbs")

_BATCH_HITS = 1 << 18  # the queries of a batch should have about this many hits at most


class Search:
    def __init__(
        self,
        master: Master,
        queries: Queries,
        path: PathLike,
        filters: Filters,
        options: Options,
        sieve: bool,
    ) -> None:
        """Opens and checks the database."""
        if master.ranks > 1 and (path == STANDARD or Path(path).is_fifo()):
            raise UsageError("every rank reads the database, so it cannot come from a pipe")
        database: Database = master.load(partial(open_database, path), describe(path))
        if master.ranks == 1:
            database.verify_if_quick()
        options.scoring.check_letters(set(database.manifest.letters), describe(path))
        selection = filters.select(database, describe(path))
        sequences, residues = selection.measure(database)
        if not sequences:
            log.warning("%s: has no sequence that passes %s", describe(path), filters.describe())

        self._queries = queries
        self._options = replace(options, db_size=options.db_size or max(residues, 1))
        self._engine = Engine(master, database, selection, options.scoring, sieve)
        self.origin = Origin(
            VERSION,
            self._options,
            short_name(path),
            sequences,
            residues,
            database.manifest.checksum,
            filters.describe(),
        )

    def identity(self) -> dict[str, object]:
        return {
            "set of queries": self._queries.checksum,
            "database": self._engine.database.fingerprint,
            **self._engine.selection.identity(),
            **self._options.identity(),
        }

    def run(
        self, output: Output, matrices: Starter | None, plot: Plot | None, progress: Progress
    ) -> Totals:
        options, whole, totals = self._options, self._queries.residues, Totals()
        residues = 0
        for batch in self._queries.batches(self._batch_size(), options.iterations > 1):
            start, residues = residues, residues + sum(len(query.codes) for query in batch)
            tracks = run_rounds(
                self._engine, batch, options, stage(progress, start / whole, residues / whole)
            )
            first, queries = totals.queries, [track.query for track in tracks]
            probes = Probes.of(queries, options.scoring)
            listings = list(self._listings(tracks, first))
            if plot:
                plot.add_backdrop(self._engine, self.origin, probes, listings)
            for page in paginate(listings, output.detail):
                report = Report(page, self._columns(probes, tracks, page, first, output.detail))
                output.write(report)
                if plot:
                    plot.mark(report)
            if matrices:
                for query in queries:
                    profile = query.profile_under(options.scoring)
                    matrices(query.title)(format_pssm(options.scoring, query.codes, profile))
            totals = totals.plus(listings)
        return totals

    def _batch_size(self) -> int:
        options = self._options
        hits = options.top or options.usual_hits
        hits = max(hits, MOST_INCLUDED // 4) if options.iterations > 1 else hits
        return int(_BATCH_HITS / min(hits, max(self.origin.database_sequences, 1)))

    def _listings(self, tracks: list[Track], first: int) -> Iterator[Listing]:
        for number, track in enumerate(tracks, first):
            title, codes = track.query[:2]
            yield Listing(
                number, title, decode(codes), track.rounds, *track.reported(self._options.top)
            )

    def _columns(
        self, probes: Probes, tracks: list[Track], page: list[Listing], first: int, detail: Detail
    ) -> dict[str, Values]:
        options, own = self._options, [tracks[query.number - first] for query in page]
        parts = [track.hits(query.places) for track, query in zip(own, page, strict=True)]
        hits = join(parts).copy()
        hits["query"] = np.repeat([query.number - first for query in page], list(map(len, parts)))
        rounds = [
            track.first_rounds(part["subject"]) for track, part in zip(own, parts, strict=True)
        ]

        global_scores = self._complete_scores(probes, hits)
        statistics = None if options.mode == "global" else options.scoring.statistics
        columns: dict[str, Values] = {
            "subject": hits["ordinal"],
            "stitle": self._engine.database.headers(hits["ordinal"]),
            "slen": hits["length"].astype(np.int64),
            "score": hits["score"],
            "evalue": hits["evalue"],
            "bitscore": statistics.bit_scores(effective_scores(hits))
            if statistics
            else np.full(len(hits), math.nan),
            "global_score": global_scores,
            "round": np.concatenate(rounds),
        }
        if detail == Detail.SCORE:
            return columns
        return columns | self._engine.alignments(
            probes, hits, options.mode == "global", detail == Detail.ROWS
        )

    def _complete_scores(self, probes: Probes, hits: Hits) -> Values:
        """A hybrid search has scanned for one kind of score, and needs the other only of its hits.

        This leaves the hits with their local scores, and returns the global ones.
        """
        options, lengths = self._options, probes.sequences.lengths()
        if options.ranks_globally:
            global_scores = hits["score"].astype(np.float64)
            if options.mode == "hybrid":
                hits["score"] = self._engine.scores(probes, hits, is_global=False)
                Evalues(options, lengths).assign(hits)
            return global_scores
        global_scores = np.full(len(hits), math.nan)
        wanted = options.scores_globally(lengths[hits["query"]], hits["length"])
        if wanted.any():
            global_scores[wanted] = self._engine.scores(probes, hits[wanted], is_global=True)
        return global_scores
