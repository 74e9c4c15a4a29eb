"""Finds chains' rows by lsdbs's own iterated search, which scores every sequence exactly."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from lsdbs.analyses.a3m.blocks import Row, RowMaker, hit_header
from lsdbs.analyses.a3m.options import Options
from lsdbs.analyses.a3m.sources import BATCH_CHAINS, Found, Source, most_rows
from lsdbs.analyses.search.hit_lists import HitLists
from lsdbs.analyses.search.hsps import first_hsps
from lsdbs.analyses.search.jobs import SearchJobs
from lsdbs.analyses.search.options import Options as SearchOptions
from lsdbs.analyses.search.output.a3m import a3m_rows
from lsdbs.analyses.search.queries import PackedQueries, Queries, Query
from lsdbs.analyses.search.ranking import Hits
from lsdbs.analyses.search.rounds import Rounds
from lsdbs.analyses.search.tracing import PACE
from lsdbs.database.reader import Database
from lsdbs.database.selection import Selection
from lsdbs.formats.fasta import identifier
from lsdbs.kernels.devices import Cpu
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress
from lsdbs.results.table import chunks

_TRACED_CELLS = 1 << 20  # of the rows that are made at once
_USUAL_LENGTH = 400


def search(
    master: Master,
    source: Source,
    options: Options,
    chains: Sequence[bytes],
    profiles: Iterable[Query] | None,
    progress: Progress,
) -> Iterator[list[Found]]:
    asked = {"iterations": options.iterations, "evalue": options.evalue, "top": options.top}
    chosen = SearchOptions.choose(asked | {"query_type": "protein"})
    chosen = replace(chosen, db_size=source.database.manifest.residues)
    jobs = SearchJobs(master, source.database, Selection(), chosen.scoring)
    plain = (Query("chain", each) for each in chains)
    queries = Queries(profiles or plain, True, master.scratch)
    source.select()
    for batch, part in queries.in_stages(BATCH_CHAINS, progress):
        if profiles is None:
            batch, lists, _ = Rounds(jobs, batch, chosen, part).finish()
        else:
            lists = jobs.scan(batch.packed(chosen), chosen, part)()
        yield [_found(query, lists, place, chosen) for place, query in enumerate(batch)]


def _found(query: Query, lists: HitLists, place: int, options: SearchOptions) -> Found:
    """Gives every query a PSSM, so that its later scores do not depend on its batch."""
    length, count = len(query.codes), min(lists.kept[place], most_rows(query.codes))

    def parcel() -> RowMaker:
        packed = PackedQueries.of([query], options.scoring)
        return partial(_align, options, packed, lists.read(place, range(count)))

    profiled = query._replace(profile=query.profile_under(options.scoring))
    seconds = (1 + count) * length * max(length, _USUAL_LENGTH) / PACE
    return Found(query.codes, profiled, seconds, parcel)


def _align(
    options: SearchOptions, query: PackedQueries, ranked: Hits, database: Database, cpu: Cpu
) -> Iterator[Row]:
    length, statistics = query.sequences.residues, options.scoring.statistics
    assert statistics
    for part in chunks(len(ranked), 1 + _TRACED_CELLS // length):
        hits = ranked[part].copy()
        hits["query"] = 0
        hsps = first_hsps(database, cpu, query, options, hits)
        found = hsps.records["alignment"]
        ordinals, places = np.unique(hits["ordinal"], return_inverse=True)
        titles, taxa = database.headers(ordinals), database.first_taxa(ordinals)
        rows = a3m_rows(*hsps.rows(), found["qstart"], length).split()
        all_bits = statistics.bit_scores(hits["corrected"]).tolist()
        for hit, own, place, bits, row in zip(hits, found, places, all_bits, rows, strict=True):
            header = hit_header(
                identifier(titles[place]),
                (bits, own["nident"] / own["length"], hit["evalue"]),
                (own["qstart"], own["qend"], length),
                (own["sstart"], own["send"], hit["length"]),
            )
            yield Row(header, bytes(row), taxa[place], bits)
    database.check_sizes()
