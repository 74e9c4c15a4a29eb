"""Leads one pass of a batch of models over the sequences: first the filters, and then HMMER.

The survivors are dealt out anew, since a family's true hits may all lie in one rank's share.
"""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lsdbs.analyses.hmm.fasta_file import FastaFile
from lsdbs.analyses.hmm.filtering import Filtered, FilterJob
from lsdbs.analyses.hmm.finishing import PACE, Survivors, finish
from lsdbs.analyses.hmm.models import Batch
from lsdbs.analyses.hmm.ranking import Finished, Ranking
from lsdbs.analyses.hmm.targets import Integers, Source
from lsdbs.database.selection import Selection
from lsdbs.master.master import Master
from lsdbs.master.memory import require_memory, room_for_work
from lsdbs.master.progress import Progress, stage

_FILTER_PART = 0.6  # of the progress
_SURVIVOR_BYTES = 450  # on rank 0, at the peak, if it becomes a hit
_MATRIX_BYTES = 24  # for each cell of a domain, in HMMER's two matrices
_PARCEL_SECONDS, _ENOUGH_PARCELS = (0.01, 0.2), 100


class Searched(NamedTuple):
    """Counts what HMMER would have read."""

    sequences: int
    residues: int


class Passes(NamedTuple):
    master: Master
    source: Source
    selection: Selection

    def run(
        self, batch: Batch, lengths: Integers, ranking: Ranking, first: int, progress: Progress
    ) -> Searched:
        """Adds the hits of models that have these lengths, and are numbered from `first`."""
        (models, places), searched = self._filter(batch, ranking, stage(progress, 0, _FILTER_PART))
        nodes = lengths[models]
        largest = (nodes * np.minimum(places["length"], 2 * nodes)).max(initial=0)
        require_memory(self.master.memory, _MATRIX_BYTES * largest, "aligning the longest pair")

        spent = np.append(0, np.cumsum(nodes * places["length"] / PACE))
        seconds = np.clip(spent[-1] / _ENOUGH_PARCELS, *_PARCEL_SECONDS)
        edges = np.append(np.flatnonzero(np.diff(spent[:-1] // seconds, prepend=-1)), len(models))
        parts = [slice(*ends) for ends in pairwise(edges.tolist())]
        self.master.map(
            partial(finish, batch),
            lambda number: Survivors(models[parts[number]], places[parts[number]]),
            np.diff(spent[edges]).tolist(),
            lambda _, arrays: ranking.add(Finished(*arrays), first),
            stage(progress, _FILTER_PART, 1),
        ).wait()
        return searched

    def _filter(
        self, batch: Batch, ranking: Ranking, progress: Progress
    ) -> tuple[Survivors, Searched]:
        pieces, count, memory = list[Filtered](), ranking.count, self.master.memory

        def collect(more: list[Filtered]) -> None:
            nonlocal count
            for piece in more:
                ranking.tally(piece.tallies)
                count += len(piece.models)
            if _SURVIVOR_BYTES * count <= room_for_work(memory):  # else they are only counted
                pieces.extend(piece._replace(tallies=piece.tallies[:0].copy()) for piece in more)

        self.master.run(
            partial(FilterJob, batch=batch, selection=self.selection), collect, progress
        )
        what, remedy = f"keeping {count:,} possible hits", "give fewer queries at once"
        require_memory(memory, _SURVIVOR_BYTES * count, what, remedy)
        blocks = np.array([piece.block for piece in pieces])
        models = np.concatenate([piece.models for piece in pieces])
        places = np.concatenate([piece.places for piece in pieces])
        totals = blocks[:, 1:].sum(axis=0)
        if isinstance(self.source, FastaFile):
            _, owners = np.unique(blocks[:, 0], return_inverse=True)
            records = np.bincount(owners, blocks[:, 1]).astype(np.int64)
            before = (records.cumsum() - records)[owners]
            places["record"] += before.repeat([len(piece.models) for piece in pieces])
        elif self.selection.admits_all:
            totals += self.source.empty_records()
        order = np.lexsort([places["key"], models])
        return Survivors(models[order], places[order]), Searched(*totals.tolist())
