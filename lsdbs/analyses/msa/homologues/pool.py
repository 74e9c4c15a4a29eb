"""Chooses a varied few of a query's hits, and cuts out their aligned stretches."""

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.search.profiles.estimate import Stack
from lsdbs.analyses.search.queries import PackedQueries, Query
from lsdbs.analyses.search.ranking import Hits
from lsdbs.database.reader import Database
from lsdbs.database.sequences import Sequences
from lsdbs.formats.alphabet import END, aligned_codes
from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.pairwise import Tracer
from lsdbs.scoring.scheme import Scoring
from lsdbs.worker.items import Arrays

_MOST_CHOSEN = 64
_MOST_IDENTITY = 0.8  # with the query, or with a hit that is chosen already


def varied_stretches(
    scoring: Scoring, database: Database, cpu: Cpu, found: tuple[Query, Hits]
) -> Arrays:
    """Returns the codes and the offsets of the stretches that are chosen."""
    query, hits = found[0], found[1].copy()
    hits["query"] = 0
    tracer = Tracer(cpu, PackedQueries.of([query], scoring).problem(scoring, database.subjects))
    stack, stretches = np.full((len(hits), len(query.codes)), END, np.uint8), []
    for row, hit in zip(stack, hits[:, None], strict=True):
        (alignment,), *rows = tracer.trace(hit)
        own, other = map(aligned_codes, rows)
        row[alignment["qstart"] - 1 : alignment["qend"]] = other[own != END]
        stretches.append(other[other != END].tobytes())
        database.trim()
    database.check_sizes()
    chosen = _most_varied(np.frombuffer(query.codes, np.uint8), stack)
    packed = Sequences.pack([stretches[k] for k in chosen])
    return [packed.codes, packed.offsets]


def _most_varied(query: NDArray[np.uint8], stack: Stack) -> list[int]:
    """Picks, time after time, the row with the most differences from its nearest earlier pick."""
    is_aligned = stack != END
    lengths, chosen = is_aligned.sum(axis=1), list[int]()
    identities = (stack == query).sum(axis=1)
    while len(chosen) < _MOST_CHOSEN:
        differences = np.where(identities < _MOST_IDENTITY * lengths, lengths - identities, 0)
        if not differences.any():
            break
        chosen.append(pick := int(differences.argmax()))
        identities = np.maximum(identities, ((stack == stack[pick]) & is_aligned).sum(axis=1))
    return chosen
