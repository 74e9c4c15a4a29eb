"""Computes posteriors on a GPU. Pairs of about one size share a launch and its scratch size."""

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels.gpu.card import Card, Launch
from lsdbs.kernels.gpu.kernel import Kernel
from lsdbs.kernels.gpu.structs import LANES, PAIR_THREADS, POINTER, RESULTS, TURN, struct
from lsdbs.kernels.gpu.teams import CONDITIONS, COPIES_FOR_A_BLOCK, Teams, by_size
from lsdbs.kernels.pair_hmm import HmmProblem, Posteriors, scratch_shape
from lsdbs.kernels.pair_hmm.trials import PAIR_HMM

LAUNCH_CELLS = 1 << 19  # that a thread sweeps in one launch, in about a tenth of a second

# As in posteriors.cu and ../problem.hpp.
STRIP = 2
MOST_MATCHES = 32  # of a column
MATCH = np.dtype(("u2", 3))
LAUNCH = struct(
    *RESULTS,
    *TURN,
    (POINTER, "model codes offsets openness rows columns widths scratch found starts counts"),
    ("i8", "scratch_size found_size slab_columns"),
)
KERNEL = Kernel(
    "pair_hmm/gpu/posteriors.cu",
    LAUNCH,
    shared_bytes=4 * 28 * 28,
    trial=PAIR_HMM,
    conditions=CONDITIONS,
    copies=lambda warps: COPIES_FOR_A_BLOCK,
)

Indices = NDArray[np.int64]


def variants(architecture: int, shared_bytes: int) -> list[Kernel]:
    return [KERNEL]


class GpuPosteriorDecoder:
    def __init__(self, card: Card, sequences: HmmProblem) -> None:
        self._card, self._sequences = card, sequences
        self._lengths = sequences.lengths()

    def posteriors(self, rows: Indices, columns: Indices) -> Posteriors:
        starts, counts = np.empty((2, len(rows)), np.int64)
        matches = [np.empty((0, 3), np.uint16)]
        for chosen in by_size(self._lengths[rows], self._lengths[columns]):
            part = self._run(rows[chosen], columns[chosen])
            starts[chosen], counts[chosen] = part.starts + sum(map(len, matches)), part.counts
            matches.append(part.matches)
        return Posteriors(rows, columns, starts, counts, np.concatenate(matches))

    def _run(self, rows: Indices, columns: Indices) -> Posteriors:
        card, pairs, height = self._card, len(rows), int(self._lengths[rows].max())
        widths = np.maximum.reduceat(self._lengths[columns], np.arange(0, pairs, LANES))
        widths += -widths % STRIP
        teams = Teams.for_pairs(card, pairs)
        shape = scratch_shape(height, int(widths.max()), teams.words_for_each(card))
        found_size = shape.columns * MOST_MATCHES
        teams = teams.fitted(card, team_bytes := 4 * shape.floats + MATCH.itemsize * found_size)
        scratch = card.reserve("scratch", teams.number * team_bytes)
        arguments = {
            **teams.turn(card, LAUNCH_CELLS // (STRIP * height)),
            **card.put(**self._sequences._asdict()),
            **card.put(rows=rows, columns=columns, widths=widths.astype(np.int32)),
            "scratch": scratch,
            "found": scratch + teams.number * 4 * shape.floats,
            "starts": card.reserve("starts", pairs * 8),
            "counts": card.reserve("counts", pairs * 8),
            "scratch_size": shape.floats,
            "found_size": found_size,
            "slab_columns": shape.slab_columns,
        }
        launch = Launch(KERNEL, teams.blocks, PAIR_THREADS, arguments)
        matches = card.run(launch, MATCH, pairs * found_size)
        starts, counts = (card.get(name, pairs, np.int64) for name in ("starts", "counts"))
        return Posteriors(rows, columns, starts, counts, matches)
