"""Exact scores on a GPU: in its fastest numbers, then in 32 bits, and at last on the CPU."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels.devices import Cpu, Gpu
from lsdbs.kernels.gpu.numbers import INTS, Number, fastest_number
from lsdbs.kernels.pairwise.cpu import CpuPairScorer
from lsdbs.kernels.pairwise.gpu.kernels import limit_of
from lsdbs.kernels.pairwise.gpu.launcher import Candidates, Launcher
from lsdbs.kernels.pairwise.gpu.plan import Indices
from lsdbs.kernels.pairwise.problem import CANDIDATE, Floors, Problem


class Ladder:
    """Keeps a launcher for each type of number, and redoes in a wider one what overflows."""

    def __init__(self, gpu: Gpu, problem: Problem) -> None:
        self._card, self._problem = gpu.card(), problem
        self._launchers: dict[Number, Launcher] = {}
        self.cpu = replace(Cpu.choose(), halted=gpu.halted)
        on_trial = self._card.limits.variant
        self.narrowest: Number = (
            on_trial[0] if on_trial else fastest_number(self._card.architecture)
        )

    def launcher(self, number: Number) -> Launcher:
        if number not in self._launchers:
            self._launchers[number] = Launcher(self._card, self._problem, number)
        return self._launchers[number]

    def scores(self, queries: Indices, subjects: Indices, above: int = 0) -> NDArray[np.int64]:
        """Returns the listed pairs' scores, from numbers whose range goes `above` this."""
        problem, scores = self._problem, np.empty(len(queries), np.int64)
        corner = 2 * problem.scoring.gap_open * problem.is_global  # see recurrence.hpp
        left = np.arange(len(queries))
        for number in dict.fromkeys([self.narrowest, INTS]):
            if (
                len(left)
                and number.highest > above
                and (limit := limit_of(number, problem)) > corner
            ):
                scores[left] = self._sweep(self.launcher(number), queries[left], subjects[left])
                left = left[scores[left] > limit]
        if problem.is_global:
            letters = problem.queries.lengths(queries) + problem.subjects.lengths(subjects)
            scores -= corner + letters * problem.scoring.gap_extend
        if len(left):
            scores[left] = CpuPairScorer(self.cpu, problem).scores(queries[left], subjects[left])
        return scores

    def repaired(self, found: Candidates, number: Number) -> NDArray[np.int64]:
        """Returns the local scores that a scan in `number` found, with its overflows redone."""
        scores = found["score"].astype(np.int64)
        if (over := scores > limit_of(number, self._problem)).any():
            queries, subjects = found["query"][over], found["subject"][over]
            scores[over] = self.scores(queries.astype(np.int64), subjects, number.highest)
        return scores

    def _sweep(self, launcher: Launcher, queries: Indices, subjects: Indices) -> NDArray[np.int32]:
        """Picks the listed pairs out of a scan, in which a band's queries share their subjects."""
        count = len(self._problem.queries)
        pairs = np.empty(len(queries), CANDIDATE)
        pairs["query"], pairs["subject"] = queries, subjects
        floors = Floors.level(0, count, range(subjects.min(), subjects.max() + 1))
        found = np.concatenate(
            [
                launcher.run(launcher.work_for(pairs[np.isin(subjects, together)]), floors)
                for together in launcher.by_segment(np.unique(subjects))
            ]
        )

        def keys(pairs: Candidates) -> Indices:
            return np.asarray(pairs["subject"] * count + pairs["query"])

        order = np.argsort(keys(found))
        return found["score"][order[np.searchsorted(keys(found), keys(pairs), sorter=order)]]
