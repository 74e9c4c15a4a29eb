"""Lays queries out on the lanes of a warp.

A register has a half for each of two tapes. On a tape, queries follow one another, each from the
start of a lane. A band is the tapes of a few passes, and is the least that can be scanned.

Few queries would leave much of that empty. So both tapes may hold the same queries, for two
subjects, and a band that needs only part of a warp is repeated in groups, for more subjects.
"""

from bisect import bisect_left, insort
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lsdbs.formats.alphabet import CODES, END
from lsdbs.kernels.gpu.structs import LANES
from lsdbs.kernels.pairwise.gpu import tuning
from lsdbs.kernels.pairwise.gpu.kernels import CHUNK_WORDS, SEAT, Tiling
from lsdbs.kernels.pairwise.problem import Problem


class Packing:
    """Packs queries by best fit, longest first. One that fits nowhere opens a new band."""

    def __init__(self, lanes: NDArray[np.int64], tapes: int, tiling: Tiling, groups: int) -> None:
        """Takes the lanes that each query needs, and the number of tapes with distinct queries."""
        self.lanes, self.tapes, self.tiling, self.groups = lanes, tapes, tiling, groups
        self.group_lanes = LANES // groups
        self.band, self.tape, self.first_lane = np.empty((3, len(lanes)), np.int64)
        self.first_passes = [0]  # of each band, and one past the last
        room: list[tuple[int, int, int]] = []  # free lanes, band and tape
        for query in np.argsort(-lanes, kind="stable").tolist():
            needed = int(lanes[query])
            if not room or room[-1][0] < needed:
                passes, band = -(-needed // self.group_lanes), len(self.first_passes) - 1
                self.first_passes.append(self.first_passes[-1] + passes)
                room += [(passes * self.group_lanes, band, tape) for tape in range(tapes)]
            free, band, tape = room.pop(bisect_left(room, (needed,)))
            insort(room, (free - needed, band, tape))
            self.band[query], self.tape[query] = band, tape
            self.first_lane[query] = self.first_passes[band + 1] * self.group_lanes - free

    @classmethod
    def with_most_groups(cls, lengths: NDArray[np.int64], tapes: int, tiling: Tiling) -> "Packing":
        lanes, tapes = -(-lengths // tiling.rows), tapes // tiling.subjects
        for groups in range(min(LANES * tapes // lanes.sum(), LANES // lanes.max()), 1, -1):
            if (packing := cls(lanes, tapes, tiling, groups)).first_passes[-1] == 1:
                return packing
        return cls(lanes, tapes, tiling, 1)

    @property
    def subjects_per_warp(self) -> int:
        return self.groups * self.tiling.subjects

    def cost(self) -> float:
        step = self.tiling.rows + tuning.STEP_OVERHEAD
        steps = self.first_passes[-1] * (1 / self.subjects_per_warp + tuning.UNDIVIDED_SHARE)
        return step * steps * (tuning.TWO_SUBJECTS_COST if self.tiling.subjects == 2 else 1)


class Layout:
    def __init__(self, problem: Problem, tapes: int, tilings: Sequence[Tiling]) -> None:
        lengths = problem.queries.lengths()
        packings = (Packing.with_most_groups(lengths, tapes, tiling) for tiling in tilings)
        packing = min(packings, key=Packing.cost)
        self.tiling, self.subjects_per_warp = packing.tiling, packing.subjects_per_warp
        self.band_of, self.first_passes = packing.band, np.array(packing.first_passes)
        self.bands = len(self.first_passes) - 1
        self.seats, places = _seat_queries(problem, packing)
        self.profiles = _profiles(problem, places, self.tiling, tapes)


def _seat_queries(problem: Problem, packing: Packing) -> tuple[NDArray[np.void], NDArray[np.int64]]:
    """Returns the seats, and for each [lane, row, tape] its place among the queries' codes."""
    rows, subjects, tapes = *packing.tiling, packing.tapes
    offsets, lanes = problem.queries.offsets.tolist(), packing.first_passes[-1] * LANES
    places = np.full((lanes * rows, tapes), offsets[1] - 1)  # an END scores 0
    seats = np.zeros(lanes, SEAT)
    seats["ends"] = -1
    tape_bits = (1 << 32 // tapes) - 1
    for query, (tape, first) in enumerate(zip(packing.tape, packing.first_lane, strict=True)):
        own, last = range(offsets[query], offsets[query + 1] - 1), first + packing.lanes[query] - 1
        places[first * rows :][: len(own), tape] = np.arange(own.start, own.stop)
        seats["carried"][first + 1 : last + 1] |= tape_bits << 16 * int(tape)
        seats["ends"][last, tape : tape + subjects] = query
        seats["last_rows"][last, tape] = (len(own) - 1) % rows

    # Lanes that are left over trail behind the last group, without a query.
    lane = np.arange(lanes)
    group = np.minimum(lane % LANES // packing.group_lanes, packing.groups - 1)
    in_first_group = lane - group * packing.group_lanes
    seats = seats[in_first_group]
    seats["slot"], seats["delay"] = group * subjects, in_first_group % LANES
    return seats, places.reshape(lanes, rows, tapes)[in_first_group]


def _profiles(
    problem: Problem, places: NDArray[np.int64], tiling: Tiling, tapes: int
) -> NDArray[np.int8]:
    """Returns the two bytes for each word of shared memory, in each pass."""
    lanes, rows, _ = places.shape
    scores = np.zeros((lanes, tiling.chunks * CHUNK_WORDS * 2, tiling.letters), np.int8)
    own = scores[:, : 2 * rows : 2] if tapes == 1 else scores[:, : 2 * rows // tiling.subjects]
    own[..., :END] = problem.scores_at(places.reshape(lanes, -1))[..., :END]
    if tapes == 1 and problem.scale > 1:
        scores[:, 1::2] = np.eye(CODES, END, dtype=np.int8)[problem.queries.codes[places[..., 0]]]
    # From [pass][lane][chunk][byte][letter] to the order of shared memory.
    chunked = scores.reshape(-1, LANES, tiling.chunks, 2 * CHUNK_WORDS, tiling.letters)
    return np.ascontiguousarray(chunked.transpose(0, 4, 2, 1, 3))
