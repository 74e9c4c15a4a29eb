"""Cuts the work of one launch of the scan kernel into items for the blocks.

An item's subjects are dealt to the warps in rounds. A database is sorted by length, so the
subjects of a round end at about the same column.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsdbs.database.sequences import Sequences
from lsdbs.kernels.gpu.structs import LANES
from lsdbs.kernels.pairwise.gpu import tuning
from lsdbs.kernels.pairwise.gpu.kernels import ITEM
from lsdbs.kernels.pairwise.gpu.layout import Layout
from lsdbs.kernels.pairwise.problem import length_changes

Indices = NDArray[np.int64]
Subjects = range | Indices  # rising; a range costs the host next to nothing for each subject


class Work(NamedTuple):
    """Some bands, and the subjects that each of them is to meet."""

    bands: Indices
    subjects: Subjects


class Plan:
    def __init__(
        self,
        layout: Layout,
        work: Sequence[Work],
        database: Sequences,
        origin: int,
        blocks: int,
        warps: int,
    ) -> None:
        """Plans for `blocks` blocks of `warps` warps. The card counts subjects from `origin`."""
        passes, bands = np.diff(layout.first_passes), sum(len(each.bands) for each in work)
        # Too few subjects for all warps are spread over all multiprocessors.
        entries = sum(len(each.bands) * len(each.subjects) for each in work)
        warps = min(math.ceil(entries / (blocks * layout.subjects_per_warp)), warps)
        round_size = warps * layout.subjects_per_warp
        least_items = math.ceil(tuning.ITEMS_PER_BLOCK * blocks / bands)

        items, columns, lists = [], [], [np.empty(0, np.int64)]
        listed = 0
        for own_bands, subjects in work:
            if is_listed := not isinstance(subjects, range):
                first, listed = listed, listed + len(subjects)
                lists.append(np.asarray(subjects) - origin)
            else:
                first = subjects[0] - origin
            cuts, lengths = _cut(_round_columns(database, subjects, round_size), least_items)
            cuts = np.minimum(cuts * round_size, len(subjects))
            grid = np.empty((len(own_bands), len(lengths)), ITEM)
            grid["first_pass"] = layout.first_passes[own_bands, None]
            grid["passes"] = passes[own_bands, None]
            grid["first"], grid["stop"] = first + cuts[:-1], first + cuts[1:]
            grid["round_size"], grid["is_listed"] = round_size, is_listed
            items.append(grid.ravel())
            columns.append(np.tile(lengths, len(own_bands)))

        self.list = np.concatenate(lists).astype(np.int32)
        self.items, steps = np.concatenate(items), np.concatenate(columns) + LANES
        has_edges = self.items["passes"] > 1
        self.edges_per_warp = int((steps[has_edges] + LANES).max(initial=0))
        self.items = self.items[np.argsort(-self.items["passes"] * steps, kind="stable")]


def _round_columns(database: Sequences, subjects: Subjects, round_size: int) -> Indices:
    """Returns the length of each round's longest subject, with its END."""
    firsts = np.arange(0, len(subjects), round_size)
    if not isinstance(subjects, range):
        return np.maximum.reduceat(database.lengths(subjects), firsts) + 1
    stretch = database.part(subjects.start, subjects.stop)
    longest, changes = stretch.lengths(firsts), length_changes(stretch)
    np.maximum.at(longest, changes // round_size, stretch.lengths(changes))
    return longest + 1


def _cut(rounds: Indices, least_items: int) -> tuple[Indices, Indices]:
    """Returns the rounds at which items start and end, and the most columns of a warp in each."""
    ends = np.concatenate([[0], np.cumsum(rounds)])
    count = max(least_items, math.ceil(2 * ends[-1] / tuning.LONGEST_ITEM))
    marks = ends[-1] * (1 - np.linspace(1, 0, min(count, 2 * len(rounds)) + 1) ** 2)
    cuts = np.unique(np.searchsorted(ends, marks))
    return cuts, np.diff(ends[cuts])
