"""Made-up sequences and scorings for the tests."""

import re
from dataclasses import replace

import numpy as np
import parasail
from Bio.Data.CodonTable import unambiguous_dna_by_id

from lsdbs.analyses.reads.letters import matching
from lsdbs.analyses.reads.options import Options
from lsdbs.analyses.reads.rounds import HitFinder
from lsdbs.database import _records
from lsdbs.database.sequences import Sequences
from lsdbs.formats.alphabet import CODES, END, encode
from lsdbs.kernels import pairwise
from lsdbs.kernels.pair_hmm import HmmProblem, posterior_decoder, unpack
from lsdbs.kernels.pairwise import Floors, Problem, Tracer, reference
from lsdbs.kernels.reads import PAIR, ReadProblem
from lsdbs.scoring.background import AMINO_ACIDS as BACKGROUND_LETTERS
from lsdbs.scoring.background import FREQUENCIES, STANDARD_CODES
from lsdbs.scoring.matrix import Matrix
from lsdbs.scoring.pair_model import PairModel
from lsdbs.scoring.scheme import Scoring

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"


def protein(rng, length, letters=AMINO_ACIDS):
    return "".join(rng.choices(letters, k=length))


def dna(rng, length):
    return protein(rng, length, "ACGT")


def other_strand(sequence):
    return sequence[::-1].translate(str.maketrans("ACGTRYKMBVDH", "TGCAYRMKVBHD"))


def evolved(rng, sequence, rate=0.2, letters=AMINO_ACIDS):
    """A relative's letters, each with the place that it comes from, or None if it is inserted."""
    out, i = [], 0
    while i < len(sequence):
        roll = rng.random() / rate
        if roll < 0.1:
            i += rng.randint(1, 6)
        elif roll < 0.2:
            out += [(letter, None) for letter in protein(rng, rng.randint(1, 6), letters)]
        else:
            out.append((rng.choice(letters) if roll < 1 else sequence[i], i))
            i += 1
    return out


def mutated(rng, sequence, rate=0.2, letters=AMINO_ACIDS):
    """A relative of the sequence, with substitutions, insertions and deletions."""
    return "".join(letter for letter, _ in evolved(rng, sequence, rate, letters)) or sequence


def substituted(rng, sequence, count, letters=AMINO_ACIDS):
    """A relative of the same length, which differs at up to `count` places."""
    changed = list(sequence)
    for _ in range(count):
        changed[rng.randrange(len(changed))] = rng.choice(letters)
    return "".join(changed)


