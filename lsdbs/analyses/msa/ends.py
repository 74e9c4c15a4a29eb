"""Moves the ends of rows, where they are stranded beyond a gap, back beside their neighbours."""

from dataclasses import replace

import numpy as np

from lsdbs.analyses.msa.layout import Layout

_LONGEST_END = 10  # residues
# Each column of a gap counts against this much confidence of the residues beyond it, in percent.
_GAP_WEIGHT = 4
_LONGEST_GAP = 50  # that counts in full


def gather_ends(layout: Layout, first_row: int = 0) -> Layout:
    """Closes the gaps near the ends of the rows from `first_row` on, unless they are well founded.

    A residue that moves has no confidence. A column that it leaves empty is dropped.
    """
    assert layout.confidence is not None
    places, confidence = layout.places.copy(), layout.confidence.copy()
    movable = first_row + np.flatnonzero(layout.lengths()[first_row:])[:, None]
    lengths, steps = layout.lengths()[movable], np.arange(_LONGEST_END + 1)
    for inwards, outermost in (1, layout.starts[movable]), (-1, layout.starts[movable + 1] - 1):
        residues = outermost + inwards * np.minimum(steps, lengths // 2)
        gaps = (inwards * np.diff(places[residues]) - 1).clip(0, _LONGEST_GAP)
        gains = np.cumsum(_GAP_WEIGHT * gaps - confidence[residues[:, :-1]], axis=1)
        sizes = np.where(gains.max(axis=1) > 0, gains.argmax(axis=1) + 1, 0)
        rows, moved = np.nonzero(steps < sizes[:, None])
        neighbours = places[residues[rows, sizes[rows]]]
        places[residues[rows, moved]] = neighbours - inwards * (sizes[rows] - moved)
        confidence[residues[rows, moved]] = 0
    gathered = replace(layout, places=places, confidence=confidence)
    return gathered.only_columns((gathered.counts() > 0) | (layout.counts() == 0))
