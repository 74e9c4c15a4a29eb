"""The scores of listed pairs: in 16 bits, then in 32, and what is still left on the CPU."""

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels import pairwise
from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.gpu.card import Card
from lsdbs.kernels.gpu.context import naming_failure
from lsdbs.kernels.gpu.launcher import Candidates, Launcher
from lsdbs.kernels.gpu.plan import Indices
from lsdbs.kernels.gpu.variants import INTS, Number
from lsdbs.kernels.pairwise.problem import CANDIDATE, Floors, Problem


class GpuPairScorer:
    def __init__(self, card: Card, problem: Problem) -> None:
        self._card, self._problem = card, problem
        self._launchers: dict[Number, Launcher] = {}
        self._corner = 2 * problem.scoring.gap_open * problem.is_global  # see recurrence.hpp
        self._limits = {number: number.limit(problem) for number in (card.narrow, INTS)}

    def scores(self, queries: Indices, subjects: Indices) -> NDArray[np.int64]:
        problem, scores = self._problem, np.empty(len(queries), np.int64)
        left = np.arange(len(queries))
        for number, limit in self._limits.items():
            if len(left) and limit > self._corner:
                with naming_failure():
                    scores[left] = self._sweep(number, queries[left], subjects[left])
                left = left[scores[left] > limit]
        if problem.is_global:
            letters = problem.queries.lengths(queries) + problem.subjects.lengths(subjects)
            scores -= self._corner + letters * problem.scoring.gap_extend
        if len(left):
            scores[left] = pairwise.pair_scorer(Cpu.choose(), problem).scores(
                queries[left], subjects[left]
            )
        return scores

    def _sweep(self, number: Number, queries: Indices, subjects: Indices) -> NDArray[np.int32]:
        """A band's queries all meet the subjects of each, so more come back than are asked for."""
        if number not in self._launchers:
            self._launchers[number] = Launcher(self._card, self._problem, number)
        launcher, count = self._launchers[number], len(self._problem.queries)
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
