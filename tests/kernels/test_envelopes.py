"""Relatives share a lane of the sieve, and none of them is lost."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sequences import (
    AMINO_ACIDS,
    grouped,
    mutated,
    problem_of,
    protein,
    random_positions,
    random_scoring,
    redundant,
    scan,
    substituted,
)

from lsdbs.kernels import pairwise
from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.pairwise import SKIPPED, Floors
from lsdbs.kernels.simd import instruction_sets
from lsdbs.scoring.scheme import load_scoring


@given(st.randoms(use_true_random=True), st.sampled_from(instruction_sets()), st.booleans())
def test_no_envelope_is_below_its_best_member(rng, instruction_set, has_positions):
    """Each group's floor is the best score in it, and some of its members are not wanted."""
    cpu, letters = Cpu(instruction_set), rng.choice([AMINO_ACIDS, AMINO_ACIDS + "BXU", "ACGT"])
    query = protein(rng, rng.randint(20, 120), letters)
    roots = [mutated(rng, query, rng.uniform(0.4, 1), letters) for _ in range(130)]
    subjects, kinship = grouped(redundant(rng, roots, 4, letters))
    problem = problem_of(rng.choice([load_scoring(), random_scoring(rng)]), [query], subjects)
    problem = random_positions(rng, problem) if has_positions else problem
    (scores,) = scan(cpu, problem, sieve=False)

    groups = np.cumsum(kinship == 0) % SKIPPED
    is_wanted = np.array([rng.random() < 0.8 for _ in subjects])
    least = np.full(SKIPPED, 2, np.int32)
    np.maximum.at(least, groups[is_wanted], scores[is_wanted])
    classes = np.where(is_wanted, groups, SKIPPED).astype(np.uint8)
    found = pairwise.scanner(cpu, problem, True).scan(Floors(0, classes, least[None], kinship))
    wanted = np.flatnonzero(is_wanted & (scores >= least[groups]))
    assert sorted(found.tolist()) == [(subject, 0, scores[subject]) for subject in wanted]


def shares_of_cells(problem, kinship, floor):
    """Scanned exactly, sieved, and scored again."""
    scanner = pairwise.scanner(Cpu.choose(), problem, True)
    scanner.scan(Floors(0, np.zeros_like(kinship), np.array([[floor]], np.int32), kinship))
    exact, *sieved, again = np.array(scanner.cells()) / problem.queries.residues
    return np.array([exact, sum(sieved), again]) / problem.subjects.residues


@pytest.mark.parametrize("has_positions", [False, True])
def test_a_group_is_sieved_once_and_without_a_floor_its_members_are_scored(rng, has_positions):
    roots = [protein(rng, 200) for _ in range(640)]
    subjects, kinship = grouped([substituted(rng, root, 2) for root in roots for _ in range(4)])
    problem = problem_of(load_scoring(), [protein(rng, 200)], subjects)
    problem = random_positions(rng, problem) if has_positions else problem
    exact, sieved, again = shares_of_cells(problem, kinship, floor=100)
    assert exact == 0 and 0.25 <= sieved < 0.3 and again < 0.1
    assert shares_of_cells(problem, kinship, floor=1).tolist() == [1, 0, 0]
