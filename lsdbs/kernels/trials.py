"""Small fixed problems on which a device must agree with the plain C++ kernels, bit for bit.

A problem is run in many copies, so that it reaches all the lanes or multiprocessors of a device.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsdbs.database.sequences import Sequences
from lsdbs.formats.alphabet import CODES, encode
from lsdbs.kernels.devices import Device
from lsdbs.kernels.pair_hmm import Capped
from lsdbs.kernels.problem import Floors, Problem
from lsdbs.kernels.read_pairs import BAN, PAIR, ReadProblem
from lsdbs.kernels.simd import Cpu
from lsdbs.kernels.snp_pairs import WORD_BITS, Genotypes, Request, pack
from lsdbs.scoring.background import AMINO_ACIDS
from lsdbs.scoring.matrix import nucleotide_matrix
from lsdbs.scoring.pair_model import PairModel
from lsdbs.scoring.scheme import Scoring, load_scoring

SUBJECTS = 13  # of a copy; an odd number, so that each copy meets other lanes

Answers = list[NDArray[Any]]  # each with a row for each copy

_PLAIN = Cpu("plain")


@dataclass(frozen=True)
class Trial:
    name: str
    solve: Callable[[Device, int], Answers]  # for so many copies

    def passes(self, device: Device, copies: int) -> bool:
        known = self._known
        try:
            found = self.solve(device, copies)
        except (IndexError, ValueError, MemoryError):  # from following a wrong place or count
            return False
        return all(
            theirs.tobytes() == ours.tobytes() * copies
            for theirs, ours in zip(found, known, strict=True)
        )

    @cached_property
    def _known(self) -> Answers:
        return self.solve(_PLAIN, 1)


def random_letters(seed: int, length: int, letters: str = AMINO_ACIDS) -> bytes:
    return encode("".join(random.Random(seed).choices(letters, k=length)))


def _relative(codes: bytes, seed: int) -> bytes:
    """Returns the sequence with a few letters changed, some left out and some repeated."""
    rng, third = random.Random(seed), len(codes) // 3
    changed = bytes(rng.choice(codes) if rng.random() < 0.1 else code for code in codes)
    return changed[:third] + changed[third + seed % 4 : 2 * third] + changed[2 * third - seed % 3 :]


def repeated(sequences: Sequences, copies: int) -> Sequences:
    ends = np.cumsum(np.tile(np.diff(sequences.offsets), copies))
    return Sequences(np.tile(sequences.codes, copies), np.append(0, ends))


@cache
def _protein_problems() -> list[Problem]:
    """Returns queries that take a GPU several passes, and one that takes only part of a warp.

    Passes end at multiples of 128 rows, and the subjects align across those.
    """
    long, short = random_letters(1, 1060), random_letters(2, 90)
    pieces = [long[row - 15 : row + 15 + row // 128] for row in range(256, 1025, 128)]
    pieces += [short[10:60], short[50:]]
    subjects = [_relative(piece, seed) for seed, piece in enumerate(pieces)]
    subjects += [random_letters(seed, 5 * seed) for seed in range(3, 3 + SUBJECTS - len(pieces))]
    batches = [long, short, long[400:530]], [short]
    return [Problem(load_scoring(), Sequences.pack(q), Sequences.pack(subjects)) for q in batches]


def _score_table(device: Device, problem: Problem, copies: int) -> NDArray[np.int64]:
    """Returns the scores as [copy, subject, query]."""
    problem = replace(problem, subjects=repeated(problem.subjects, copies))
    queries, subjects = np.indices((len(problem.queries), len(problem.subjects)))
    scores = device.pair_scorer(problem).scores(queries.ravel(), subjects.ravel())
    return scores.reshape(queries.shape).T.reshape(copies, SUBJECTS, -1)


def _scan(device: Device, copies: int, sieve: bool) -> Answers:
    """A pair's floor is its own score, so a bound that is too low by 1 loses it, or else 1 more."""
    answers = []
    for problem in _protein_problems():
        floors = _score_table(_PLAIN, problem, 1)[0].T + (np.arange(SUBJECTS) % 5 == 4)
        classes = np.tile(np.arange(SUBJECTS, dtype=np.uint8), copies)
        problem = replace(problem, subjects=repeated(problem.subjects, copies))
        found = device.scanner(problem, sieve).scan(Floors(0, classes, floors.astype("i4", "C")))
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
        answers.append(device.packed_scores(problem, 0 * stops, stops).reshape(len(stops), -1).T)
    return answers


