"""Launches the scan kernel on a problem's queries, in one type of number."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels.gpu import tuning
from lsdbs.kernels.gpu.card import Card
from lsdbs.kernels.gpu.compiler import Kernel, Number, scan_kernel
from lsdbs.kernels.gpu.layout import Layout
from lsdbs.kernels.gpu.plan import Indices, Plan, Work
from lsdbs.kernels.gpu.structs import COUNTERS, EDGE_BYTES, FOUND, LANES, LAUNCH, filled
from lsdbs.kernels.problem import CANDIDATE, Floors, Problem

Candidates = NDArray[np.void]


class Launcher:
    def __init__(self, card: Card, problem: Problem, number: Number) -> None:
        self._card, self._problem, self._number = card, problem, number
        self.layout = Layout(problem, number.tapes, card.row_choices)
        self.limit = number.limit(problem)
        self._room = tuning.FIRST_ROOM

    def by_segment(self, subjects: Indices) -> Iterator[Indices]:
        """Cuts rising subjects into those that can be launched together."""
        while len(subjects):
            count = np.searchsorted(subjects, self._segment_of(subjects[0]).stop)
            yield subjects[:count]
            subjects = subjects[count:]

    def work_for(self, pairs: Candidates) -> Work:
        """Each band, with the subjects that any of its queries is paired with."""
        bands = self.layout.band_of[pairs["query"]]
        return [
            (np.array([band]), np.unique(pairs["subject"][bands == band]))
            for band in np.unique(bands)
        ]

    def run(self, work: Work, floors: Floors, width: int = 1) -> Candidates:
        """On subjects of one segment: the pairs that reach their floors, or pass the limit."""
        if not work:
            return np.empty(0, CANDIDATE)
        card, scoring, offsets = self._card, self._problem.scoring, self._problem.subjects.offsets
        layout, number, scale = self.layout, self._number, self._problem.scale
        plan = Plan(layout, work, offsets, card.warps, card.blocks)
        segment = self._segment_of(plan.subjects[0])
        starts = np.append(offsets[plan.subjects] - offsets[segment.start], 0).astype(np.uint32)
        scratch = plan.edges_per_block * EDGE_BYTES
        blocks = max(min(card.blocks, len(plan.items), card.scratch_bytes // (scratch + 1)), 1)
        arguments = {
            "codes": self._on_card(segment),
            "starts": card.put("starts", starts),
            "classes": card.put("classes", floors.classes[plan.subjects - floors.first]),
            "floors": card.put("floors", floors.scores),
            "profiles": card.put(f"profiles of {number.name}", layout.profiles),
            "seats": card.put(f"seats of {number.name}", layout.seats),
            "streams": card.put("streams", plan.streams),
            "items": card.put("items", plan.items),
            "scratch": card.reserve("scratch", blocks * scratch),
            "edges_per_block": plan.edges_per_block,
            "item_count": len(plan.items),
            "class_count": floors.scores.shape[1],
            "gap_open": scoring.gap_open * scale,
            "gap_extend": scoring.gap_extend * scale,
            "scale": scale,
            "limit": self.limit,
        }
        kernel = scan_kernel(number, layout.rows, width, self._problem.is_global)
        found = self._launch(kernel, blocks, arguments, segment)
        candidates = np.empty(len(found), CANDIDATE)
        candidates["subject"] = plan.subjects[found["entry"]]
        candidates["query"], candidates["score"] = found["query"], found["score"]
        return candidates

    def _launch(
        self, kernel: Kernel, blocks: int, arguments: dict[str, int], segment: range
    ) -> NDArray[np.void]:
        card = self._card
        while True:
            arguments["counters"] = card.put("counters", np.zeros(1, COUNTERS))
            arguments["found"] = card.reserve("found", self._room * FOUND.itemsize)
            arguments["room"] = self._room
            card.launch(kernel, blocks, card.warps * LANES, filled(LAUNCH, arguments))
            if segment.stop < len(self._problem.subjects):
                self._on_card(self._segment_of(segment.stop))  # copied while the kernel runs
            card.wait()
            count = int(card.get(arguments["counters"], 1, COUNTERS)["found"][0])
            if count <= self._room:
                return card.get(arguments["found"], count, FOUND)
            self._room = 2 * count

    def _segment_of(self, subject: int) -> range:
        """The subjects that go to the card together: those that start in the same stretch."""
        offsets, size = self._problem.subjects.offsets, self._card.segment_bytes
        start = offsets[subject] // size * size
        return range(*np.searchsorted(offsets[:-1], [start, start + size]))

    def _on_card(self, segment: range) -> int:
        subjects = self._problem.subjects
        start, stop = subjects.offsets[[segment.start, segment.stop]].tolist()
        return self._card.segment(subjects.codes, start, stop)
