"""The known-answer trials of the pairwise kernels, and the workloads that time them."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from lsdbs.database.sequences import Sequences
from lsdbs.kernels.devices import Device
from lsdbs.kernels.pairwise import packed_scores, pair_scorer, scanner
from lsdbs.kernels.pairwise.problem import Floors, Problem
from lsdbs.kernels.synthetic import random_letters, random_proteins, relative, repeated
from lsdbs.kernels.trials import BUNDLE, PLAIN, Answers, Trial, Workload
from lsdbs.scoring.scheme import load_scoring

SUBJECTS = 13  # of a copy; an odd number, so that each copy meets other lanes


@cache
def _protein_problems() -> list[Problem]:
    """Returns queries that take a GPU several passes, and one that takes only part of a warp.

    Passes end at multiples of 128 rows, and the subjects align across those.
    """
    long, short = random_letters(1, 1060), random_letters(2, 90)
    pieces = [long[row - 15 : row + 15 + row // 128] for row in range(256, 1025, 128)]
    pieces += [short[10:60], short[50:]]
    subjects = [relative(piece, seed) for seed, piece in enumerate(pieces)]
    subjects += [random_letters(seed, 5 * seed) for seed in range(3, 3 + SUBJECTS - len(pieces))]
    batches = [long, short, long[400:530]], [short]
    return [Problem(load_scoring(), Sequences.pack(q), Sequences.pack(subjects)) for q in batches]


def _score_table(device: Device, problem: Problem, copies: int) -> NDArray[np.int64]:
    """Returns the scores as [copy, subject, query]."""
    problem = replace(problem, subjects=repeated(problem.subjects, copies))
    queries, subjects = np.indices((len(problem.queries), len(problem.subjects)))
    scores = pair_scorer(device, problem).scores(queries.ravel(), subjects.ravel())
    return scores.reshape(queries.shape).T.reshape(copies, SUBJECTS, -1)


def _scan(device: Device, copies: int, sieve: bool) -> Answers:
    """Scans with most floors at the pair's own score, so that a bound too low by 1 loses it."""
    answers = []
    for problem in _protein_problems():
        floors = _score_table(PLAIN, problem, 1)[0].T + (np.arange(SUBJECTS) % 5 == 4)
        classes = np.tile(np.arange(SUBJECTS, dtype=np.uint8), copies)
        problem = replace(problem, subjects=repeated(problem.subjects, copies))
        found = scanner(device, problem, sieve).scan(Floors(0, classes, floors.astype("i4", "C")))
        answers.append(table := np.zeros((len(classes), len(problem.queries)), np.int64))
        np.add.at(table, (found["subject"], found["query"]), found["score"])
    return answers


def _global_scores(device: Device, copies: int) -> Answers:
    return [_score_table(device, replace(p, is_global=True), copies) for p in _protein_problems()]


def _packed_scores(device: Device, copies: int) -> Answers:
    answers = []
    for problem in _protein_problems():
        problem = replace(problem, subjects=repeated(problem.subjects, copies), scale=64)
        stops = np.full(len(problem.queries), len(problem.subjects))
        answers.append(packed_scores(device, problem, 0 * stops, stops).reshape(len(stops), -1).T)
    return answers


def _search(bundles: int) -> tuple[Problem, int]:
    subjects = repeated(random_proteins(BUNDLE, 350), bundles)
    problem = Problem(load_scoring(), random_proteins(8, 512), subjects)
    return problem, problem.queries.residues * subjects.residues


def _scan_workload(device: Device, bundles: int, sieve: bool) -> Workload:
    problem, cells = _search(bundles)
    floors = Floors.level(100, len(problem.queries), range(len(problem.subjects)))
    return Workload(partial(scanner(device, problem, sieve).scan, floors), cells)


def _global_scores_workload(device: Device, bundles: int) -> Workload:
    problem, cells = _search(bundles)
    pairs = np.indices((len(problem.queries), len(problem.subjects))).reshape(2, -1)
    scorer = pair_scorer(device, replace(problem, is_global=True))
    return Workload(partial(scorer.scores, *pairs), cells)


def _distances_workload(device: Device, bundles: int) -> Workload:
    problem, cells = _search(bundles)
    stops = np.full(len(problem.queries), len(problem.subjects))
    packed = replace(problem, scale=1024)
    return Workload(partial(packed_scores, device, packed, 0 * stops, stops), cells)


SIEVE = Trial("search", partial(_scan, sieve=True), partial(_scan_workload, sieve=True))
EXACT = Trial(
    "search without the sieve", partial(_scan, sieve=False), partial(_scan_workload, sieve=False)
)
GLOBAL = Trial("global scores", _global_scores, _global_scores_workload)
DISTANCES = Trial("distances", _packed_scores, _distances_workload)
TRIALS = SIEVE, EXACT, GLOBAL, DISTANCES
