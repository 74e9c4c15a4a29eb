"""Puts a device through every trial, and measures each kernel's rate on made-up sequences."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from lsdbs.database.sequences import Sequences
from lsdbs.errors import DeviceError
from lsdbs.kernels import trials
from lsdbs.kernels.devices import Device, Gpu
from lsdbs.kernels.pair_hmm import Capped
from lsdbs.kernels.problem import Floors, Problem
from lsdbs.kernels.read_pairs import BAN, PAIR
from lsdbs.kernels.snp_pairs import Request
from lsdbs.kernels.trials import random_letters
from lsdbs.scoring.pair_model import PairModel
from lsdbs.scoring.scheme import load_scoring

_COPIES = 10  # of a trial, which fill the lanes of any instruction set twice
_LEAST_SECONDS = 0.05  # of a run that is timed
_BUNDLE = 64  # sequences or pairs, of which a workload has a whole number
_MOST_BUNDLES = 1 << 12


class Verdict(NamedTuple):
    device: str
    kernel: str
    rate: float  # billions of cells a second or, for SNPs, of a pair's samples; 0 after a fault
    fault: str  # empty if the results are right


class Workload(NamedTuple):
    run: Callable[[], object]
    units: int


def examine(device: Device) -> list[Verdict]:
    verdicts = []
    for trial, workload in _WORKLOADS.items():
        try:
            if isinstance(device, Gpu):
                device.verify_variants(trial.name)
            if not trial.passes(device, _COPIES):
                raise DeviceError("it gives wrong results")
            verdicts.append(Verdict(device.name, trial.name, _rate(device, workload) / 1e9, ""))
        except DeviceError as error:
            verdicts.append(Verdict(device.name, trial.name, 0.0, str(error)))
    return verdicts


def _rate(device: Device, workload: Callable[[Device, int], Workload]) -> float:
    bundles = 1
    while True:
        run, units = workload(device, bundles)
        seconds = _time(device, run)
        if seconds < 10 * _LEAST_SECONDS:  # the first run has also allocated and copied
            seconds = _time(device, run)
        if seconds >= _LEAST_SECONDS or bundles == _MOST_BUNDLES:
            return units / seconds
        bundles *= 4


def _time(device: Device, run: Callable[[], object]) -> float:
    start = device.clock()
    run()
    return device.clock() - start


def _proteins(count: int, length: int) -> Sequences:
    return Sequences.pack([random_letters(length + seed, length) for seed in range(count)])


def _search(bundles: int) -> tuple[Problem, int]:
    subjects = trials.repeated(_proteins(_BUNDLE, 350), bundles)
    problem = Problem(load_scoring(), _proteins(8, 512), subjects)
    return problem, problem.queries.residues * subjects.residues


def _scan(device: Device, bundles: int, sieve: bool) -> Workload:
    problem, cells = _search(bundles)
    floors = Floors.level(100, len(problem.queries), range(len(problem.subjects)))
    return Workload(partial(device.scanner(problem, sieve).scan, floors), cells)


def _global_scores(device: Device, bundles: int) -> Workload:
    problem, cells = _search(bundles)
    pairs = np.indices((len(problem.queries), len(problem.subjects))).reshape(2, -1)
    scorer = device.pair_scorer(replace(problem, is_global=True))
    return Workload(partial(scorer.scores, *pairs), cells)


def _distances(device: Device, bundles: int) -> Workload:
    problem, cells = _search(bundles)
    stops = np.full(len(problem.queries), len(problem.subjects))
    packed = replace(problem, scale=1024)
    return Workload(partial(device.packed_scores, packed, 0 * stops, stops), cells)


def _reads(device: Device, bundles: int, rows: int) -> Workload:
    reads = [random_letters(seed, 150, "ACGT") for seed in range(_BUNDLE)]
    problem = trials.read_problem(reads, random_letters(-1, rows, "ACGT"), 4)
    pairs = np.zeros(bundles * _BUNDLE, PAIR)
    pairs["read"] = np.arange(len(pairs)) % _BUNDLE
    run = partial(device.read_aligner(problem).find, pairs, np.empty(0, BAN))
    return Workload(run, bundles * problem.reads.residues * rows)


def _posteriors(device: Device, bundles: int) -> Workload:
    hmm = device.pair_hmm(
        Capped.make(PairModel.of_proteins(), _proteins(_BUNDLE + 1, length := 200))
    )
    columns = np.tile(np.arange(1, _BUNDLE + 1), bundles)
    return Workload(partial(hmm.posteriors, 0 * columns, columns), len(columns) * length**2)


def _snp_pairs(device: Device, bundles: int) -> Workload:
    genotypes, snps = trials.genotypes_of(4 * _BUNDLE, 2000), np.arange(4 * _BUNDLE, dtype=np.int32)
    tiles = np.tile(np.array([0, _BUNDLE, _BUNDLE, len(snps)], np.int32), (bundles, 1))
    request = Request(genotypes, snps, tiles, 0, 30.0, True)
    return Workload(partial(device.test_snp_pairs, request), request.area * genotypes.samples)


_WORKLOADS: dict[trials.Trial, Callable[[Device, int], Workload]] = {
    trials.SIEVE: partial(_scan, sieve=True),
    trials.EXACT: partial(_scan, sieve=False),
    trials.GLOBAL: _global_scores,
    trials.DISTANCES: _distances,
    trials.READS: partial(_reads, rows=200),
    trials.LONG_REFERENCES: partial(_reads, rows=10_000),
    trials.PAIR_HMM: _posteriors,
    trials.SNP_PAIRS: _snp_pairs,
}
