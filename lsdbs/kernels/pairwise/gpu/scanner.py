"""The GPU's cascade, which finds every pair that reaches its floor.

Each stage takes away work that cannot reach the floors. The exact kernel scans what is left, and
the Ladder redoes what overflows there.
"""

import numpy as np

from lsdbs.kernels.devices import Gpu
from lsdbs.kernels.pairwise.gpu import tuning
from lsdbs.kernels.pairwise.gpu.ladder import Ladder
from lsdbs.kernels.pairwise.gpu.launcher import Candidates, Launcher
from lsdbs.kernels.pairwise.gpu.plan import Subjects, Work
from lsdbs.kernels.pairwise.problem import CANDIDATE, SKIPPED, Floors, Problem


class GpuScanner:
    def __init__(self, gpu: Gpu, problem: Problem, sieve: bool) -> None:
        self._ladder, scoring = Ladder(gpu, problem), problem.scoring
        self._launcher = self._ladder.launcher(self._ladder.narrowest)
        block_gap = scoring.gap_open + tuning.SIEVE_WIDTH * scoring.gap_extend
        can_sieve = sieve and block_gap <= tuning.HIGHEST_SIEVE_GAP
        self._stages = [Sieve(self._launcher, problem)] if can_sieve else []

    def scan(self, floors: Floors) -> Candidates:
        found = [np.empty(0, CANDIDATE)]
        wanted: Subjects = range(floors.first, floors.first + len(floors.classes))
        if floors.classes.max(initial=0) == SKIPPED:
            wanted = floors.first + np.flatnonzero(floors.classes != SKIPPED)
        for subjects in self._launcher.by_segment(wanted):
            work = [Work(np.arange(self._launcher.layout.bands), subjects)]
            for stage in self._stages:
                work = stage.survivors(work, floors)
            pairs = self._launcher.run(work, floors)
            pairs["score"] = self._ladder.repaired(pairs, self._ladder.narrowest)
            classes = floors.classes[pairs["subject"] - floors.first]
            found.append(pairs[pairs["score"] >= floors.scores[pairs["query"], classes]])
        return np.concatenate(found)


class Sieve:
    """The stage that bounds scores from above. It steps aside for bands on which it loses time."""

    def __init__(self, launcher: Launcher, problem: Problem) -> None:
        self._launcher, self._problem = launcher, problem
        self._debts = np.zeros(launcher.layout.bands)  # the time that it has lost, in residues

    def survivors(self, work: list[Work], floors: Floors) -> list[Work]:
        launcher, pays = self._launcher, self._debts <= 0
        pays[launcher.layout.band_of[floors.scores.min(1) <= 1]] = False
        self._debts[pays] = 0
        sieved: list[Work] = []
        skipped: list[Work] = []
        for bands, subjects in work:
            gains = np.where(pays[bands], 1 - tuning.SIEVE_COST, tuning.RETRY_SHARE)
            self._debts[bands] -= gains * self._residues(subjects)
            for part, chosen in (sieved, bands[pays[bands]]), (skipped, bands[~pays[bands]]):
                if len(chosen):
                    part.append(Work(chosen, subjects))
        passed = launcher.work_for(launcher.run(sieved, floors, tuning.SIEVE_WIDTH))
        for band, subjects in passed:
            self._debts[band] += self._residues(subjects)
        return skipped + passed

    def _residues(self, subjects: Subjects) -> int:
        if isinstance(subjects, range):
            return self._problem.subjects.part(subjects.start, subjects.stop).residues
        return int(self._problem.subjects.lengths(subjects).sum())
