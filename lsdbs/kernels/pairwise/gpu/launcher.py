"""Launches the scan kernel on a problem's queries, in one type of number."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels.gpu.card import Card, Launch
from lsdbs.kernels.gpu.numbers import Number
from lsdbs.kernels.gpu.structs import LANES
from lsdbs.kernels.pairwise.gpu.kernels import EDGE_BYTES, limit_of, scan_kernel, tilings
from lsdbs.kernels.pairwise.gpu.layout import Layout
from lsdbs.kernels.pairwise.gpu.plan import Plan, Subjects, Work
from lsdbs.kernels.pairwise.problem import CANDIDATE, Floors, Problem

Candidates = NDArray[np.void]


class Launcher:
    def __init__(self, card: Card, problem: Problem, number: Number) -> None:
        self._card, self._problem, self._number = card, problem, number
        possible = tilings(number, problem.is_global, card.shared_bytes)
        on_trial = [tiling for tiling in possible if (number, tiling) == card.limits.variant]
        self.layout = Layout(problem, number.tapes, on_trial or possible)
        self._band_sizes = np.bincount(self.layout.band_of)

    def by_segment(self, subjects: Subjects) -> Iterator[Subjects]:
        """Cuts subjects into those that can be launched together."""
        while len(subjects):
            count = bisect_left(subjects, self._segment_of(subjects[0]).stop)
            yield subjects[:count]
            subjects = subjects[count:]

    def work_for(self, pairs: Candidates) -> list[Work]:
        """Returns each band, with the subjects that any of its queries is paired with."""
        bands = self.layout.band_of[pairs["query"]]
        order = np.argsort(bands)
        present, starts = np.unique(bands[order], return_index=True)
        parts = np.split(pairs["subject"][order], starts)[1:]
        return [Work(present[k : k + 1], np.unique(part)) for k, part in enumerate(parts)]

    def run(self, work: Sequence[Work], floors: Floors, width: int = 1) -> Candidates:
        """Returns the pairs that reach their floors, or pass the limit, within one segment."""
        if not work:
            return np.empty(0, CANDIDATE)
        card, problem, layout, number = self._card, self._problem, self.layout, self._number
        segment = self._segment_of(work[0].subjects[0])
        plan = Plan(layout, work, problem.subjects, segment.start, card.multiprocessors, card.warps)
        block_bytes = card.warps * plan.edges_per_warp * EDGE_BYTES
        blocks = min(card.multiprocessors, len(plan.items), card.scratch_bytes // (block_bytes + 1))
        blocks = max(blocks, 1)
        arguments = {
            **card.segments.load(problem.subjects, segment)._asdict(),
            **card.put(list=plan.list, items=plan.items, floors=floors.scores),
            "classes": card.buffers["classes"].put(floors.classes) + segment.start - floors.first,
            "profiles": card.buffers[f"profiles of {number.name}"].put(layout.profiles),
            "seats": card.buffers[f"seats of {number.name}"].put(layout.seats),
            "scratch": card.reserve("scratch", blocks * block_bytes),
            "edges_per_warp": plan.edges_per_warp,
            "first_subject": segment.start,
            "item_count": len(plan.items),
            "class_count": floors.scores.shape[1],
            "subjects_per_warp": layout.subjects_per_warp,
            "gap_open": problem.scoring.gap_open * problem.scale,
            "gap_extend": problem.scoring.gap_extend * problem.scale,
            "scale": problem.scale,
            "limit": limit_of(number, problem),
        }

        def load_next_segment() -> None:
            if segment.stop < len(problem.subjects):
                card.segments.load(problem.subjects, self._segment_of(segment.stop))

        kernel = scan_kernel(number, layout.tiling, width, problem.is_global)
        launch = Launch(kernel, blocks, card.warps * LANES, arguments, meanwhile=load_next_segment)
        pairs = sum(int(self._band_sizes[bands].sum()) * len(subjects) for bands, subjects in work)
        return card.run(launch, CANDIDATE, pairs, sure=pairs if floors.scores.max() < 1 else 0)

    def _segment_of(self, subject: int) -> range:
        return self._card.segments.around(self._problem.subjects, int(subject))
