"""What driver.cpp is given, and the lines that the installed kernels make it expect."""

import random
from dataclasses import astuple, replace
from itertools import product
from types import SimpleNamespace

import numpy as np
import plain_text
from profile_hmms import filter_models, hard_subjects, sequence_model, subjects_of
from sequences import (
    AMINO_ACIDS,
    background,
    dna,
    grouped,
    hmm_problem,
    listed_matches,
    mutated,
    pair_scores,
    problem_of,
    profile_problem,
    protein,
    random_positions,
    random_scoring,
    read_problem,
    redundant,
    scan,
    traced,
)
from studies import all_pairs, genotypes_of, simulate

from lsdbs.analyses.reads.options import choose_scoring
from lsdbs.database import _records
from lsdbs.database.sequences import Sequences
from lsdbs.formats.alphabet import CODES, encode
from lsdbs.kernels import _native, pairwise
from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.hmm_filters import Filters
from lsdbs.kernels.hmm_filters.layout import Layout, Striped
from lsdbs.kernels.joins import (
    Evidence,
    GapCosts,
    NeighbourJoining,
    Profile,
    align_profiles,
    best_gapped_path,
)
from lsdbs.kernels.pair_hmm import posterior_decoder
from lsdbs.kernels.pair_hmm.anchors import plan_windows
from lsdbs.kernels.pairwise import CANDIDATE, Correction, Significance, Tracer
from lsdbs.kernels.reads import BAN, TagReader, read_aligner
from lsdbs.kernels.snps import PValues, geometry
from lsdbs.kernels.text import Runs
from lsdbs.kernels.thinning import Thinning
from lsdbs.scoring.background import FREQUENCY_BY_CODE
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
    scoring = SimpleNamespace(
        matrix=problem.scoring.matrix, ungapped_lambda=BLOSUM62.ungapped_lambda
    )
    correction = Correction.of(replace(problem, scoring=scoring))
    for q, s in np.argwhere(scores):
        pair = np.array([(s, q, scores[q, s])], CANDIDATE)
        lengths = problem.queries.lengths(pair["query"]), problem.subjects.lengths(pair["subject"])
        hsps, alignments, *rows = Tracer(cpu, problem).trace_hsps(pair, 2, None, 0, correction)
        ends = np.cumsum(alignments["length"])
        for k in 0, *range(len(hsps)):  # the first is traced in both ways
            (evalue,) = significance.evalues(hsps["score"][k : k + 1], *lengths)
            found, (_, score, corrected) = alignments[k], hsps[k]
            own = b" ".join(row[ends[k] - found["length"] : ends[k]] for row in rows).decode()
            start = f"{s} {q} {score} {evalue:.17g} {corrected:.2f}"
            yield f"{start} {found['qstart']} {found['sstart']} {own}"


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
    scores = pairwise.packed_scores(Cpu.choose(), problem, 0 * stops, stops)
    return ("packed", *numbers(problem)), [f"{k} {score}" for k, score in enumerate(scores)]


def posteriors(rng, room, kind):
    letters = "ACGT" if kind == "anchored" else AMINO_ACIDS
    root, most = protein(rng, rng.randint(150, 200), letters), 0.1 if kind == "anchored" else 1
    members = [
        mutated(rng, root, rng.uniform(0.01, most), letters)[rng.randint(0, 50) :]
        for _ in range(20)
    ] + ["A"]
    problem = {
        "letters": hmm_problem(PairModel.of_proteins(), members),
        "profiles": profile_problem(rng, members)[0],
        "anchored": hmm_problem(replace(PairModel.of_nucleotides(), whole_cells=0), members),
    }[kind]
    others = np.arange(1, len(members))
    plan = plan_windows(problem.sequences, 0 * others, others, problem.whole_cells)
    found = posterior_decoder(Cpu.choose(), problem).posteriors(0 * others, others)
    lines = [
        f"{k} {row} {column} {round(255 * probability)}"
        for k in others
        for row, column, probability in listed_matches(found, k - 1)
    ]
    evidence = Evidence(problem.sequences.lengths())
    evidence.add(found)
    second, third = (evidence.sum(evidence.alone(0), evidence.alone(k)) for k in (1, 2))
    costs = [
        GapCosts(*(np.full(len(members[k]) + more, 0.25, "f4") for more in (1, 1, 0)))
        for k in (1, 2)
    ]
    lines.append(partner_line(best_gapped_path(second.transposed_times(third), *costs, 3)))
    support = np.zeros(max(map(len, members)), np.float32)
    evidence.add_support(evidence.alone(1), evidence.alone(0), support)
    lines.append(f"{sum(support.tolist()):.6f}")
    return ("posteriors", room, *arrays(*problem[:-1], *plan)), lines


