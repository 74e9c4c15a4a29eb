"""Aligns a batch of reads with every reference."""

from collections.abc import Callable

import numpy as np

from lsdbs.analyses.reads.hits import Hits
from lsdbs.analyses.reads.letters import matching
from lsdbs.analyses.reads.options import Options
from lsdbs.analyses.reads.rounds import HitFinder
from lsdbs.database.sequences import Sequences
from lsdbs.kernels.devices import Device
from lsdbs.kernels.gpu.structs import LANES
from lsdbs.kernels.reads import LEAST_WARP_ROWS, PAIR, ReadProblem, Records
from lsdbs.kernels.text import Integers
from lsdbs.worker.items import ItemJob
from lsdbs.worker.job import Span

BUNDLE_LANES = 64  # enough for any instruction set
_PAIR_CELLS = 500  # what a pair costs beside its cells
_HIT_BYTES = 200  # beside its runs
_ITEMS_AT_ONCE = 4096


class Bundles:
    """Groups a batch's reads into bundles of similar length, which fill the SIMD lanes."""

    def __init__(self, reads: Sequences, strands: list[bool]) -> None:
        """`reads` are as `encode` gives them, with both strands if the minus strand is wanted."""
        self.reads = len(reads) // 2 if any(strands) else len(reads)
        order = np.argsort(-reads.lengths()[: self.reads], kind="stable")
        sides = [2 * self.reads - 1 - order if minus else order for minus in strands]
        self._lanes = np.stack(sides, axis=1).ravel()
        firsts = np.arange(0, len(self._lanes), BUNDLE_LANES)
        self.residues: Integers = np.add.reduceat(reads.lengths(self._lanes), firsts)
        self._longest = reads.lengths(self._lanes[firsts])

    def work(self, lengths: Integers) -> tuple[Integers, Integers]:
        """Returns the DP cells of each [bundle, reference], and those of one GPU thread."""
        thread_rows = np.where(lengths < LEAST_WARP_ROWS, lengths, lengths // LANES)
        return np.outer(self.residues, lengths) + _PAIR_CELLS, np.outer(self._longest, thread_rows)

    def pairs(self, bundles: Integers, references: Integers) -> Records:
        """Returns the pairs of each bundle's reads with its reference, sorted by reference."""
        order = np.argsort(references, kind="stable")
        lanes = (bundles[order, None] * BUNDLE_LANES + np.arange(BUNDLE_LANES)).ravel()
        exists = lanes < len(self._lanes)
        pairs = np.zeros(np.count_nonzero(exists), PAIR)
        pairs["read"] = self._lanes[lanes[exists]]
        pairs["reference"] = references[order].repeat(BUNDLE_LANES)[exists]
        return pairs


class AlignJob(ItemJob[Hits]):
    """Aligns reads. An item is a bundle against a reference, and a unit a DP cell."""

    piece = Hits
    pace = 1e10
    uses_gpu = True

    def __init__(self, references: Sequences, reads: Sequences, options: Options) -> None:
        matches = matching(options.alphabet)
        self._problem = ReadProblem.make(options.scoring, matches, reads, references)
        self._options, self._bundles = options, Bundles(reads, options.strands)
        self._reference_lengths = references.lengths()
        costs, thread_work = self._bundles.work(self._reference_lengths)
        super().__init__(costs.ravel(), thread_work.ravel())

    def footprint(self, span: Span) -> int:
        items, references = self.items(span), len(self._reference_lengths)
        longest = self._bundles.residues[items.start // references] // BUNDLE_LANES
        shorter = int(min(longest, self._reference_lengths.max()))
        held = items.stop - items.start
        held = min(held, _ITEMS_AT_ONCE) if self._options.best else held
        return held * BUNDLE_LANES * self._options.hits * (_HIT_BYTES + 2 * shorter)

    def runner(self, device: Device) -> Callable[[Span], list[Hits]]:
        floors = self._options.floors(self._reference_lengths)
        finder = HitFinder(device, self._problem, self._bundles.reads, self._options, floors)

        def run(span: Span) -> list[Hits]:
            items, references = range(self.size)[self.items(span)], len(self._reference_lengths)
            parts = (items[k : k + _ITEMS_AT_ONCE] for k in range(0, len(items), _ITEMS_AT_ONCE))
            places = (np.divmod(np.arange(p.start, p.stop), references) for p in parts)
            return [finder.hits(self._bundles.pairs(*each)) for each in places]

        return run
