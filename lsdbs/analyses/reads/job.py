"""The job that aligns a batch of reads with every reference."""

from collections.abc import Callable

import numpy as np

from lsdbs.analyses.reads.hits import Hits
from lsdbs.analyses.reads.letters import matching
from lsdbs.analyses.reads.options import Options
from lsdbs.analyses.reads.rounds import Finder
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
    """A batch's reads, in groups of about one length that fill the lanes."""

    def __init__(self, reads: Sequences, strands: list[bool]) -> None:
        """`reads` are as `encode` gives them, with both strands if the minus strand is wanted."""
        self.reads = len(reads) // 2 if any(strands) else len(reads)
        order = np.argsort(-reads.lengths()[: self.reads], kind="stable")
        sides = [2 * self.reads - 1 - order if minus else order for minus in strands]
        self._lanes = np.stack(sides, axis=1).ravel()
        firsts = np.arange(0, len(self._lanes), BUNDLE_LANES)
        self.letters: Integers = np.add.reduceat(reads.lengths(self._lanes), firsts)
        self._longest = reads.lengths(self._lanes[firsts])

    def costs(self, rows: Integers) -> Integers:
        """[bundle, reference], in cells."""
        return np.outer(self.letters, rows) + _PAIR_CELLS

    def thread_work(self, rows: Integers) -> Integers:
        """Returns, for each [bundle, reference], the cells that fall to one thread of a GPU."""
        return np.outer(self._longest, np.where(rows < LEAST_WARP_ROWS, rows, rows // LANES))

    def pairs(self, bundles: Integers, references: Integers) -> Records:
        """Of each bundle with its reference, in the order that the kernels like."""
        order = np.argsort(references, kind="stable")
        lanes = (bundles[order, None] * BUNDLE_LANES + np.arange(BUNDLE_LANES)).ravel()
        exists = lanes < len(self._lanes)
        pairs = np.zeros(np.count_nonzero(exists), PAIR)
        pairs["read"] = self._lanes[lanes[exists]]
        pairs["reference"] = references[order].repeat(BUNDLE_LANES)[exists]
        return pairs


class AlignJob(ItemJob[Hits]):
    """An item is a bundle against a reference. A unit is a cell."""

    piece = Hits
    pace = 1e10
    uses_gpu = True

    def __init__(self, references: Sequences, reads: Sequences, options: Options) -> None:
        self._problem = ReadProblem.make(
            options.scoring, matching(options.alphabet), reads, references
        )
        self._options, self._bundles = options, Bundles(reads, options.strands)
        self._rows = references.lengths()
        costs, thread_work = self._bundles.costs(self._rows), self._bundles.thread_work(self._rows)
        super().__init__(costs.ravel(), thread_work.ravel())

    def footprint(self, span: Span) -> int:
        items, references = self.items(span), len(self._rows)
        longest = self._bundles.letters[items.start // references] // BUNDLE_LANES
        pair_bytes = self._options.hits * (_HIT_BYTES + 2 * int(min(longest, self._rows.max())))
        held = items.stop - items.start
        return (
            (min(held, _ITEMS_AT_ONCE) if self._options.best else held) * BUNDLE_LANES * pair_bytes
        )

    def runner(self, device: Device) -> Callable[[Span], list[Hits]]:
        floors = self._options.floors(self._rows)
        finder = Finder(device, self._problem, self._bundles.reads, self._options, floors)

        def run(span: Span) -> list[Hits]:
            items = range(self.size)[self.items(span)]
            parts = (items[k : k + _ITEMS_AT_ONCE] for k in range(0, len(items), _ITEMS_AT_ONCE))
            places = (np.divmod(np.arange(p.start, p.stop), len(self._rows)) for p in parts)
            return [finder.hits(self._bundles.pairs(*each)) for each in places]

        return run