def anchors(*pair):
    sequences = Sequences.pack(list(map(encode, pair)))
    corners = plan_windows(sequences, np.array([0]), np.array([1]), 0).corners[1:]
    lines = [f"{i - between - 1} {j - between - 1} {between + 2}" for i, j, between in corners]
    return ("anchors", *arrays(sequences.codes, sequences.offsets)), lines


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


def read_pairs(rng, scoring, room):
    """Every pair has a ban, or none has."""
    root = dna(rng, 300)
    reads = [mutated(rng, root, 0.2, "ACGT")[rng.randint(0, 280) :] + root[:9] for _ in range(70)]
    problem, pairs = read_problem(scoring, reads, [root, root[:30]])
    bans, pairs["bans"] = np.array([(200, 3, 50)], BAN), rng.randint(0, 1)
    sides = (array for side in problem[1:] for array in (side.codes, side.offsets))
    given = problem.scheme.view("u1"), *sides, pairs.view("u1"), bans.view("u1")
    words = "read_pairs", room, *arrays(*given)
    aligner = read_aligner(Cpu.choose(), problem)
    aligner.find(pairs, bans)
    hits, starts, runs = aligner.trace(pairs, bans)
    cigars = Runs(runs, starts, starts + hits["runs"]).cigars().tolist()
    rows = zip(pairs["score"], hits["mismatches"] + hits["gaps"], cigars, strict=True)
    return words, numbered(f"{score / 10:.1f} {errors} {cigar}" for score, errors, cigar in rows)


def numbered(texts):
    return [f"{k} {text}".replace("\n", "/") for k, text in enumerate(texts)]


def printed_numbers(pairs):
    values, decimals = map(np.array, zip(*pairs, strict=True))
    lines = numbered(plain_text.number(*pair) for pair in pairs)
    return ("numbers", *arrays(values.view("u1"), decimals)), lines


def alignment_blocks(cases):
    rows, starts = zip(*cases, strict=True)
    letters = (list("".join(side).encode()) for side in zip(*rows, strict=True))
    row_ends = np.cumsum([len(query) for query, _ in rows])
    lasts = [max(map(plain_text.last_position, *case)) for case in cases]
    given = *letters, plain_text.MARKS, row_ends, lasts, *zip(*starts, strict=True)
    lines = numbered(plain_text.blocks(*case) for case in cases)
    return ("blocks", *arrays(*map(np.array, given))), lines


def tags(rng):
    primer, tag = dna(rng, 18), dna(rng, 10)
    reads = ["", *(mutated(rng, tag + primer, 0.1, "ACGT")[k:] for k in range(12))]
    tags = [tag, *(dna(rng, rng.randint(5, 12)) for _ in range(200))]
    sides = [Sequences.pack(list(map(encode, side))) for side in (reads, [primer], tags)]
    reader = TagReader(np.eye(CODES, dtype=bool), sides[1], np.array([3]), sides[2], 2)
    sites = np.array([(k, 0, end) for k in range(len(reads)) for end in range(40)])
    found = reader.read(Cpu("plain"), sides[0], sites)
    lines = [f"{errors} {end}" for errors, end in zip(found.errors, found.ends, strict=True)]
    for site, tag, errors in zip(*found.matches, strict=True):
        lines[site] += f" {tag} {errors}"
    return ("tags", *arrays(*(a for side in sides for a in (side.codes, side.offsets)))), lines


def snp_pairs(random, samples, covariates, floor):
    calls, cases = simulate(random, 19, samples, missing=0.05), samples // 3
    genotypes = genotypes_of(calls, cases, random.normal(size=(covariates, samples)))
    findings, _ = all_pairs(Cpu.choose(), genotypes, floor, screens=not covariates)
    logs = PValues.of(findings["statistic"]).log10() - 1
    lines = [
        "{} {} {} {:.17g} {:.17g} {:.5f}".format(*a, b)
        for a, b in zip(findings.tolist(), logs, strict=True)
    ]
    sizes = genotypes.case_words, genotypes.planes.shape[2], samples, covariates
    given = genotypes.planes, genotypes.totals, genotypes.covariates, geometry().view("u1")
    return ("snp_pairs", *sizes, floor, int(not covariates), *arrays(*given)), lines


def hmm_filters(rng, *nodes):
    roots = [background(rng, length) for length in nodes]
    models = filter_models(map(sequence_model, roots), "--F1 0.3")
    subjects = subjects_of([text for root in roots for text in hard_subjects(rng, root, 20)])
    sequences, cpu, filters = subjects.sequences, Cpu.choose(), Filters(models)
    words = ["hmm_filters", *arrays(sequences.codes, sequences.offsets, *subjects[1:])]
    for lanes in 16, 32, 64:
        layout = Layout.of(models, lanes, range(1, 13))
        words += *layout.scores.shape[::2], *arrays(*layout, *Striped.of(models, lanes))
    pairs = filters.candidates(cpu, subjects)
    stages = filters.stages(cpu, subjects, pairs)
    return words, ["{} {} {}".format(*a, b) for a, b in zip(pairs.tolist(), stages, strict=True)]


