"""Finds every pair that reaches its floor: by the sieve, then exactly, then in 32 bits."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels.gpu import tuning
from lsdbs.kernels.gpu.card import Card, naming_failure
from lsdbs.kernels.gpu.compiler import INTS, Kernel, Number, scan_kernel
from lsdbs.kernels.gpu.layout import Layout
from lsdbs.kernels.gpu.plan import Plan, Work
from lsdbs.kernels.gpu.structs import COUNTERS, EDGE_BYTES, FOUND, LANES, LAUNCH, filled
from lsdbs.kernels.problem import CANDIDATE, Floors, Problem

Candidates = NDArray[np.void]


class GpuScanner:
    def __init__(self, card: Card, problem: Problem, sieve: bool) -> None:
        self._card, self._problem = card, problem
        scoring = problem.scoring
        block_gap = scoring.gap_open + tuning.SIEVE_WIDTH * scoring.gap_extend
        self._sieve = sieve and block_gap <= tuning.HIGHEST_SIEVE_GAP
        self._number = card.narrow if problem.scale == 1 else INTS
        self._layout = Layout(problem, self._number.tapes, card.row_choices)
        self._debts = np.zeros(self._layout.bands)  # the time that the sieve has lost, in residues
        self._room = tuning.FIRST_ROOM

    def scan(self, floors: Floors) -> Candidates:
        found = [np.empty(0, CANDIDATE)]
        with naming_failure():
            for subjects in self._by_segment(floors):
                found += self._scan_segment(floors, subjects)
        return np.concatenate(found)

    def scan_once(self, floors: Floors, stops: NDArray[np.int64]) -> tuple[Candidates, int]:
        """Without a sieve, and for each query at least as far as its stop.

        Also returns the limit above which a score may be wrong.
        """
        layout, found = self._layout, [np.empty(0, CANDIDATE)]
        band_stops = np.zeros(layout.bands, np.int64)
        np.maximum.at(band_stops, layout.band_of, stops)
        with naming_failure():
            for subjects in self._by_segment(floors):
                work = [
                    (np.array([band]), subjects[: band_stops[band] - subjects[0]])
                    for band in np.flatnonzero(band_stops > subjects[0])
                ]
                found.append(self._run(layout, self._number, 1, work, floors))
        return np.concatenate(found), self._limit(self._number)

    def _by_segment(self, floors: Floors) -> Iterator[NDArray[np.int64]]:
        first, last = floors.first, floors.first + len(floors.classes)
        while first < last:
            stop = min(self._segment_of(first).stop, last)
            yield np.arange(first, stop)
            first = stop

    def _scan_segment(self, floors: Floors, subjects: NDArray[np.int64]) -> list[Candidates]:
        layout, number = self._layout, self._number
        sieved = (self._debts <= 0) & self._sieve
        sieved[layout.band_of[floors.scores.min(1) <= 1]] = False
        exact: Work = [(np.flatnonzero(~sieved), subjects)] if not sieved.all() else []
        residues = self._residues(subjects)
        self._debts[~sieved] -= tuning.RETRY_SHARE * residues
        if sieved.any():
            work = [(np.flatnonzero(sieved), subjects)]
            left = _work_for(layout, self._run(layout, number, tuning.SIEVE_WIDTH, work, floors))
            self._debts[sieved] = 0
            for band, passed in left:
                self._debts[band] = self._residues(passed) - (1 - tuning.SIEVE_COST) * residues
            exact = [*exact, *left]

        found = self._run(layout, number, 1, exact, floors)
        limit = self._limit(number)
        overflowed = found["score"] > limit
        if not overflowed.any():
            return [found]
        redone = self._run(self._wide, INTS, 1, _work_for(self._wide, found[overflowed]), floors)
        return [found[~overflowed], redone[redone["score"] > limit]]

    def _run(
        self, layout: Layout, number: Number, width: int, work: Work, floors: Floors
    ) -> Candidates:
        """One launch, on subjects of one segment."""
        if not work:
            return np.empty(0, CANDIDATE)
        card, scoring, offsets = self._card, self._problem.scoring, self._problem.subjects.offsets
        scale = self._problem.scale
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
            "limit": self._limit(number),
        }
        found = self._launch(scan_kernel(number, layout.rows, width), blocks, arguments, segment)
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

    @cached_property
    def _wide(self) -> Layout:
        return Layout(self._problem, INTS.tapes, self._card.row_choices)

    def _limit(self, number: Number) -> int:
        """The highest score that is sure. Above it, a sum may have wrapped or been rounded."""
        step = max(int(self._problem.scoring.matrix.scores.max()), 1)
        return number.highest - step * self._problem.scale

    def _segment_of(self, subject: int) -> range:
        """The subjects that go to the card together: those that start in the same stretch."""
        offsets, size = self._problem.subjects.offsets, self._card.segment_bytes
        start = offsets[subject] // size * size
        return range(*np.searchsorted(offsets[:-1], [start, start + size]))

    def _on_card(self, segment: range) -> int:
        subjects = self._problem.subjects
        start, stop = subjects.offsets[[segment.start, segment.stop]].tolist()
        return self._card.segment(subjects.codes, start, stop)

    def _residues(self, subjects: NDArray[np.int64]) -> int:
        return int(self._problem.subjects.lengths(subjects).sum())


def _work_for(layout: Layout, pairs: Candidates) -> Work:
    """Each band, with the subjects that any of its queries is paired with."""
    bands = layout.band_of[pairs["query"]]
    return [
        (np.array([band]), np.unique(pairs["subject"][bands == band])) for band in np.unique(bands)
    ]
