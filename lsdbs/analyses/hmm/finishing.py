"""Has HMMER's own pipeline, in pyhmmer, score and align the pairs that have survived."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.hmm.extra import AMINO, easel, plan7, without_denormals
from lsdbs.analyses.hmm.hits import Label
from lsdbs.analyses.hmm.models import DIGITS, Batch
from lsdbs.analyses.hmm.options import Options
from lsdbs.analyses.hmm.ranking import ENTRY, Finished
from lsdbs.analyses.hmm.serialized import Glimpse, glimpse
from lsdbs.analyses.hmm.targets import Places, Source, targets_of
from lsdbs.database.selection import Selection
from lsdbs.formats.files import to_bytes
from lsdbs.kernels.devices import Cpu
from lsdbs.worker.items import Arrays

PACE = 1e8  # cells in a second, between the rates for a true hit and for a false one
_AS_DIGITS = DIGITS.tobytes().ljust(256)
_COUNTERS = "n_past_msv", "n_past_bias", "n_past_vit", "n_past_fwd"


class Survivors(NamedTuple):
    """Lists pairs by their model."""

    models: NDArray[np.int32]  # in their batch
    places: Places


def finish(batch: Batch, source: Source, cpu: Cpu, survivors: Survivors) -> Arrays:
    """Returns the pairs that are hits by any threshold, as the arrays of `Finished`."""
    (models, places), targets = survivors, targets_of(source, Selection())
    sequences = [
        easel.DigitalSequence(AMINO, name=str(number), sequence=codes.translate(_AS_DIGITS))
        for number, codes in enumerate(targets.codes(places))
    ]
    pipeline, tallies, hits = _pipeline(batch.options), [], list[bytes]()
    # A search's counts are those of its query, so hmmscan takes each pair by itself.
    owners = places["key"] if batch.options.scans else models
    for first, stop in pairwise(_changes(models).tolist()):
        profile = batch.profile(int(models[first]))
        for start, end in pairwise((first + _changes(owners[first:stop])).tolist()):
            pipeline.clear()
            block = easel.DigitalSequenceBlock(AMINO, sequences[start:end])
            with without_denormals():
                state = pipeline.search_hmm(profile, block).__getstate__()
            tallies.append([owners[start], *map(state["pipeline"].get, _COUNTERS)])
            hits += map(bytes, state["unsrt"])

    glimpses = list(map(glimpse, hits))
    numbers = np.array([each.number for each in glimpses], np.int64)
    found, entries = places[numbers], np.empty(len(hits), ENTRY)
    headers = targets.headers(found)
    texts = [to_bytes(header) + b"\n" + hit for header, hit in zip(headers, hits, strict=True)]
    for name in "key", "record", "length":
        entries[name] = found[name]
    for name in Glimpse._fields[1:]:
        entries[name] = [getattr(each, name) for each in glimpses]
    entries["model"], entries["taxon"] = models[numbers], targets.taxa(found)
    entries["size"] = list(map(len, texts))
    names = np.array([to_bytes(Label.of_header(header, 0).name) for header in headers], bytes)
    targets.check()
    return Finished(entries, names, np.frombuffer(b"".join(texts), np.uint8), np.array(tallies))


def _changes(values: NDArray[np.integer]) -> NDArray[np.int64]:
    """Returns where each run of equal values starts, and where the last ends."""
    return np.append(np.flatnonzero(np.diff(values, prepend=-1)), len(values))


def _pipeline(options: Options) -> Any:
    """Returns one that reports everything, since rank 0 applies the thresholds."""
    f1, f2, f3 = options.filter_thresholds
    return plan7.Pipeline(
        AMINO,
        bias_filter=options.has_bias_filter,
        null2=not options.chosen["--nonull2"],
        seed=options.chosen["--seed"],
        Z=1,
        E=math.inf,
        F1=f1,
        F2=f2,
        F3=f3,
    )
