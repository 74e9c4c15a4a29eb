"""Packed scores by the 32-bit scan kernel. The rare pairs that need 64 bits go to the CPU."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels import pairwise
from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.gpu.card import Card
from lsdbs.kernels.gpu.context import naming_failure
from lsdbs.kernels.gpu.launcher import Launcher
from lsdbs.kernels.gpu.plan import Work
from lsdbs.kernels.gpu.variants import INTS
from lsdbs.kernels.pairwise.problem import CANDIDATE, Floors, Problem


def packed_scores(
    card: Card, problem: Problem, starts: NDArray[np.int64], stops: NDArray[np.int64]
) -> NDArray[np.int64]:
    scoring, cpu = problem.scoring, Cpu.choose()
    lowest_gap = int(scoring.matrix.scores.min()) - scoring.gap_open - 2 * scoring.gap_extend
    if -lowest_gap * problem.scale >= INTS.highest:
        return pairwise.packed_scores(cpu, problem, starts, stops)

    launcher = Launcher(card, problem, INTS)
    with naming_failure():
        found = _scan(launcher, range(starts.min(), stops.max()), stops)
    queries, subjects = found["query"], found["subject"]
    found = found[(starts[queries] <= subjects) & (subjects < stops[queries])]

    shifts = np.cumsum(stops - starts) - stops  # from a subject to its place, for each query
    scores = np.zeros((stops - starts).sum(), np.int64)
    scores[shifts[found["query"]] + found["subject"]] = found["score"]
    for subject, query, _ in found[found["score"] > launcher.limit].tolist():
        lone = replace(problem, queries=problem.queries.part(query, query + 1))
        (score,) = pairwise.packed_scores(cpu, lone, np.array([subject]), np.array([subject + 1]))
        scores[shifts[query] + subject] = score
    return scores


def _scan(launcher: Launcher, stretch: range, stops: NDArray[np.int64]) -> NDArray[np.void]:
    """For each query, at least as far as its stop."""
    floors, found = Floors.level(0, len(stops), stretch), [np.empty(0, CANDIDATE)]
    band_stops = np.zeros(launcher.layout.bands, np.int64)
    np.maximum.at(band_stops, launcher.layout.band_of, stops)
    for subjects in launcher.by_segment(stretch):
        work = [
            Work(np.array([band]), subjects[: band_stops[band] - subjects[0]])
            for band in np.flatnonzero(band_stops > subjects[0])
        ]
        found.append(launcher.run(work, floors))
    return np.concatenate(found)
