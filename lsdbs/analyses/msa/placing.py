"""Places new sequences in the columns of an alignment."""

from functools import partial
from typing import NamedTuple

import numpy as np

from lsdbs.analyses.msa.layout import Indices, Layout, offsets
from lsdbs.analyses.msa.posteriors import PairHmmJob
from lsdbs.kernels.devices import Cpu, Device
from lsdbs.kernels.joins import Evidence, Places, best_path
from lsdbs.kernels.pair_hmm import HmmProblem, Posteriors, posterior_decoder
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress
from lsdbs.worker.job import Runner, Span, Unfinished

_CHORE_NEWCOMERS = 256


class Request(NamedTuple):
    known: Layout  # a row for each sequence, which is empty unless it is a guide
    newcomers: Indices
    guides: Indices  # [newcomer, k]


class Placed(NamedTuple):
    first: Indices  # newcomer
    columns: Places  # for their residues, end to end, or -1


class PlaceJob(PairHmmJob[Placed]):
    """Puts each new sequence in the columns where its posteriors with its guides sum highest."""

    piece = Placed

    def __init__(self, sequences: HmmProblem, request: Request) -> None:
        self._sequences, self._request = sequences, request
        self._lengths = sequences.lengths() - 2  # without their caps
        self._edges = offsets(self._lengths[request.newcomers])
        heights, widths = np.diff(self._edges), self._lengths[request.guides]
        super().__init__(heights * widths.sum(axis=1), thread_work=heights * widths.max(axis=1))

    def footprint(self, span: Span) -> int:
        items = self.items(span)
        residues = int(self._edges[items.stop] - self._edges[items.start])
        return 40 * residues * int(self._request.guides.shape[1])

    def runner(self, device: Device) -> Runner[list[Placed]]:
        hmm, width = posterior_decoder(device, self._sequences), self._request.guides.shape[1]

        def run(span: Span) -> Unfinished[list[Placed]]:
            items = self.items(span)
            newcomers, guides = self._request.newcomers[items], self._request.guides[items]
            pairs = np.repeat(newcomers, width), guides.ravel()
            # The lanes of a vector share their rows, and a lone guide is shared by its neighbours.
            found = hmm.posteriors(*(pairs if width > 1 else pairs[::-1]))
            firsts = range(0, len(newcomers), _CHORE_NEWCOMERS)
            parts = ((items.start + k, found.part(k * width, firsts.step * width)) for k in firsts)
            return Unfinished([partial(self._place, *part) for part in parts])

        return run

    def _place(self, first: int, posteriors: Posteriors, cpu: Cpu) -> list[Placed]:
        """Places the new sequences that the posteriors cover, starting with number `first`."""
        known, newcomers, guides = self._request
        ones, evidence = np.ones(guides.shape[1], np.float32), Evidence(self._lengths)
        evidence.add(posteriors)
        columns = [
            best_path(evidence.sum(evidence.alone(int(newcomers[k])), known.side(guides[k], ones)))
            for k in range(first, first + len(posteriors.rows) // len(ones))
        ]
        return [Placed(np.array([first]), np.concatenate(columns))]


def place(master: Master, sequences: HmmProblem, request: Request, progress: Progress) -> Places:
    """Returns a column for each residue of the new sequences, or -1 for an insertion."""
    pieces: list[Placed] = []
    master.share(sequences)
    master.run(partial(PlaceJob, request=request), pieces.extend, progress)
    pieces.sort(key=lambda piece: int(piece.first[0]))
    return np.concatenate([np.empty(0, np.int32), *(piece.columns for piece in pieces)])