def fasta(text):
    given, codes = np.frombuffer(text, np.uint8), np.empty(len(text) + 16, np.uint8)
    offsets, _, fault = _native.parse_fasta(given, codes)
    return ("fasta", *arrays(given)), [str(fault), *numbered(codes[: offsets[-1]])]


def clean_fasta(text):
    read = _records.read_clean_fasta(text.decode(), 0, len(text), 100)
    return ("clean_fasta", *arrays(np.frombuffer(text, np.uint8))), numbered(
        read[2] if read else []
    )


def envelopes(rng, has_positions):
    roots = [protein(rng, rng.choice([7, 40, 65, 130])) for _ in range(100)]
    subjects, kinship = grouped(redundant(rng, roots))
    problem = problem_of(
        BLOSUM62, [mutated(rng, "".join(roots[k::9]), 0.5) for k in (0, 1)], subjects
    )
    problem = random_positions(rng, problem) if has_positions else problem
    scores = scan(Cpu("plain"), problem, 70, sieve=False)
    every = np.arange(len(subjects))
    order, _ = _records.find_groups(problem.subjects.codes, problem.subjects.offsets, every)
    lines = [f"{query} {k} {scores[query, k]}" for query, k in np.argwhere(scores)]
    lines += [f"{k} is {subject}" for k, subject in enumerate(order)]
    return ("envelopes", 70, *numbers(problem), *arrays(kinship)), lines


def thinning(rng, width, *rules):
    query, *rows = (protein(rng, width, "AAAC-"[: rng.randint(3, 5)]).encode() for _ in range(40))
    kept = Thinning(*rules).choose(Cpu.choose(), query, rows)
    letters = np.frombuffer(b"".join([query, *rows]), np.uint8)
    return ("thinning", width, *rules, *arrays(letters)), list(map(str, kept))


def all_cases():
    for problem, floor in problems():
        correcting = BLOSUM62.ungapped_lambda(), *arrays(FREQUENCY_BY_CODE)
        words = (
            "search",
            floor,
            *astuple(BLOSUM62.statistics),
            RESIDUES,
            *correcting,
            *numbers(problem),
        )
        yield words, hit_lines(problem, floor)
        yield global_pairs(problem)
        if len(problem.queries) > 1 and problem.positions is None:
            yield from (packed(replace(problem, scale=scale)) for scale in (30, 500_000))
    for room, kind in product((1, 600_000, 1 << 25), ("letters", "profiles", "anchored")):
        yield posteriors(random.Random(room), room, kind)
    rng = random.Random(0)
    genome = dna(rng, 9000)
    others = genome, mutated(rng, genome, 0.1, "ACGTN"), genome[4000:] + genome[:4000], "ACGT"
    yield from (anchors(*pair) for other in others for pair in ((genome, other), (other, genome)))
    for scores, room in product(
        [(5, -3, 0, 5), (2, -3, 5, 2), (127, -90, 9, 99)], (1, 400_000, 1 << 25)
    ):
        yield read_pairs(rng, choose_scoring("dna", None, *scores), room)
    yield tags(rng)
    values, alignments = plain_text.hard_numbers(rng), plain_text.hard_alignments(rng)
    # A long text that comes first has the least room.
    yield from map(printed_numbers, (values, [(-1e308, 3)], [(5e-324, -2)]))
    yield from map(alignment_blocks, (alignments, alignments[:1], alignments[-1:]))
    generator = np.random.default_rng(0)
    yield from (profiles(generator, *widths) for widths in ((1, 1), (1, 9), (9, 1), (70, 45)))
    yield from (snp_pairs(generator, *each) for each in ((30, 0, 0), (1600, 0, 1), (50, 2, 0.5)))
    yield from (neighbours(generator, leaves) for leaves in (1, 2, 3, 60))
    yield from (hmm_filters(rng, *nodes) for nodes in ((1,), (64,), (7, 900, 130)))
    text = f"\n>a b\r\n{protein(rng, 70)}*\n>c\n>d\nmk .\n{protein(rng, 40)}".encode()
    yield from map(fasta, (text, text + b"-A", *(text[:end] for end in range(0, len(text), 7))))
    yield from (thinning(rng, *each) for each in ((1, 95, 0), (33, 70, 0), (500, 95, 2)))
    text = f">a b\n{protein(rng, 70)}\nmk*\n>c\n{protein(rng, 101)}\n".encode()
    yield from (clean_fasta(text[:end]) for end in (*range(0, len(text), 3), 79, 80, len(text)))
    yield from (envelopes(rng, has_positions) for has_positions in (False, True))
