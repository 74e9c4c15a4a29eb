"""Computes posteriors on a GPU. Pairs of about one size share a launch and its scratch size."""

import numpy as np

from lsdbs.kernels.gpu.card import Card, Launch
from lsdbs.kernels.gpu.kernel import Kernel
from lsdbs.kernels.gpu.structs import LANES, PAIR_THREADS, POINTER, RESULTS, TURN, struct
from lsdbs.kernels.gpu.teams import CONDITIONS, COPIES_FOR_A_BLOCK, Teams, by_size
from lsdbs.kernels.pair_hmm import HmmProblem, Matches, PosteriorDecoder, Windows, scratch_shape
from lsdbs.kernels.pair_hmm.trials import PAIR_HMM, PROFILE_HMM

LAUNCH_CELLS = 1 << 19  # that a thread sweeps in one launch, in about a tenth of a second

# As in posteriors.cu and ../problem.hpp.
STRIP = 2
MOST_MATCHES = 32  # of a column
MATCH = np.dtype(("u2", 3))
LAUNCH = struct(
    *RESULTS,
    *TURN,
    (POINTER, "model codes openness profiles windows widths scratch found starts counts"),
    ("i8", "scratch_size found_size slab_columns"),
)


def _kernel(has_profiles: bool) -> Kernel:
    return Kernel(
        "pair_hmm/gpu/posteriors.cu",
        LAUNCH,
        shared_bytes=4 * 28 * 28,
        trial=PROFILE_HMM if has_profiles else PAIR_HMM,
        macros={"PROFILES": int(has_profiles)},
        conditions=CONDITIONS,
        copies=lambda warps: COPIES_FOR_A_BLOCK,
    )


def variants(architecture: int, shared_bytes: int) -> list[Kernel]:
    return [_kernel(False), _kernel(True)]


class GpuPosteriorDecoder(PosteriorDecoder):
    def __init__(self, card: Card, problem: HmmProblem) -> None:
        super().__init__(problem)
        self._card, self._kernel = card, _kernel(len(problem.profiles) > 0)

    def decode(self, windows: Windows) -> Matches:
        starts, counts = np.empty((2, len(windows)), np.int64)
        matches = [np.empty((0, 3), np.uint16)]
        for chosen in by_size(*np.diff(windows).T[0]):
            part = self._run(windows[chosen])
            starts[chosen], counts[chosen] = part.starts + sum(map(len, matches)), part.counts
            matches.append(part.matches)
        return Matches(starts, counts, np.concatenate(matches))

    def _run(self, windows: Windows) -> Matches:
        heights, widths = np.diff(windows).T[0]
        card, problem, pairs, height = self._card, self.problem, len(windows), int(heights.max())
        widths = np.maximum.reduceat(widths, np.arange(0, pairs, LANES))
        widths += -widths % STRIP
        teams = Teams.for_pairs(card, pairs)
        shape = scratch_shape(height, int(widths.max()), teams.words_for_each(card))
        found_size = shape.columns * MOST_MATCHES
        teams = teams.fitted(card, team_bytes := 4 * shape.floats + MATCH.itemsize * found_size)
        scratch = card.reserve("scratch", teams.number * team_bytes)
        arguments = {
            **teams.turn(card, LAUNCH_CELLS // (STRIP * height)),
            **card.put(model=problem.model, codes=problem.codes, openness=problem.openness),
            **(card.put(profiles=problem.profiles) if len(problem.profiles) else {"profiles": 0}),
            **card.put(windows=windows, widths=widths.astype(np.int32)),
            "scratch": scratch,
            "found": scratch + teams.number * 4 * shape.floats,
            "starts": card.reserve("starts", pairs * 8),
            "counts": card.reserve("counts", pairs * 8),
            "scratch_size": shape.floats,
            "found_size": found_size,
            "slab_columns": shape.slab_columns,
        }
        launch = Launch(self._kernel, teams.blocks, PAIR_THREADS, arguments)
        matches = card.run(launch, MATCH, pairs * found_size)
        starts, counts = (card.get(name, pairs, np.int64) for name in ("starts", "counts"))
        return Matches(starts, counts, matches)
