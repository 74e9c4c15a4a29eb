"""The job that finds the columns of an alignment for sequences outside it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from lsdbs.kernels.devices import Device
from lsdbs.kernels.joins import Evidence, Places, best_path
from lsdbs.kernels.pair_hmm import Capped
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress
from lsdbs.msa.layout import Indices, Layout, offsets
from lsdbs.msa.posteriors import HMM_PACE
from lsdbs.worker.items import ItemJob
from lsdbs.worker.job import Span


class Request(NamedTuple):
    known: Layout  # a row for each sequence, which is empty unless it is a guide
    newcomers: Indices
    guides: Indices  # [newcomer, k]


class Placed(NamedTuple):
    first: Indices  # newcomer
    columns: Places  # for their residues, end to end, or -1


class PlaceJob(ItemJob[Placed]):
    """Each newcomer goes where its posteriors with its guides sum highest. A unit is a cell."""

    piece = Placed
    pace = HMM_PACE
    uses_gpu = True

    def __init__(self, sequences: Capped, request: Request) -> None:
        self._sequences, self._request = sequences, request
        self._lengths = sequences.lengths() - 2  # without their caps
        self._edges = offsets(self._lengths[request.newcomers])
        super().__init__(np.diff(self._edges) * self._lengths[request.guides].sum(axis=1))

    def footprint(self, span: Span) -> int:
        items = self.items(span)
        residues = int(self._edges[items.stop] - self._edges[items.start])
        return 40 * residues * int(self._request.guides.shape[1])

    def runner(self, device: Device) -> Callable[[Span], list[Placed]]:
        hmm, known = device.pair_hmm(self._sequences), self._request.known
        ones = np.ones(self._request.guides.shape[1], np.float32)

        def run(span: Span) -> list[Placed]:
            items, evidence = self.items(span), Evidence(self._lengths)
            newcomers, guides = self._request.newcomers[items], self._request.guides[items]
            pairs = np.repeat(newcomers, len(ones)), guides.ravel()
            # The lanes of a vector share their rows, and a lone guide is shared by its neighbours.
            evidence.add(hmm.posteriors(*(pairs if len(ones) > 1 else pairs[::-1])))
            columns = [
                best_path(evidence.sum(evidence.alone(newcomer), known.side(own, ones)))
                for newcomer, own in zip(newcomers.tolist(), guides, strict=True)
            ]
            return [Placed(np.array([items.start]), np.concatenate(columns))]

        return run


def place(master: Master, sequences: Capped, request: Request, progress: Progress) -> Places:
    """A column or -1 for each residue of the newcomers."""
    pieces: list[Placed] = []
    master.share(sequences)
    master.run(partial(PlaceJob, request=request), pieces.extend, progress)
    pieces.sort(key=lambda piece: int(piece.first[0]))
    return np.concatenate([np.empty(0, np.int32), *(piece.columns for piece in pieces)])
