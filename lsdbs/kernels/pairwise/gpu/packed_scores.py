"""Packed scores on a GPU, which start in 32 bits."""

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels.devices import Gpu
from lsdbs.kernels.gpu.numbers import INTS
from lsdbs.kernels.pairwise import cpu
from lsdbs.kernels.pairwise.gpu.ladder import Ladder
from lsdbs.kernels.pairwise.gpu.plan import Work
from lsdbs.kernels.pairwise.problem import Floors, Problem


def packed_scores(
    gpu: Gpu, problem: Problem, starts: NDArray[np.int64], stops: NDArray[np.int64]
) -> NDArray[np.int64]:
    scoring, ladder = problem.scoring, Ladder(gpu, problem)
    lowest_gap = int(scoring.matrix.scores.min()) - scoring.gap_open - 2 * scoring.gap_extend
    if -lowest_gap * problem.scale >= INTS.highest:
        return cpu.packed_scores(ladder.cpu, problem, starts, stops)

    launcher, stretch = ladder.launcher(INTS), range(starts.min(), stops.max())
    floors, scores = (
        Floors.level(0, len(stops), stretch),
        np.zeros((stops - starts).sum(), np.int64),
    )
    shifts = np.cumsum(stops - starts) - stops  # from a subject to its place, for each query
    band_stops = np.zeros(
        launcher.layout.bands, np.int64
    )  # a band goes as far as any of its queries
    np.maximum.at(band_stops, launcher.layout.band_of, stops)
    for subjects in launcher.by_segment(stretch):
        work = [
            Work(np.array([band]), subjects[: band_stops[band] - subjects[0]])
            for band in np.flatnonzero(band_stops > subjects[0])
        ]
        found = launcher.run(work, floors)
        query, subject = found["query"], found["subject"]
        found = found[(starts[query] <= subject) & (subject < stops[query])]
        scores[shifts[found["query"]] + found["subject"]] = ladder.repaired(found, INTS)
    return scores
