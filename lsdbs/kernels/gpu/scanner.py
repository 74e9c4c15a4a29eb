"""Finds every pair that reaches its floor: by the sieve, then exactly, then in 32 bits."""

from functools import cached_property

import numpy as np

from lsdbs.kernels.gpu import tuning
from lsdbs.kernels.gpu.card import Card
from lsdbs.kernels.gpu.context import naming_failure
from lsdbs.kernels.gpu.launcher import Candidates, Launcher
from lsdbs.kernels.gpu.plan import Subjects, Work
from lsdbs.kernels.gpu.variants import INTS
from lsdbs.kernels.pairwise.problem import CANDIDATE, SKIPPED, Floors, Problem


class GpuScanner:
    def __init__(self, card: Card, problem: Problem, sieve: bool) -> None:
        self._card, self._problem = card, problem
        scoring = problem.scoring
        block_gap = scoring.gap_open + tuning.SIEVE_WIDTH * scoring.gap_extend
        self._sieve = sieve and block_gap <= tuning.HIGHEST_SIEVE_GAP
        self._narrow = Launcher(card, problem, card.narrow)
        self._debts = np.zeros(self._narrow.layout.bands)  # the sieve's lost time, in residues

    def scan(self, floors: Floors) -> Candidates:
        found = [np.empty(0, CANDIDATE)]
        wanted: Subjects = range(floors.first, floors.first + len(floors.classes))
        if floors.classes.max(initial=0) == SKIPPED:
            wanted = floors.first + np.flatnonzero(floors.classes != SKIPPED)
        with naming_failure():
            for subjects in self._narrow.by_segment(wanted):
                found += self._scan_segment(floors, subjects)
        return np.concatenate(found)

    def _scan_segment(self, floors: Floors, subjects: Subjects) -> list[Candidates]:
        narrow = self._narrow
        sieved = (self._debts <= 0) & self._sieve
        sieved[narrow.layout.band_of[floors.scores.min(1) <= 1]] = False
        exact = [Work(np.flatnonzero(~sieved), subjects)] if not sieved.all() else []
        residues = self._residues(subjects)
        self._debts[~sieved] -= tuning.RETRY_SHARE * residues
        if sieved.any():
            work = [Work(np.flatnonzero(sieved), subjects)]
            left = narrow.work_for(narrow.run(work, floors, tuning.SIEVE_WIDTH))
            self._debts[sieved] = 0
            for band, passed in left:
                self._debts[band] = self._residues(passed) - (1 - tuning.SIEVE_COST) * residues
            exact += left

        found = narrow.run(exact, floors)
        overflowed = found["score"] > narrow.limit
        if not overflowed.any():
            return [found]
        redone = self._wide.run(self._wide.work_for(found[overflowed]), floors)
        return [found[~overflowed], redone[redone["score"] > narrow.limit]]

    @cached_property
    def _wide(self) -> Launcher:
        return Launcher(self._card, self._problem, INTS)

    def _residues(self, subjects: Subjects) -> int:
        if isinstance(subjects, range):
            return self._problem.subjects.part(subjects.start, subjects.stop).residues
        return int(self._problem.subjects.lengths(subjects).sum())
