"""Global scores and position-specific ones are the textbook's, and parasail's, on every device."""

import random
from dataclasses import replace
from functools import cache

import numpy as np
import parasail
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sequences import (
    mutated,
    pair_scores,
    parasail_scores,
    problem_of,
    protein,
    random_positions,
    random_scoring,
    reference_scores,
    rescored,
    rows_of,
    scan,
    traced,
)
from tools import PROTEINS, QUERIES, read_fasta, thorough

from lsdbs.kernels import pairwise
from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.pairwise import SKIPPED, Floors, reference
from lsdbs.kernels.simd import instruction_sets
from lsdbs.scoring.scheme import load_scoring

BLOSUM62 = load_scoring()


def global_problem(scoring, queries, subjects):
    return replace(problem_of(scoring, queries, subjects), is_global=True)


@cache
def random_case(seed, is_global, with_positions):
    rng = random.Random(seed)
    letters = rng.choice(["ACDEFGHIKLMNPQRSTVWYBZXU", "ACGT", "AW"])
    queries = [protein(rng, rng.randint(1, 50), letters) for _ in range(rng.randint(1, 3))]
    subjects = [protein(rng, rng.randint(1, 40), letters) for _ in range(rng.choice([1, 5, 60]))]
    subjects += [mutated(rng, rng.choice(queries), 0.3, letters) for _ in range(8)]
    problem = replace(problem_of(random_scoring(rng), queries, subjects), is_global=is_global)
    problem = random_positions(rng, problem) if with_positions else problem
    return problem, reference_scores(problem)


@pytest.mark.parametrize("is_global", [False, True])
def test_listed_pairs_with_any_scoring(device, is_global):
    for seed in range(30):
        problem, scores = random_case(seed, is_global, with_positions=seed % 3 == 0)
        assert_array_equal(pair_scores(device, problem), scores, f"seed {seed}")


def test_listed_pairs_come_in_any_order_and_may_repeat(device, rng):
    problem, scores = random_case(1, True, False)
    queries, subjects = (np.array(rng.choices(range(size), k=99)) for size in scores.shape)
    found = pairwise.pair_scorer(device, problem).scores(queries, subjects)
    assert_array_equal(found, scores[queries, subjects])


def test_positions_pass_the_sieve_at_any_floor(device):
    for seed in range(30):
        problem, scores = random_case(seed, False, with_positions=True)
        for floor in {1, *np.quantile(scores, [0.5, 0.9, 1]).astype(int).clip(1).tolist()}:
            wanted = np.where(scores >= floor, scores, 0)
            assert_array_equal(scan(device, problem, floor), wanted, f"seed {seed}, floor {floor}")


def test_the_matrix_own_rows_give_the_plain_scores(device, rng):
    queries = [protein(rng, length) for length in (30, 4200, 90)]
    subjects = [mutated(rng, queries[1][k : k + 40]) for k in range(0, 4200, 32)] + queries[::2]
    plain = problem_of(BLOSUM62, queries, subjects)
    problem = replace(plain, positions=BLOSUM62.matrix.scores[plain.queries.codes])
    scores = parasail_scores(queries, subjects)
    assert_array_equal(scan(device, problem, 50), np.where(scores >= 50, scores, 0))


def test_skipped_subjects_are_not_scored(device, rng):
    query = protein(rng, 40)
    classes = np.array(rng.choices([0, SKIPPED], k=150), np.uint8)
    scanner = pairwise.scanner(device, problem_of(BLOSUM62, [query], [query] * 150), True)
    found = scanner.scan(Floors(0, classes, np.ones((1, 1), np.int32)))
    assert sorted(found["subject"]) == np.flatnonzero(classes == 0).tolist()


@pytest.mark.parametrize("costs", [(11, 1), (8, 2)])
def test_real_proteins_score_as_in_parasail(device, costs):
    queries, subjects = (list(read_fasta(path).values()) for path in (QUERIES, PROTEINS))
    subjects = [each for each in subjects[:80] if not set(each) & set("BZXU")] + queries
    problem = global_problem(load_scoring("BLOSUM62", *costs), queries, subjects)
    wanted = parasail_scores(queries, subjects, *costs, parasail.nw_scan_32)
    assert_array_equal(pair_scores(device, problem), wanted)


@pytest.mark.parametrize("length", [154, 155, 156, 157, 2517, 2518, 2519, 2520])
def test_global_scores_on_both_sides_of_each_lane_limit(device, length):
    """In a kernel W scores 13, on top of 22, so these runs pass 2,048 and 32,767."""
    subjects = ["W" * length, "W" * (length - 1), "D" * length, "A"]
    wanted = parasail_scores(subjects[:1], subjects, function=parasail.nw_scan_32)
    assert_array_equal(
        pair_scores(device, global_problem(BLOSUM62, subjects[:1], subjects)), wanted
    )


def test_a_batch_crosses_passes_and_overflows(cpu, rng):
    query = protein(rng, 4200, "WCH")
    subjects = [mutated(rng, query[: rng.choice([99, 4200])], 0.1) for _ in range(40)]
    wanted = parasail_scores([query], subjects, function=parasail.nw_scan_32)
    assert_array_equal(pair_scores(cpu, global_problem(BLOSUM62, [query], subjects)), wanted)
    assert wanted.max() > 2**15


def test_scores_below_32_bits(device):
    problem = global_problem(load_scoring("BLOSUM62", 10_000, 10_000), ["WW"], ["W" * 250_002])
    assert pair_scores(device, problem).tolist() == [[22 - 10_000 - 250_000 * 10_000]]


@thorough
def test_sums_above_32_bits():
    """A kernel adds 20,011 for each pair here."""
    run = "W" * 107_400
    problem = global_problem(load_scoring("BLOSUM62", 0, 10_000), [run], [run])
    assert pair_scores(Cpu.choose(), problem).tolist() == [[11 * len(run)]]


@given(st.randoms(use_true_random=True), st.booleans(), st.booleans())
def test_alignments_break_ties_as_the_reference_does(rng, is_global, with_positions):
    scoring, letters = random_scoring(rng), rng.choice(["ACDEFGHIKL", "ACGT", "AW"])
    query = protein(rng, rng.randint(1, 120), letters)
    subject = rng.choice([mutated(rng, query, 0.4, letters), protein(rng, rng.randint(1, 99))])
    problem = replace(problem_of(scoring, [query], [subject]), is_global=is_global)
    problem = random_positions(rng, problem) if with_positions else problem
    pair = problem.queries[0], problem.subjects[0]
    wanted = reference.align(scoring, *pair, rows_of(problem, 0), is_global)
    for name in instruction_sets() if wanted.query_row else []:
        found, *rows = traced(Cpu(name), problem, wanted.score)
        assert (wanted.score, found["qstart"], found["sstart"], *rows) == wanted


def test_a_long_global_alignment_uses_up_both_sequences(cpu, rng):
    query = protein(rng, 5000)
    subject = protein(rng, 300) + mutated(rng, query[:2000] + "G" * 400 + query[2300:4500], 0.1)
    score = parasail_scores([query], [subject], function=parasail.nw_scan_32).item()
    found, *rows = traced(cpu, global_problem(BLOSUM62, [query], [subject]), score)
    assert [row.replace("-", "") for row in rows] == [query, subject]
    assert rescored(BLOSUM62, *rows) == score
    assert found.tolist()[:4] == (1, len(query), 1, len(subject))
