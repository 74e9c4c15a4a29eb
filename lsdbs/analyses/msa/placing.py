"""Places new sequences in the columns of an alignment."""

from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.msa.anchoring import BASE_CELLS, SURVEY_PART, WINDOW_PACE, needs_anchors, survey
from lsdbs.analyses.msa.confidence import residue_confidence
from lsdbs.analyses.msa.gaps import Coverage, pair_columns
from lsdbs.analyses.msa.layout import Confidence, Indices, Layout, offsets
from lsdbs.analyses.msa.posteriors import PairHmmJob
from lsdbs.kernels.devices import Cpu, Device
from lsdbs.kernels.joins import Evidence, Places
from lsdbs.kernels.pair_hmm import HmmProblem, Posteriors, posterior_decoder
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress, stage
from lsdbs.worker.job import Runner, Span, Unfinished

_CHORE_NEWCOMERS = 256
_LEAST_WEIGHT = 1e-3


class Request(NamedTuple):
    known: Layout  # a row for each sequence, which is empty unless it is a guide
    newcomers: Indices
    guides: Indices  # [newcomer, k]

    def pairs(self, which: slice = slice(None)) -> tuple[Indices, Indices]:
        """Returns the rows and the columns of the pairs of some newcomers with their guides."""
        width = self.guides.shape[1]
        own, guides = self.newcomers[which].repeat(width), self.guides[which].ravel()
        # The lanes of a vector share their rows, and a lone guide is shared by its neighbours.
        return (own, guides) if width > 1 else (guides, own)


class Placed(NamedTuple):
    first: Indices  # newcomer
    columns: Places  # for their residues, end to end, or -1
    confidence: Confidence


class PlaceJob(PairHmmJob[Placed]):
    """Puts each new sequence in the columns where its posteriors with its guides sum highest."""

    piece = Placed

    def __init__(self, sequences: HmmProblem, request: Request, cells: Indices | None) -> None:
        """`cells` has those of each [newcomer, guide], unless all pairs are decoded whole."""
        self._sequences, self._request = sequences, request
        self._lengths = sequences.sequences.lengths()
        self._edges = offsets(self._lengths[request.newcomers])
        heights, widths = np.diff(self._edges), self._lengths[request.guides]
        if cells is None:
            super().__init__(heights * widths.sum(axis=1), heights * widths.max(axis=1))
        else:
            super().__init__((cells + BASE_CELLS * widths).sum(axis=1), cells.max(axis=1))
            self.pace = WINDOW_PACE

    def footprint(self, span: Span) -> int:
        items = self.items(span)
        residues = int(self._edges[items.stop] - self._edges[items.start])
        return 40 * residues * int(self._request.guides.shape[1])

    def runner(self, device: Device) -> Runner[list[Placed]]:
        hmm, width = posterior_decoder(device, self._sequences), self._request.guides.shape[1]

        def run(span: Span) -> Unfinished[list[Placed]]:
            items = self.items(span)
            newcomers = self._request.newcomers[items]
            found = hmm.posteriors(*self._request.pairs(items))
            firsts = range(0, len(newcomers), _CHORE_NEWCOMERS)
            parts = ((items.start + k, found.part(k * width, firsts.step * width)) for k in firsts)
            return Unfinished([partial(self._place, *part) for part in parts])

        return run

    def _place(self, first: int, posteriors: Posteriors, cpu: Cpu) -> list[Placed]:
        """Places the new sequences that the posteriors cover, starting with number `first`."""
        known, newcomers, guides = self._request
        evidence, lengths = Evidence(self._lengths), self._lengths
        shorter = np.minimum(lengths[posteriors.rows], lengths[posteriors.columns])
        # A guide counts for as much as its alignment with the newcomer is certain.
        certainty = (evidence.add(posteriors) / shorter).clip(_LEAST_WEIGHT).astype(np.float32)

        def place_one(number: int, weights: NDArray[np.float32]) -> tuple[Places, Confidence]:
            own, others = (
                evidence.alone(int(newcomers[number])),
                known.side(guides[number], weights),
            )
            coverage = Coverage.of_rows(known, guides[number], weights)
            columns = pair_columns(
                evidence.sum(own, others), Coverage.of_sequence(own.width), coverage
            )
            support, present = np.zeros(own.width, np.float32), coverage.weights[0, columns]
            evidence.add_support(own._replace(places=columns), others, support)
            return columns, residue_confidence(support, present, present / weights.max())

        placed = map(place_one, count(first), certainty.reshape(-1, guides.shape[1]))
        columns, confidence = zip(*placed, strict=True)
        return [Placed(np.array([first]), np.concatenate(columns), np.concatenate(confidence))]


def place(
    master: Master, problem: HmmProblem, request: Request, progress: Progress
) -> tuple[Places, Confidence]:
    """Returns a column for each residue of the new sequences, or -1, and its confidence."""
    cells, pieces = None, [Placed(np.array([-1]), np.empty(0, np.int32), np.empty(0, np.int8))]
    if needs_anchors(problem):
        found = survey(master, problem, *request.pairs(), stage(progress, 0, SURVEY_PART))
        cells, progress = found.cells.reshape(request.guides.shape), stage(progress, SURVEY_PART, 1)
    master.share(problem)
    master.run(partial(PlaceJob, request=request, cells=cells), pieces.extend, progress)
    _, columns, confidence = zip(*sorted(pieces, key=lambda p: int(p.first[0])), strict=True)
    return np.concatenate(columns), np.concatenate(confidence)
