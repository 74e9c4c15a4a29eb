"""Packed scores by the 32-bit scan kernel. The rare pairs that need 64 bits go to the CPU."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels.gpu.card import Card
from lsdbs.kernels.gpu.compiler import INTS
from lsdbs.kernels.gpu.scanner import GpuScanner
from lsdbs.kernels.problem import Floors, Problem
from lsdbs.kernels.simd import Cpu


def packed_scores(
    card: Card, problem: Problem, starts: NDArray[np.int64], stops: NDArray[np.int64]
) -> NDArray[np.int64]:
    scoring, cpu = problem.scoring, Cpu.choose()
    lowest_gap = int(scoring.matrix.scores.min()) - scoring.gap_open - 2 * scoring.gap_extend
    if -lowest_gap * problem.scale >= INTS.highest:
        return cpu.packed_scores(problem, starts, stops)

    first, last = int(starts.min()), int(stops.max())
    floors = Floors(first, np.zeros(last - first, np.uint8), np.ones((len(starts), 1), np.int32))
    found, limit = GpuScanner(card, problem, sieve=False).scan_once(floors, stops)
    queries, subjects = found["query"], found["subject"]
    found = found[(starts[queries] <= subjects) & (subjects < stops[queries])]

    shifts = np.cumsum(stops - starts) - stops  # from a subject to its place, for each query
    scores = np.zeros((stops - starts).sum(), np.int64)
    scores[shifts[found["query"]] + found["subject"]] = found["score"]
    for subject, query, _ in found[found["score"] > limit].tolist():
        lone = replace(problem, queries=problem.queries.part(query, query + 1))
        (score,) = cpu.packed_scores(lone, np.array([subject]), np.array([subject + 1]))
        scores[shifts[query] + subject] = score
    return scores
