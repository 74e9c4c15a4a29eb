"""Aligns reads on a GPU. Pairs of about one size share a launch and its scratch layout."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels.gpu.card import Card, Launch
from lsdbs.kernels.gpu.kernel import Kernel
from lsdbs.kernels.gpu.structs import LANES, PAIR_THREADS, POINTER, RESULTS, TURN, struct
from lsdbs.kernels.gpu.teams import CONDITIONS, COPIES_FOR_A_BLOCK, Teams, by_size, resident_threads
from lsdbs.kernels.reads import (
    LEAST_WARP_ROWS,
    PAIR,
    SCHEME,
    TRACE,
    ReadProblem,
    Records,
    Shape,
    Traces,
)
from lsdbs.kernels.reads.trials import LONG_REFERENCES, READS

LEAST_OCCUPANCY = 0.25  # if a thread for each read would use less of the card, warps share them
LAUNCH_CELLS = 1 << 22  # that a thread sweeps in one launch, in about a tenth of a second

# As in read_pairs.cu and ../problem.hpp.
SWEEP_LINES = 5
STRIP = 8
LAUNCH = struct(
    *RESULTS,
    *TURN,
    (POINTER, "scheme reads references read_offsets reference_offsets pairs bans"),
    (POINTER, "scratch hits walked starts"),
    ("i8", "scratch_size"),
    ("i4", "width slab_rows radix lines"),
)


def _kernel(traces: bool, team: int) -> Kernel:
    """Returns the variant in which `team` threads share a pair: one, or a warp's."""
    trial, copies = (READS, COPIES_FOR_A_BLOCK) if team == 1 else (LONG_REFERENCES, 1)
    macros, source = {"TRACE": int(traces), "TEAM": team}, "reads/gpu/read_pairs.cu"
    return Kernel(source, LAUNCH, SCHEME.itemsize, trial, macros, CONDITIONS, lambda warps: copies)


def variants(architecture: int, shared_bytes: int) -> list[Kernel]:
    return [_kernel(traces, team) for traces in (False, True) for team in (1, LANES)]


class GpuReadAligner:
    def __init__(self, card: Card, problem: ReadProblem) -> None:
        self._card, self._problem = card, problem

    def find(self, pairs: Records, bans: Records) -> None:
        rows = self._problem.references.lengths(pairs["reference"])
        columns = self._problem.reads.lengths(pairs["read"])
        for chosen in by_size(rows.clip(LEAST_WARP_ROWS - 1), columns):
            shape = Shape(int(columns[chosen].max()), 0, 0, SWEEP_LINES)
            self._run(pairs[chosen], bans, self._teams(rows[chosen]), shape, traces=False)
            pairs[chosen] = self._card.get("pairs", len(chosen), PAIR)

    def trace(self, pairs: Records, bans: Records) -> Traces:
        rows, columns = pairs["bottom"] - pairs["top"], pairs["right"] - pairs["left"]
        records, starts = np.empty(len(pairs), TRACE), np.empty(len(pairs), np.int64)
        card, runs = self._card, [np.empty(0, np.uint32)]
        for chosen in by_size(rows, columns):
            teams = self._teams(rows[chosen])
            sides = int(rows[chosen].max()), int(columns[chosen].max())
            shape = Shape.of_trace(*sides, teams.words_for_each(card))
            part = self._run(pairs[chosen], bans, teams, shape, traces=True)
            records[chosen] = card.get("hits", len(chosen), TRACE)
            starts[chosen] = card.get("starts", len(chosen), np.int64) + sum(map(len, runs))
            runs.append(part)
        return Traces(records, starts, np.concatenate(runs))

    def _teams(self, rows: NDArray[Any]) -> Teams:
        are_few = len(rows) < LEAST_OCCUPANCY * resident_threads(self._card)
        size = LANES if are_few and rows.min() >= LEAST_WARP_ROWS else 1
        return Teams.for_pairs(self._card, len(rows), size)

    def _run(
        self, pairs: Records, bans: Records, teams: Teams, shape: Shape, traces: bool
    ) -> NDArray[np.uint32]:
        """Returns the runs of the tracebacks, if any, and leaves all else on the card."""
        card, (scheme, reads, references) = self._card, self._problem
        lines = shape.lines + (teams.size if teams.size > 1 else 0)  # with each member's bans
        scratch_size, most_runs = lines * (shape.width + 1), traces * (2 * shape.width + 1)
        teams = teams.fitted(card, team_bytes := 4 * (scratch_size + most_runs))
        scratch = card.reserve("scratch", teams.number * team_bytes)
        strip_cells = STRIP * (shape.width + teams.size)
        arguments = {
            **teams.turn(card, LAUNCH_CELLS // strip_cells),
            **card.put(scheme=scheme, pairs=pairs, bans=bans),
            **card.put(reads=reads.codes, read_offsets=reads.offsets),
            **card.put(references=references.codes, reference_offsets=references.offsets),
            **shape._asdict(),
            "scratch": scratch,
            "scratch_size": scratch_size,
            "walked": scratch + teams.number * 4 * scratch_size,
            "hits": card.reserve("hits", len(pairs) * TRACE.itemsize),
            "starts": card.reserve("starts", len(pairs) * 8),
        }
        launch = Launch(_kernel(traces, teams.size), teams.blocks, PAIR_THREADS, arguments)
        return card.run(launch, np.uint32, len(pairs) * most_runs)
