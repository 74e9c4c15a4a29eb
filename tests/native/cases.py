"""What driver.cpp is given, and the lines that the installed kernels make it expect."""

import random
from dataclasses import astuple, replace

import numpy as np
from sequences import (
    capped,
    mutated,
    pair_scores,
    problem_of,
    protein,
    random_positions,
    random_scoring,
    scan,
    traced,
)

from lsdbs.formats.alphabet import CODES
from lsdbs.kernels.composition import logarithms
from lsdbs.kernels.joins import Evidence, NeighbourJoining, Profile, align_profiles, best_path
from lsdbs.kernels.problem import CANDIDATE
from lsdbs.kernels.significance import Significance
from lsdbs.kernels.simd import Cpu, Tracer
from lsdbs.scoring.pair_model import PairModel
from lsdbs.scoring.scheme import load_scoring

BLOSUM62 = load_scoring()
RESIDUES = 10**6


def problems():
    rng = random.Random(0)
    for scoring in [BLOSUM62] * 3 + [random_scoring(rng) for _ in range(12)]:
        queries = [protein(rng, rng.randint(1, 300)) for _ in range(2)]
        subjects = [protein(rng, rng.randint(1, 100)) for _ in range(rng.choice([1, 70]))]
        subjects += [mutated(rng, rng.choice(queries), rng.uniform(0.05, 0.9)) for _ in range(20)]
        problem = problem_of(scoring, queries, subjects)
        problem = random_positions(rng, problem) if rng.random() < 0.4 else problem
        yield problem, max(int(np.quantile(scan(Cpu("plain"), problem), rng.random())), 1)
    long = protein(rng, 4200)
    yield problem_of(BLOSUM62, [long], [long[k : k + 40] for k in range(0, 4200, 32)]), 60
    yield problem_of(BLOSUM62, ["W" * 2979], ["W" * 2979]), 1


def arrays(*given):
    return [number for array in given for number in (array.size, *array.ravel().tolist())]


def numbers(problem):
    scoring, sides = problem.scoring, (problem.queries, problem.subjects)
    given = arrays(scoring.matrix.scores, *(a for s in sides for a in (s.codes, s.offsets)))
    return (
        scoring.gap_open * problem.scale,
        scoring.gap_extend * problem.scale,
        problem.scale,
        int(problem.is_global),
        *given,
        *arrays(np.empty(0) if problem.positions is None else problem.positions),
    )


def hit_lines(problem, floor):
    cpu, significance = Cpu.choose(), Significance(BLOSUM62.statistics, RESIDUES)
    scores = scan(cpu, problem, floor)
    for q, s in np.argwhere(scores):
        pair = np.array([(s, q, scores[q, s])], CANDIDATE)
        (found,), *rows = Tracer(cpu, problem).trace(pair)
        lengths = problem.queries.lengths(pair["query"]), problem.subjects.lengths(pair["subject"])
        (evalue,) = significance.evalues(pair["score"], *lengths)
        (bias,) = logarithms(1 + Tracer(cpu, problem).lambdas(pair, 50, np.zeros(CODES)))
        start = f"{s} {q} {scores[q, s]} {evalue:.17g} {bias:.17g}"
        yield f"{start} {found['qstart']} {found['sstart']} {b' '.join(rows).decode()}"


def global_pairs(problem):
    cpu, problem = Cpu.choose(), replace(problem, is_global=True)
    lines = [
        f"{k} {score} {' '.join(traced(cpu, problem, score, subject=k)[1:])}"
        for k, score in enumerate(pair_scores(cpu, problem)[0])
    ]
    return ("pairs", *numbers(problem)), lines


def partner_line(partners):
    return "".join(f"{partner} " for partner in partners)


def packed(problem):
    stops = np.full(len(problem.queries), len(problem.subjects))
    scores = Cpu.choose().packed_scores(problem, 0 * stops, stops)
    return ("packed", *numbers(problem)), [f"{k} {score}" for k, score in enumerate(scores)]


def posteriors(rng, room):
    root = protein(rng, rng.randint(100, 200))
    members = [mutated(rng, root, rng.random())[rng.randint(0, 50) :] for _ in range(20)] + ["A"]
    sequences, others = capped(PairModel.of_proteins(), members), np.arange(1, len(members))
    found = Cpu.choose().pair_hmm(sequences).posteriors(0 * others, others)
    lines = [" ".join(map(str, line)) for line in np.c_[others.repeat(found.counts), found.matches]]
    evidence = Evidence(sequences.lengths() - 2)
    evidence.add(found)
    second, third = (evidence.sum(evidence.alone(0), evidence.alone(k)) for k in (1, 2))
    lines.append(partner_line(best_path(second.transposed_times(third))))
    return ("posteriors", room, *arrays(*sequences)), lines


def profiles(random, *widths):
    def profile(width):
        return Profile(
            *(random.random(size, np.float32) for size in ((width, 5), *[width + 1] * 2))
        )

    a, b = map(profile, widths)
    return ("profiles", *arrays(*a, *b)), [partner_line(align_profiles(a, b))]


def neighbours(random, leaves):
    distances = random.random(leaves * (leaves - 1) // 2).round(1)
    words, joining = ("neighbours", leaves, *arrays(distances)), NeighbourJoining(distances, leaves)
    return words, ["{} {} {:.17g} {:.17g}".format(*joining.next()) for _ in range(leaves - 1)]


def all_cases():
    for problem, floor in problems():
        words = "search", floor, *astuple(BLOSUM62.statistics), RESIDUES, *numbers(problem)
        yield words, hit_lines(problem, floor)
        yield global_pairs(problem)
        if len(problem.queries) > 1 and problem.positions is None:
            yield from (packed(replace(problem, scale=scale)) for scale in (30, 500_000))
    yield from (posteriors(random.Random(room), room) for room in (1, 600_000, 1 << 25))
    generator = np.random.default_rng(0)
    yield from (profiles(generator, *widths) for widths in ((1, 1), (1, 9), (9, 1), (70, 45)))
    yield from (neighbours(generator, leaves) for leaves in (1, 2, 3, 60))
