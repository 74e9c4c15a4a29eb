"""Tracebacks give the reference's alignment, ties and all."""

import re

from hypothesis import given
from hypothesis import strategies as st
from sequences import (
    mutated,
    parasail_scores,
    problem_of,
    protein,
    random_scoring,
    rescored,
    traced,
)

from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.pairwise import reference
from lsdbs.kernels.simd import instruction_sets
from lsdbs.scoring.scheme import load_scoring


@given(st.randoms(use_true_random=True))
def test_any_scoring_breaks_ties_as_the_reference_does(rng):
    scoring, letters = random_scoring(rng), rng.choice(["ACDEFGHIKL", "ACGT", "AW"])
    query = protein(rng, rng.randint(1, 150), letters)
    problem = problem_of(scoring, [query], [mutated(rng, query, 0.4, letters)])
    wanted = reference.align(scoring, problem.queries[0], problem.subjects[0])
    for name in instruction_sets() if wanted.score else []:
        found, *rows = traced(Cpu(name), problem, wanted.score)
        assert (wanted.score, found["qstart"], found["sstart"], *rows) == wanted
        assert rescored(scoring, *rows) == wanted.score


def test_long_alignments_are_recovered_from_checkpoints(cpu, rng):
    scoring, query = load_scoring(), protein(rng, 9000)
    relative = mutated(rng, query[:4000] + query[4300:7000] + "G" * 400 + query[7000:], 0.05)
    subject = protein(rng, 500) + relative + protein(rng, 500)
    score = parasail_scores([query], [subject]).item()
    found, query_row, subject_row = traced(cpu, problem_of(scoring, [query], [subject]), score)

    assert rescored(scoring, query_row, subject_row) == score > 2**15
    assert query_row.replace("-", "") == query[found["qstart"] - 1 : found["qend"]]
    assert subject_row.replace("-", "") == subject[found["sstart"] - 1 : found["send"]]
    assert found["length"] == len(query_row)
    assert found["nident"] == sum(a == b for a, b in zip(query_row, subject_row, strict=True))
    assert found["gaps"] == (query_row + subject_row).count("-")
    assert found["gapopen"] == len(re.findall("-+", query_row + " " + subject_row))