def read_problem(reads: list[bytes], reference: bytes, gap_open: int) -> ReadProblem:
    scoring = Scoring(nucleotide_matrix(), gap_open, 3)
    sides = Sequences.pack(reads), Sequences.pack([reference])
    return ReadProblem.make(scoring, np.eye(CODES, dtype=bool), *sides)


def _align_reads(device: Device, copies: int, rows: int, count: int) -> Answers:
    """Aligns with linear gaps, with affine ones, and with a part of the first read's hit banned."""
    reference = random_letters(4, rows, "ACGT")
    starts = np.linspace(0, rows - 36, count, dtype=int).tolist()
    reads = [_relative(reference[start : start + 36], seed) for seed, start in enumerate(starts)]
    bans, answers = np.array([(5, 5, 20)], BAN), []
    for gap_open, has_bans in (0, False), (4, False), (4, True):
        problem, pairs = read_problem(reads, reference, gap_open), np.zeros(count, PAIR)
        pairs["read"], pairs["bans"] = np.arange(count), has_bans
        aligner = device.read_aligner(problem)
        answers.append(found := np.tile(pairs, copies))
        aligner.find(found, bans)
        _PLAIN.read_aligner(problem).find(pairs, bans)  # a wrong score would derail a traceback
        records, firsts, runs = aligner.trace(np.tile(pairs, copies), bans)
        answers += [records, _gathered(runs, firsts, records["runs"])]
    return answers


def _gathered(values: NDArray[Any], starts: NDArray[Any], counts: NDArray[Any]) -> NDArray[Any]:
    """Returns a row for each stretch of the values, which is filled up with zeros."""
    steps = np.arange(min(counts.max(), len(values)))
    inside = steps < counts[:, None]
    return np.asarray(values[(starts[:, None] + steps) * inside] * inside)


def _posteriors(device: Device, copies: int) -> Answers:
    root = random_letters(5, 50)
    family = Sequences.pack([_relative(root[seed:], seed) for seed in range(8)])
    rows, columns = (np.tile(side, copies) for side in np.triu_indices(len(family), 1))
    found = device.pair_hmm(Capped.make(PairModel.of_proteins(), family)).posteriors(rows, columns)
    matches = found.matches.astype(np.int64) @ (1 << np.array([32, 16, 0]))
    return [found.counts, np.sort(_gathered(matches, found.starts, found.counts))]


def genotypes_of(snps: int, samples: int) -> Genotypes:
    """Returns a made-up study, in which a few calls are missing."""
    drawn = np.frombuffer(random.Random(6).randbytes(snps * samples), np.uint8)
    calls = np.digitize(drawn, [130, 225, 252]).astype(np.uint8).reshape(snps, samples)
    planes = pack(calls, cases := samples // 2 - 1)
    no_covariates = np.empty((WORD_BITS * planes.shape[2], 0))
    return Genotypes(planes, np.arange(snps), cases, samples, no_covariates)


def _snp_pairs(device: Device, copies: int) -> Answers:
    genotypes, snps, answers = genotypes_of(12, 100), np.arange(12, dtype=np.int32), []
    tiles = np.tile(np.array([0, 12, 0, 12], np.int32), (copies, 1))
    for floor in 0.0, 1.0:
        findings, tally = device.test_snp_pairs(
            Request(genotypes, snps, tiles, 2, floor, floor > 0)
        )
        order = np.lexsort([findings["second"], findings["first"]])
        answers += [findings[order].reshape(-1, copies).T, np.tile(tally / copies, copies)]
    return answers


SIEVE = Trial("search", partial(_scan, sieve=True))
EXACT = Trial("search without the sieve", partial(_scan, sieve=False))
GLOBAL = Trial("global scores", _global_scores)
DISTANCES = Trial("distances", _packed_scores)
READS = Trial("reads", partial(_align_reads, rows=70, count=32))
LONG_REFERENCES = Trial("reads on long references", partial(_align_reads, rows=512, count=3))
PAIR_HMM = Trial("pair HMM", _posteriors)
SNP_PAIRS = Trial("SNP pairs", _snp_pairs)
ALL = SIEVE, EXACT, GLOBAL, DISTANCES, READS, LONG_REFERENCES, PAIR_HMM, SNP_PAIRS
