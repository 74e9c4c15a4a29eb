"""Takes a batch of models over all sequences, and keeps the pairs that HMMER has to look at."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.hmm.models import Batch
from lsdbs.analyses.hmm.targets import Block, Places, Source, targets_of
from lsdbs.database.selection import Selection
from lsdbs.kernels.devices import Cpu, Device
from lsdbs.kernels.hmm_filters.problem import Pairs, Stage
from lsdbs.results.table import chunks
from lsdbs.worker.items import PieceJob
from lsdbs.worker.job import Runner, Span, Unfinished

Integers = NDArray[np.int64]

_CHORE_PAIRS = 2000
_BYTES_PER_POSITION = 3  # of the line, for a block's text and codes
_CELLS_PER_PAIR, _PAIR_BYTES = 50_000, 100


class Filtered(NamedTuple):
    """Holds what some of a block's candidates have come to."""

    block: Integers  # its start, and its records and residues unless another piece has those
    models: NDArray[np.int32]  # these two are of the survivors
    places: Places
    # A row for each query: its number or key, and how many of the rejected had passed MSV and bias.
    tallies: Integers


class FilterJob(PieceJob[Filtered]):
    """A unit of its work is a cell of the ungapped sweep."""

    piece = Filtered
    pace = 5e10
    partitioned = uses_gpu = True

    def __init__(self, source: Source, batch: Batch, selection: Selection) -> None:
        self._targets, self._batch, self._nodes = targets_of(source, selection), batch, batch.nodes
        self.size = self._nodes * self._targets.size

    def boundary(self, position: int) -> int:
        return self._nodes * self._targets.boundary(-(-position // self._nodes))

    def footprint(self, span: Span) -> int:
        candidates = (
            span.size / _CELLS_PER_PAIR * max(self._batch.options.filter_thresholds[0], 0.01)
        )
        return int(_BYTES_PER_POSITION * span.size // self._nodes + _PAIR_BYTES * candidates)

    def runner(self, device: Device) -> Runner[list[Filtered]]:
        filters = self._batch.filters()

        def chores(span: Span) -> Iterator["partial[list[Filtered]]"]:
            for block in self._targets.blocks(span.start // self._nodes, span.stop // self._nodes):
                pairs = filters.candidates(device, block.distinct())
                sizes = block.records, int(block.subjects.lengths.sum())
                most = max(len(pairs), 1)
                for part in chunks(most, most if isinstance(device, Cpu) else _CHORE_PAIRS):
                    yield partial(self._filter, block, pairs[part], (0, 0) if part.start else sizes)

        def run(span: Span) -> list[Filtered] | Unfinished[list[Filtered]]:
            if isinstance(device, Cpu):
                return self.merge([chore(device) for chore in chores(span)])
            return Unfinished(list(chores(span)))

        return run

    def _filter(
        self, block: Block, pairs: Pairs, sizes: tuple[int, int], cpu: Cpu
    ) -> list[Filtered]:
        stages = self._batch.filters().stages(cpu, block.distinct(), pairs)
        pairs, sources = block.with_copies(pairs)
        stages = stages[sources]
        survivors, is_late = (
            pairs[stages == Stage.NONE],
            (stages == Stage.BIAS) | (stages == Stage.VITERBI),
        )
        owners = pairs["model"][is_late]
        if self._batch.options.scans:
            owners = self._targets.places(block, pairs["subject"][is_late])["key"]
        queries, places, past_msv = np.unique(owners, return_inverse=True, return_counts=True)
        past_bias = np.bincount(places[stages[is_late] == Stage.VITERBI], minlength=len(queries))
        found = Filtered(
            np.array([block.start, *sizes]),
            survivors["model"].copy(),
            self._targets.places(block, survivors["subject"]),
            np.stack([queries, past_msv, past_bias], axis=1),
        )
        self._targets.check()
        return [found]
