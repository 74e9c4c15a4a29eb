"""Makes columns for insertions: the residues that were placed in no column.

Between two columns is a slot. The runs of residues that fall into a slot are aligned to the
longest, which leaves smaller slots. What remains after some rounds is packed beside its neighbours.
"""

from dataclasses import replace

import numpy as np

from lsdbs.analyses.msa.layout import Indices, Layout, counting, offsets
from lsdbs.analyses.msa.placing import Request, place
from lsdbs.database.sequences import Sequences
from lsdbs.kernels.joins import Places
from lsdbs.kernels.pair_hmm import HmmProblem
from lsdbs.master.master import Master
from lsdbs.master.progress import unwatched
from lsdbs.scoring.pair_model import PairModel

_ROUNDS = 3
_SHORTEST_RUN = 8  # of those that are aligned


def align_insertions(
    master: Master, sequences: Sequences, model: PairModel, rough: Layout
) -> Layout:
    """Gives a column to each residue that has -1 in `rough`. Its own columns all stay."""
    assert rough.confidence is not None
    draft, confidence = _Draft(rough), rough.confidence.copy()
    for _ in range(_ROUNDS):
        starts, lengths = draft.runs()
        starts, lengths = starts[lengths >= _SHORTEST_RUN], lengths[lengths >= _SHORTEST_RUN]
        order = np.lexsort((-lengths, draft.places[starts]))
        starts, lengths = starts[order], lengths[order]
        _, leaders, slots = np.unique(draft.places[starts], return_index=True, return_inverse=True)
        guides = leaders[slots]
        followers = np.flatnonzero(guides != np.arange(len(guides)))
        if not len(followers):
            break
        firsts = starts + rough.starts.searchsorted(starts, "right") - 1  # an END follows each
        runs = Sequences.pack(
            [sequences.codes[a:b].tobytes() for a, b in zip(firsts, firsts + lengths, strict=True)]
        )
        inner = Layout.ungapped(lengths)
        request = Request(inner, followers, guides[followers, None])
        residues = np.repeat(starts, lengths) + counting(lengths)
        is_follower = np.repeat(guides != np.arange(len(guides)), lengths)
        found = place(master, HmmProblem.make(model, runs), request, unwatched)
        inner.places[is_follower], confidence[residues[is_follower]] = found
        draft.refine(residues, inner)
    return replace(draft.packed(), confidence=confidence)


class _Draft:
    """A draft is a layout in which all the unplaced residues of a slot share one place."""

    def __init__(self, rough: Layout) -> None:
        self._starts = rough.starts
        self.places, self._unplaced = _with_slots(rough), rough.places < 0
        self._is_column = np.arange(2 * rough.width + 1) % 2 == 1  # for each place

    def runs(self) -> tuple[Indices, Indices]:
        """Returns the first residue and the length of each run of residues that share a slot."""
        begins = np.diff(self.places, prepend=-1) != 0
        begins[self._starts[:-1]] = True
        starts = np.flatnonzero(begins)
        unplaced = self._unplaced[starts]
        return starts[unplaced], np.diff(starts, append=len(begins))[unplaced]

    def refine(self, residues: Indices, inner: Layout) -> None:
        """Splits slots, given the rough layout of some of their runs."""
        self._split(residues, _with_slots(inner))
        self._unplaced[residues] = inner.places < 0

    def packed(self) -> Layout:
        starts, lengths = self.runs()
        slots = self.places[starts]
        room = np.zeros(len(self._is_column), np.int64)
        np.maximum.at(room, slots, lengths)
        leading = np.isin(starts, self._starts) & ~np.isin(starts + lengths, self._starts)
        shifts = np.where(leading, room[slots] - lengths, 0)  # up to the residue that follows
        self._split(np.flatnonzero(self._unplaced), counting(lengths) + np.repeat(shifts, lengths))
        self._is_column[self.places] = True
        columns = np.cumsum(self._is_column, dtype=np.int32) - 1
        return Layout(columns[self.places], self._starts, int(columns[-1]) + 1)

    def _split(self, residues: Indices, parts: Places) -> None:
        sizes = np.ones(len(self._is_column), np.int32)
        np.maximum.at(sizes, self.places[residues], parts + 1)
        self.places = offsets(sizes)[:-1].astype(np.int32)[self.places]
        self.places[residues] += parts
        self._is_column = np.repeat(self._is_column, sizes)


def _with_slots(rough: Layout) -> Places:
    """Maps column c to place 2c + 1, and an insertion to the slot by its neighbouring residue."""
    placed, lengths = rough.places >= 0, rough.lengths()
    count = len(placed)
    indices = np.arange(count, dtype=np.int32)
    before = np.maximum.accumulate(np.where(placed, indices, -1))
    after = np.minimum.accumulate(np.where(placed, indices, count)[::-1])[::-1]
    follows = before >= np.repeat(rough.starts[:-1], lengths)
    leads = after < np.repeat(rough.starts[1:], lengths)
    slots = np.where(leads, 2 * rough.places.take(after, mode="clip"), 0)
    slots = np.where(follows, 2 * rough.places[before] + 2, slots)
    return np.where(placed, 2 * rough.places + 1, slots)
