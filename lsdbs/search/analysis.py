"""A search, as rank 0 leads it."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from lsdbs.database.build import open_database
from lsdbs.database.reader import Database
from lsdbs.database.sequences import Sequences
from lsdbs.errors import UsageError
from lsdbs.formats.fasta import Record
from lsdbs.formats.files import STANDARD, PathLike, describe, short_name
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress, stage
from lsdbs.search.hit_lists import HitLists
from lsdbs.search.options import Options
from lsdbs.search.queries import Queries
from lsdbs.search.ranking import Hits, join
from lsdbs.search.report import Detail, Listing, Origin, Output, Report, Totals, Values, paginate
from lsdbs.search.scan import ScanJob
from lsdbs.search.trace import Traced, TraceJob, alignment_columns
from lsdbs.version import VERSION

# A round is one pass over the database. Its queries should have about this many hits at most.
_ROUND_HITS = 1 << 18
_USUAL_HITS = 2000  # of a query, when only --evalue limits them


class Search:
    def __init__(
        self, master: Master, queries: PathLike, database: PathLike, options: Options, sieve: bool
    ) -> None:
        """Reads and checks the inputs."""
        self._master, self._options, self._sieve = master, options, sieve
        _check_streams(queries, database, master.ranks)
        self._queries = Queries(queries, master.scratch)
        options.scoring.check_letters(self._queries.letters, describe(queries))

        self._database: Database = master.load(partial(open_database, database), describe(database))
        if master.ranks == 1:
            self._database.verify_if_quick()
        manifest = self._database.manifest
        options.scoring.check_letters(set(manifest.letters), describe(database))
        self.origin = Origin(
            VERSION,
            options,
            short_name(database),
            manifest.sequences,
            manifest.residues,
            manifest.checksum,
        )

    def identity(self) -> dict[str, object]:
        options = self._options
        return {
            "set of queries": self._queries.checksum,
            "database": self._database.fingerprint,
            **options.scoring.identity(),
            "--top": options.top,
            "--keep-ties": "on" if options.keep_ties else "off",
            "--evalue": options.evalue,
            "--db-size": options.db_size or self.origin.database_residues,
            "--rank-by": options.rank_by,
        }

    def run(self, output: Output, progress: Progress) -> Totals:
        options, whole = self._options, self._queries.residues
        hits_each = min(options.top or (_USUAL_HITS + options.evalue), len(self._database.subjects))
        count = residues = hits = cut_short = 0
        for records in self._queries.rounds(int(_ROUND_HITS / hits_each)):
            queries = Sequences.pack([record.codes for record in records])
            lists = HitLists(len(queries), options, self._master.scratch)
            self._master.run(
                partial(ScanJob, queries=queries, options=options, sieve=self._sieve),
                lists.add,
                stage(progress, residues / whole, (residues + queries.residues) / whole),
            )
            lists.finish()
            listings = list(_listings(records, lists, count))
            for page in paginate(listings, output.detail):
                part = join([lists.read(q.number - count, q.places) for q in page])
                output.write(Report(page, self._columns(queries, part, output.detail)))
            count += len(queries)
            residues += queries.residues
            hits += sum(listing.hits for listing in listings)
            cut_short += sum(listing.cut_short for listing in listings)
        return Totals(count, residues, hits, cut_short)

    def _columns(self, queries: Sequences, hits: Hits, detail: Detail) -> dict[str, Values]:
        scoring = self._options.scoring
        columns: dict[str, Values] = {
            "subject": hits["ordinal"],
            "stitle": self._database.headers(hits["ordinal"]),
            "slen": hits["length"].astype(np.int64),
            "score": hits["score"],
            "evalue": hits["evalue"],
            "bitscore": (
                scoring.statistics.bit_scores(hits["score"])
                if scoring.statistics
                else np.full(len(hits), math.nan)
            ),
        }
        if detail == Detail.SCORE:
            return columns
        pieces: list[Traced] = []
        with_rows = detail == Detail.ROWS
        job = partial(TraceJob, queries=queries, scoring=scoring, hits=hits, with_rows=with_rows)
        if len(hits):
            self._master.run(job, pieces.extend)
        return columns | alignment_columns(pieces, with_rows)


def _listings(records: list[Record], lists: HitLists, first: int) -> Iterator[Listing]:
    for index, (title, codes) in enumerate(records):
        yield Listing(first + index, title, len(codes), *lists.reported(index))


def _check_streams(queries: PathLike, database: PathLike, ranks: int) -> None:
    if queries == database == STANDARD:
        raise UsageError("standard input can be the queries or the database, not both")
    if ranks > 1 and (database == STANDARD or Path(database).is_fifo()):
        raise UsageError("every rank reads the database, so it cannot come from a pipe")
