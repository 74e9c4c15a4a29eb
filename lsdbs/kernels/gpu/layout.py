"""Lays queries out on the lanes of a warp.

A register has a half for each of two tapes. On a tape, queries follow one another, each from the
start of a lane. A band is the tapes of a few passes, and is the least that can be scanned.
"""

from bisect import bisect_left, insort
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lsdbs.formats.alphabet import CODES, END
from lsdbs.kernels.gpu import tuning
from lsdbs.kernels.gpu.structs import CHUNK_ROWS, LANES, SEAT
from lsdbs.kernels.problem import Problem


class Packing:
    """Best fit, longest first. A query that fits nowhere opens a band just long enough for it."""

    def __init__(self, lengths: NDArray[np.int64], tapes: int, rows: int) -> None:
        self.rows = rows
        self.lanes = -(-lengths // rows)
        self.band, self.tape, self.first_lane = np.empty((3, len(lengths)), np.int64)
        self.first_passes = [0]  # of each band, and one past the last
        room: list[tuple[int, int, int]] = []  # free lanes, band and tape
        for query in np.argsort(-lengths, kind="stable").tolist():
            lanes = int(self.lanes[query])
            if not room or room[-1][0] < lanes:
                passes, band = -(-lanes // LANES), len(self.first_passes) - 1
                self.first_passes.append(self.first_passes[-1] + passes)
                room += [(passes * LANES, band, tape) for tape in range(tapes)]
            free, band, tape = room.pop(bisect_left(room, (lanes,)))
            insort(room, (free - lanes, band, tape))
            self.band[query], self.tape[query] = band, tape
            self.first_lane[query] = self.first_passes[band + 1] * LANES - free

    def cost(self) -> int:
        return self.first_passes[-1] * (self.rows + tuning.STEP_OVERHEAD)


class Layout:
    def __init__(self, problem: Problem, tapes: int, row_choices: Sequence[int]) -> None:
        lengths = problem.queries.lengths()
        packing = min((Packing(lengths, tapes, rows) for rows in row_choices), key=Packing.cost)
        self.rows, self.band_of = packing.rows, packing.band
        self.first_passes = np.array(packing.first_passes)
        self.bands = len(self.first_passes) - 1

        lanes = packing.first_passes[-1] * LANES
        places = np.full(
            (lanes * self.rows, tapes), problem.queries.offsets[1] - 1
        )  # an END scores 0
        self.seats = np.zeros(lanes, SEAT)
        self.seats["ends"] = -1
        tape_bits = (1 << 32 // tapes) - 1
        for query, length in enumerate(lengths.tolist()):
            tape, first = int(packing.tape[query]), int(packing.first_lane[query])
            last = first + int(packing.lanes[query]) - 1
            places[first * self.rows :][:length, tape] = problem.queries.offsets[query] + np.arange(
                length
            )
            self.seats["carried"][first + 1 : last + 1] |= tape_bits << 16 * tape
            self.seats["ends"][last, tape] = query
            self.seats["last_rows"][last, tape] = (length - 1) % self.rows

        chunked = places.reshape(-1, LANES, self.rows // CHUNK_ROWS, CHUNK_ROWS, tapes)
        scores = problem.scores_at(chunked)[..., :END]
        if tapes == 1:
            identities = np.eye(CODES, END, dtype=np.int8) * (problem.scale > 1)
            scores = np.concatenate([scores, identities[problem.queries.codes[chunked]]], axis=-2)
        # From [pass][lane][chunk][row][byte][letter] to the order of shared memory.
        self.profiles = np.ascontiguousarray(scores.transpose(0, 5, 2, 1, 3, 4))
