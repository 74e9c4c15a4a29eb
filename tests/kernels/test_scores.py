"""Every device gives the textbook's scores, and parasail's."""

import random
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sequences import (
    mutated,
    parasail_scores,
    problem_of,
    protein,
    random_scoring,
    reference_scores,
    scan,
)

from lsdbs.formats.alphabet import LETTERS
from lsdbs.kernels import pairwise
from lsdbs.kernels.pairwise import Floors
from lsdbs.scoring.matrix import Matrix
from lsdbs.scoring.scheme import Scoring, load_scoring

BLOSUM62 = load_scoring()


@cache
def random_case(seed):
    rng = random.Random(seed)
    letters = rng.choice([LETTERS[:-1], "ACGT", "AW"])
    queries = [protein(rng, rng.randint(1, 50), letters) for _ in range(rng.randint(1, 3))]
    subjects = [protein(rng, rng.randint(1, 40), letters) for _ in range(rng.choice([1, 5, 60]))]
    subjects += [mutated(rng, rng.choice(queries), 0.3, letters) for _ in range(8)]
    problem = problem_of(random_scoring(rng), queries, subjects)
    return problem, reference_scores(problem)


def test_any_scoring_and_any_floor(device):
    for seed in range(60):
        problem, scores = random_case(seed)
        for floor in {1, *np.quantile(scores, [0.5, 0.9, 1]).astype(int).clip(1).tolist()}:
            wanted = np.where(scores >= floor, scores, 0)
            assert_array_equal(scan(device, problem, floor), wanted, f"seed {seed}, floor {floor}")


@pytest.mark.parametrize("costs", [(11, 1), (8, 2), (0, 4)])
def test_proteins_and_their_relatives_score_as_in_parasail(device, rng, costs):
    queries = [protein(rng, length) for length in (1, 7, 150, 420)]
    subjects = [protein(rng, rng.randint(1, 200)) for _ in range(70)]
    subjects += [mutated(rng, queries[k], rate) for k in (2, 3) for rate in (0.02, 0.3, 0.6, 0.8)]
    problem = problem_of(load_scoring("BLOSUM62", *costs), queries, subjects)
    assert_array_equal(scan(device, problem), parasail_scores(queries, subjects, *costs))


@pytest.mark.parametrize(
    "length", [10, 11, 12, 23, 24, 185, 186, 187, 2977, 2978, 2979, 5957, 5958]
)
def test_scores_on_both_sides_of_each_lane_limit(device, length):
    """W scores 11, so these runs pass 127, 255, 2,048, 32,767 and 65,535."""
    problem = problem_of(BLOSUM62, ["W" * length], ["W" * length, "W" * 12, "A"])
    assert scan(device, problem, floor=2).tolist() == [[11 * length, 11 * min(length, 12), 0]]


def test_a_full_batch_overflows_into_each_wider_lane(device, rng):
    scores = BLOSUM62.matrix.scores.copy()
    scores[LETTERS.index("W"), LETTERS.index("W")] = 80
    scoring = Scoring(Matrix("rich", scores), 11, 1)
    lengths = [rng.choice([1, 2, 25, 26, 409, 410, 420]) for _ in range(130)]
    problem = problem_of(scoring, ["W" * 420], ["W" * length for length in lengths])
    assert scan(device, problem).tolist() == [[80 * length for length in lengths]]


@pytest.mark.parametrize("boundary", [256, 512, 768, 1024, 2048, 4096])
@pytest.mark.parametrize("floor", [1, 60])
def test_alignments_and_gaps_cross_pass_boundaries(device, rng, boundary, floor):
    query = protein(rng, boundary + 40)
    subjects = []
    for cut in range(boundary - 6, boundary + 5):
        for half in (8, 30):
            before, after = query[cut - half : cut], query[cut : cut + half]
            subjects += [before + after, before + after[3:], before + "GPG" + after]
    scores = parasail_scores([query], subjects)
    found = scan(device, problem_of(BLOSUM62, [query], subjects), floor)
    assert_array_equal(found, np.where(scores >= floor, scores, 0))


def test_no_score_leaks_between_neighbours(device, rng):
    whole = protein(rng, 256)
    pieces = [whole[start : start + 32] for start in range(0, 256, 32)]
    problem = problem_of(BLOSUM62, [*pieces, whole], [*pieces * 9, whole])
    assert_array_equal(
        scan(device, problem), parasail_scores([*pieces, whole], [*pieces * 9, whole])
    )


def test_each_query_and_class_of_subjects_has_its_own_floor(device, rng):
    queries = [protein(rng, 80) for _ in range(3)]
    subjects = [protein(rng, 60) for _ in range(150)]
    classes = np.array(rng.choices(range(3), k=100), np.uint8)
    least = np.array([[18, 22, 26], [30, 1, 20], [24, 24, 99]], np.int32)
    scanner = pairwise.scanner(device, problem_of(BLOSUM62, queries, subjects), True)
    scores = parasail_scores(queries, subjects)
    wanted = [
        (30 + k, query, scores[query, 30 + k])
        for k, kind in enumerate(classes)
        for query in range(3)
        if scores[query, 30 + k] >= least[query, kind]
    ]
    assert sorted(scanner.scan(Floors(30, classes, least)).tolist()) == wanted


@pytest.mark.parametrize("floor", [33_000, 33_001])
def test_a_score_that_overflows_must_still_reach_its_floor(device, floor):
    problem = problem_of(BLOSUM62, ["W" * 3000], ["W" * 3000, "W" * 2990])  # W:W scores 11
    assert scan(device, problem, floor).tolist() == [[33_000 if floor == 33_000 else 0, 0]]
