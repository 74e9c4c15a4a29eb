"""Every device counts the identities that a plain recurrence on pairs of numbers does."""

import random
from functools import cache

import numpy as np
import parasail
import pytest
from sequences import mutated, problem_of, protein, random_scoring

from lsdbs.formats.alphabet import LETTERS
from lsdbs.kernels.pairwise import count_identities, reference
from lsdbs.scoring.matrix import Matrix
from lsdbs.scoring.scheme import Scoring, load_scoring

BLOSUM62 = load_scoring()


def all_against_all(device, problem):
    stops = np.full(len(problem.queries), len(problem.subjects))
    return count_identities(device, problem, 0 * stops, stops).tolist()


@cache
def random_case(seed):
    rng = random.Random(seed)
    letters = rng.choice([LETTERS[:-1], "ACGT", "AW"])
    queries = [protein(rng, rng.randint(1, 50), letters) for _ in range(rng.randint(1, 4))]
    subjects = [protein(rng, rng.randint(1, 40), letters) for _ in range(rng.choice([1, 5, 50]))]
    subjects += [mutated(rng, rng.choice(queries), 0.3, letters) for _ in range(8)]
    if seed % 3:
        subjects.sort(key=len, reverse=True)
    problem = problem_of(random_scoring(rng), queries, subjects)
    ranges = [sorted(rng.choices(range(len(subjects) + 1), k=2)) for _ in queries[1:]]
    ranges.append([0, len(subjects)])
    wanted = [
        reference.identities(problem.scoring, problem.queries[query], problem.subjects[subject])
        for query, ends in enumerate(ranges)
        for subject in range(*ends)
    ]
    return problem, np.array(ranges).T.copy(), wanted


def test_any_scoring_and_any_ranges(device):
    for seed in range(40):
        problem, ranges, wanted = random_case(seed)
        assert count_identities(device, problem, *ranges).tolist() == wanted, f"seed {seed}"


def test_of_equally_good_alignments_the_one_with_fewest_identities_counts(device):

    assert all_against_all(device, problem_of(BLOSUM62, ["AAA"], ["AAA"])) == [3]
    one, other = "AAAPPPPPPWQ", "WKGGGGGGAAA"  # W with W and Q with K score 12 as well
    assert all_against_all(device, problem_of(BLOSUM62, [one], [other])) == [1]
    assert all_against_all(device, problem_of(BLOSUM62, [other], [one])) == [1]


def test_parasail_finds_no_fewer_and_mostly_as_many(device, rng):
    queries = [protein(rng, length) for length in (420, 150, 20)]
    subjects = [mutated(rng, query, rng.uniform(0, 0.7)) for query in queries * 12]
    theirs = np.array(
        [
            parasail.sw_stats(q, s, 12, 1, parasail.blosum62).matches
            for q in queries
            for s in subjects
        ]
    )
    ours = all_against_all(device, problem_of(BLOSUM62, queries, subjects))
    assert (ours <= theirs).all() and (ours == theirs).mean() > 0.7


@pytest.mark.parametrize("length", [52, 53, 54, 55, 127, 128])
def test_packed_scores_around_the_limit_of_16_bits(device, length):
    subjects = ["W" * length] * 3 + ["WA" * (length // 2)] + ["W" * 9] * 30
    wanted = [length] * 3 + [length // 2] + [9] * 30
    assert all_against_all(device, problem_of(BLOSUM62, ["W" * length], subjects)) == wanted


@pytest.mark.parametrize("length", [4110, 4111, 4112, 4113])
def test_packed_scores_around_the_limit_of_32_bits(device, length):
    scoring = Scoring(Matrix("rich", BLOSUM62.matrix.scores.copy()), 11, 1)
    scoring.matrix.scores[LETTERS.index("W"), LETTERS.index("W")] = 127
    problem = problem_of(scoring, ["W" * length], ["W" * length, "W" * 7])
    assert all_against_all(device, problem) == [length, 7]
