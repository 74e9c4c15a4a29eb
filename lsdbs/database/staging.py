"""Sorts subjects by length on disk, so that relatives meet, however far apart they came.

Each run is staged longest first. A block of the sorted whole is then one piece from each run.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from lsdbs.database import runs
from lsdbs.database.blocks import FACTS, Block
from lsdbs.database.data_files import DataFiles
from lsdbs.formats.batches import Integers

# A stretch is the subjects of one run that have one length.
_STRETCH = np.dtype([(name, "<i8") for name in ("run", "size", "subjects", "more_taxa")])
_CONTENTS = {"facts": FACTS, "codes": np.dtype(np.uint8), "more_taxa": np.dtype("<i8")}
_BLOCKS_IN_A_RUN = 10  # at least, unless many subjects have one length


def stage(files: DataFiles, run: Block, number: int) -> None:
    run = run.take(run.longest_first())
    firsts = np.flatnonzero(np.diff(run.facts["size"], prepend=0))
    stretches = np.empty(len(firsts), _STRETCH)
    stretches["run"], stretches["size"] = number, run.facts["size"][firsts]
    stretches["subjects"] = np.diff(firsts, append=len(run))
    stretches["more_taxa"] = np.add.reduceat(run.facts["more_taxa"], firsts)
    files.append("stretches", stretches)
    for name in _CONTENTS:
        files.append(name, getattr(run, name))


class Merge:
    """Reads the staged runs in blocks, from the longest subjects to the shortest."""

    def __init__(self, files: DataFiles) -> None:
        self._files, stretches = files, files.read_whole("stretches", _STRETCH)
        blocks, subjects = _blocks_of(stretches), stretches["subjects"]
        firsts = np.flatnonzero(np.diff(blocks, prepend=-1) | np.diff(stretches["run"], prepend=-1))
        extents = np.column_stack([subjects, subjects * stretches["size"], stretches["more_taxa"]])
        counts = np.add.reduceat(extents, firsts)
        order = np.argsort(blocks[firsts], kind="stable")
        # These have a row for each piece, block by block, and a column for each of the contents.
        self._starts, self._counts = (np.cumsum(counts, axis=0) - counts)[order], counts[order]
        self._runs = stretches["run"][firsts][order]
        self._blocks = _equal_neighbours(blocks[firsts][order])
        self._subjects_before = np.cumsum(self._counts[:, 0]) - self._counts[:, 0]

    def blocks_left(self) -> list[slice]:
        """Returns the pieces of each block whose moves have not been noted."""
        moved = self._files.size("moves") // 16
        return [each for each in self._blocks if self._subjects_before[each.start] >= moved]

    def read(self, pieces: slice) -> Block:
        columns = zip(self._starts[pieces].T.tolist(), self._counts[pieces].T.tolist(), strict=True)
        contents = zip(_CONTENTS.items(), columns, strict=True)
        return Block(**{n: self._files.read(n, dtype, *ranges) for (n, dtype), ranges in contents})

    def note_moves(self, ordinals: Integers, places: Integers) -> None:
        """Takes the ordinals of the next block, as it was read, and where each is now stored."""
        self._files.append("moves", np.column_stack([ordinals, places]))

    def places(self) -> Iterator[Integers]:
        """Yields where the subjects are stored, in the order of their ordinals, run by run."""
        by_run = np.argsort(self._runs, kind="stable")
        for run in _equal_neighbours(self._runs[by_run]):
            starts, counts = self._subjects_before[by_run[run]], self._counts[by_run[run], 0]
            moves = self._files.read("moves", np.int64, 2 * starts, 2 * counts)
            ordinals, places = moves[::2], np.empty(len(moves) // 2, np.int64)
            places[ordinals - ordinals.min()] = moves[1::2]
            yield places


def _blocks_of(stretches: NDArray[np.void]) -> Integers:
    """Returns each stretch's block. Only a length that fills half a run is cut in two."""
    order = np.argsort(-stretches["size"], kind="stable")
    sizes = stretches["size"][order]
    weights = stretches["subjects"][order] * (sizes + runs.RECORD_OVERHEAD)
    before = np.cumsum(weights) - weights
    before_length = np.maximum.accumulate(np.where(np.diff(sizes, prepend=0), before, 0))
    wholes = before_length // max(runs.RUN_BYTES // _BLOCKS_IN_A_RUN, 1)
    cuts = (before - before_length) // (runs.RUN_BYTES // 2)
    blocks = np.empty_like(order)
    blocks[order] = np.cumsum((np.diff(wholes, prepend=0) | np.diff(cuts, prepend=0)) != 0)
    return blocks


def _equal_neighbours(numbers: Integers) -> list[slice]:
    firsts = np.flatnonzero(np.diff(numbers, prepend=-1)).tolist()
    return list(map(slice, firsts, [*firsts[1:], len(numbers)]))
