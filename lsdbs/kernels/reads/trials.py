"""The known-answer trials of the aligner of reads, and the workloads that time it."""

from functools import partial

import numpy as np

from lsdbs.database.sequences import Sequences
from lsdbs.formats.alphabet import CODES
from lsdbs.kernels.devices import Device
from lsdbs.kernels.reads import BAN, PAIR, ReadProblem, read_aligner
from lsdbs.kernels.synthetic import random_letters, relative
from lsdbs.kernels.trials import BUNDLE, PLAIN, Answers, Trial, Workload, gathered
from lsdbs.scoring.matrix import nucleotide_matrix
from lsdbs.scoring.scheme import Scoring


def read_problem(reads: list[bytes], reference: bytes, gap_open: int) -> ReadProblem:
    scoring = Scoring(nucleotide_matrix(), gap_open, 3)
    sides = Sequences.pack(reads), Sequences.pack([reference])
    return ReadProblem.make(scoring, np.eye(CODES, dtype=bool), *sides)


def _align_reads(device: Device, copies: int, rows: int, count: int) -> Answers:
    """Aligns with linear gaps, with affine ones, and with a part of the first read's hit banned."""
    reference = random_letters(4, rows, "ACGT")
    starts = np.linspace(0, rows - 36, count, dtype=int).tolist()
    reads = [relative(reference[start : start + 36], seed) for seed, start in enumerate(starts)]
    bans, answers = np.array([(5, 5, 20)], BAN), []
    for gap_open, has_bans in (0, False), (4, False), (4, True):
        problem, pairs = read_problem(reads, reference, gap_open), np.zeros(count, PAIR)
        pairs["read"], pairs["bans"] = np.arange(count), has_bans
        aligner = read_aligner(device, problem)
        answers.append(found := np.tile(pairs, copies))
        aligner.find(found, bans)
        read_aligner(PLAIN, problem).find(pairs, bans)  # a wrong score would derail a traceback
        records, firsts, runs = aligner.trace(np.tile(pairs, copies), bans)
        answers += [records, gathered(runs, firsts, records["runs"])]
    return answers


def _reads_workload(device: Device, bundles: int, rows: int) -> Workload:
    reads = [random_letters(seed, 150, "ACGT") for seed in range(BUNDLE)]
    problem = read_problem(reads, random_letters(-1, rows, "ACGT"), 4)
    pairs = np.zeros(bundles * BUNDLE, PAIR)
    pairs["read"] = np.arange(len(pairs)) % BUNDLE
    run = partial(read_aligner(device, problem).find, pairs, np.empty(0, BAN))
    return Workload(run, bundles * problem.reads.residues * rows)


READS = Trial("reads", partial(_align_reads, rows=70, count=32), partial(_reads_workload, rows=200))
LONG_REFERENCES = Trial(
    "reads on long references",
    partial(_align_reads, rows=512, count=3),
    partial(_reads_workload, rows=10_000),
)
TRIALS = READS, LONG_REFERENCES
