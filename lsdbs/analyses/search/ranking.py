"""Ranks hits, and keeps the best of each query."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.search.options import Options

# `subject` is a place in the stored database, `ordinal` one in the input, `length` the subject's.
# `weight` is the part of the score that counts for the E-value. `round` is the first that hit it.
HIT = np.dtype(
    [
        *((name, "<i8") for name in ("subject", "ordinal", "score")),
        ("evalue", "<f8"),
        ("query", "<i4"),
        ("length", "<i4"),
        ("weight", "<f4"),
        ("round", "<i4"),
    ]
)

Hits = NDArray[np.void]


def join(parts: Sequence[Hits]) -> Hits:
    """Concatenates hits as bytes, since NumPy would compare types and copy a field at a time."""
    return np.frombuffer(b"".join([part.view(np.uint8).data for part in parts]), HIT)


def rank_order(hits: Hits, options: Options) -> NDArray[np.intp]:
    by_evalue = [hits["evalue"]] if options.rank_by == "evalue" else []
    return np.lexsort([hits["ordinal"], -hits["score"], *by_evalue, hits["query"]])


def shortlist(hits: Hits, options: Options) -> Hits:
    """Sorts hits, and keeps those that would be reported and each query's runner-up.

    A runner-up shows that --top cut a list short, and is what a later hit has to equal.
    """
    hits = hits.take(rank_order(hits, options))
    dropped = beyond_top(hits, options)
    dropped[1:] &= dropped[:-1]  # all but the first of each run
    return hits.compress(~dropped) if dropped.any() else hits


def beyond_top(hits: Hits, options: Options) -> NDArray[np.bool_]:
    """Marks the sorted hits that --top leaves out."""
    if not options.top or not len(hits):
        return np.zeros(len(hits), bool)
    first_of_query = _run_starts(hits, ["query"])
    place: NDArray[np.intp] = np.arange(len(hits))
    if options.keep_ties:
        place = _run_starts(hits, ["query", "score", options.rank_field])
    return place - first_of_query >= options.top


def _run_starts(hits: Hits, fields: list[str]) -> NDArray[np.intp]:
    """Returns, for each hit, the start of the run of hits that equal it in these fields."""
    changes = np.zeros(len(hits), bool)
    for field in fields:
        changes[1:] |= hits[field][1:] != hits[field][:-1]
    return np.maximum.accumulate(np.arange(len(hits)) * changes)