def redundant(rng, roots, most=6, letters=AMINO_ACIDS):
    """Each root with some copies and near-copies, all shuffled, as UniProt has them."""
    members = []
    for root in roots:
        own = [root]
        for _ in range(rng.randint(0, most)):
            changes = rng.choice([0, 1, 2, len(root) // 25])
            own.append(substituted(rng, rng.choice(own), changes, letters))
        members += own
    return rng.sample(members, len(members))


def random_scoring(rng):
    """An asymmetric matrix of any scale, with gap costs from none to prohibitive."""
    scale = rng.choice([1, 4, 4, 12, 40, 127])
    scores = np.zeros((CODES, CODES), np.int8)
    for a in range(END):
        for b in range(END):
            scores[a, b] = rng.randint(0, scale) if a == b else rng.randint(-scale, scale // 3)
    gap_open = rng.choice([0, 1, scale, 3 * scale, 3 * scale, 10_000])
    gap_extend = rng.choice([0, 1, 1, 2, scale, 10_000])
    return Scoring(Matrix("random", scores), gap_open, gap_extend)


def problem_of(scoring, queries, subjects):
    queries, subjects = (Sequences.pack([encode(s) for s in side]) for side in (queries, subjects))
    return Problem(scoring, queries, subjects)


def scan(device, problem, floor=1, sieve=True):
    """A table [query][subject] of the scores that reach `floor`, with 0 for the others."""
    queries, subjects = len(problem.queries), len(problem.subjects)
    found = pairwise.scanner(device, problem, sieve).scan(
        Floors.level(floor, queries, range(subjects))
    )
    table = np.zeros((queries, subjects), int)
    np.add.at(table, (found["query"], found["subject"]), found["score"])  # a repeat would show
    return table


def random_positions(rng, problem):
    """Each row of the queries gets scores of its own, some way off its letter's."""
    rows = problem.scoring.matrix.scores[problem.queries.codes].astype(int)
    noise = np.random.default_rng(rng.getrandbits(32)).integers(-2, 3, rows.shape)
    rows[:, :END] += noise[:, :END] * (problem.queries.codes != END)[:, None]
    return replace(problem, positions=rows.clip(-127, 127).astype(np.int8))


def rows_of(problem, query):
    start, stop = problem.queries.offsets[query : query + 2]
    return problem.scores_at(np.arange(start, stop - 1)).tolist()


def pair_scores(device, problem):
    """A table [query][subject]."""
    queries, subjects = np.indices((len(problem.queries), len(problem.subjects)))
    return (
        pairwise.pair_scorer(device, problem)
        .scores(queries.ravel(), subjects.ravel())
        .reshape(queries.shape)
    )


def traced(cpu, problem, score, query=0, subject=0):
    pair = np.array(
        [(query, subject, score)], [(name, int) for name in ("query", "subject", "score")]
    )
    (alignment,), query_row, subject_row = Tracer(cpu, problem).trace(pair)
    return alignment, query_row.decode(), subject_row.decode()


def hmm_problem(model, sequences):
    return HmmProblem.make(model, Sequences.pack(list(map(encode, sequences))))


def profile_problem(rng, sequences):
    """Each residue is blurred into a profile column of its own."""
    packed = Sequences.pack(list(map(encode, sequences)))
    random = np.random.default_rng(rng.getrandbits(32))
    noise = random.dirichlet(20 * FREQUENCIES, len(packed.codes))
    frequencies = 0.4 * (packed.codes[:, None] == STANDARD_CODES) + 0.6 * noise
    return HmmProblem.of_profiles(PairModel.of_proteins(), packed, frequencies), frequencies


def listed_matches(found, pair):
    """The row, column and probability of each match of a pair, with those of its anchors."""
    listed = []
    for window in range(*found.firsts[pair : pair + 2]):
        row, column, anchored = found.corners[window].tolist()
        rows, columns, probabilities = unpack(
            found.matches[found.starts[window] :][: found.counts[window]]
        )
        listed += [(row - k, column - k, 1.0) for k in range(1, anchored + 1)]
        places = (rows + row).tolist(), (columns + column).tolist()
        listed += zip(*places, probabilities.tolist(), strict=True)
    return sorted(listed)


def all_posteriors(device, problem):
    """The sorted matches of each sequence with each later one."""
    rows, columns = np.triu_indices(len(problem.sequences), 1)
    found = posterior_decoder(device, problem).posteriors(rows, columns)
    pairs = zip(rows.tolist(), columns.tolist(), strict=True)
    return {pair: listed_matches(found, k) for k, pair in enumerate(pairs)}


def reference_scores(problem):
    def score(q, s):
        pair = problem.queries[q], problem.subjects[s]
        return reference.score(problem.scoring, *pair, rows_of(problem, q), problem.is_global)

    return np.vectorize(score)(*np.indices((len(problem.queries), len(problem.subjects))))


def parasail_scores(queries, subjects, gap_open=11, gap_extend=1, function=parasail.sw_scan_32):
    """With BLOSUM62. Parasail counts a gap's first letter in its opening cost."""
    costs = gap_open + gap_extend, gap_extend, parasail.blosum62
    return np.array([[function(q, s, *costs).score for s in subjects] for q in queries])


def rescored(scoring, query_row, subject_row):
    """The score of an alignment, from its two rows."""
    gaps = re.findall("-+", query_row) + re.findall("-+", subject_row)
    pairs = [encode(a + b) for a, b in zip(query_row, subject_row, strict=True) if "-" not in a + b]
    gained = sum(int(scoring.matrix.scores[a, b]) for a, b in pairs)
    return gained - sum(scoring.gap_open + len(gap) * scoring.gap_extend for gap in gaps)


def background(rng, length):
    return "".join(rng.choices(BACKGROUND_LETTERS, FREQUENCIES, k=length))


def motif_family(rng, sizes):
    """A query, and for each rate of change so many relatives. All keep a sparse motif."""
    query = background(rng, 120)

    def relative(rate):
        changed = [rng.random() < (rate if k % 4 else 0.05) for k in range(len(query))]
        return "".join(background(rng, 1) if c else a for a, c in zip(query, changed, strict=True))

    return query, [relative(rate) for rate, size in sizes.items() for _ in range(size)]


def read_problem(scoring, reads, references):
    """With all of its pairs."""
    sides = [Sequences.pack([encode(s) for s in side]) for side in (reads, references)]
    pairs = np.zeros(len(reads) * len(references), PAIR)
    pairs["reference"], pairs["read"] = np.divmod(np.arange(len(pairs)), len(reads))
    return ReadProblem.make(scoring, matching("protein"), *sides), pairs


def read_hits(device, scoring, reads, references, count=1):
    problem, pairs = read_problem(scoring, reads, references)
    options = Options(scoring, alphabet="protein", hits=count)
    return HitFinder(device, problem, len(reads), options, np.ones(len(references))).hits(pairs)


def aligned_pairs(query_start, subject_start, query_row, subject_row):
    """The positions, from 1, of each pair of residues in an alignment."""
    i, j, pairs = query_start - 1, subject_start - 1, set()
    for a, b in zip(query_row, subject_row, strict=True):
        i, j = i + (a != "-"), j + (b != "-")
        pairs |= {(i, j)} if "-" not in a + b else set()
    return pairs


def reverse_translated(rng, residues, table=1):
    codons = unambiguous_dna_by_id[table].forward_table
    choices = {acid: [c for c in codons if codons[c] == acid] for acid in AMINO_ACIDS}
    return "".join(rng.choice(choices[acid]) for acid in residues)


def grouped(sequences):
    """The sequences as makedb would store them, and the kinship of each."""
    packed = Sequences.pack(list(map(encode, sequences)))
    longest_first = np.argsort(-packed.lengths(), kind="stable")
    order, kinship = _records.find_groups(packed.codes, packed.offsets, longest_first)
    return [sequences[k] for k in order], kinship
