"""The Python face of the CPU kernels. They release the GIL; each thread needs its own objects."""

import os
import time
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from lsdbs.errors import LsdbsError
from lsdbs.kernels import _native
from lsdbs.kernels.pair_hmm import Capped, Posteriors
from lsdbs.kernels.problem import CANDIDATE, Floors, Problem
from lsdbs.kernels.read_pairs import TRACE, ReadProblem, Records, Traces
from lsdbs.kernels.snp_pairs import FINDING, TALLY, Outcome, Request, geometry

# Coordinates are 1-based and inclusive.
ALIGNMENT = np.dtype(
    [
        (name, "<i4")
        for name in (
            *("qstart", "qend", "sstart", "send"),
            *("length", "nident", "positive", "gaps", "gapopen"),
        )
    ]
)


def instruction_sets() -> list[str]:
    """Those that this processor can run, fastest first."""
    return _native.instruction_sets()


@dataclass(frozen=True)
class Cpu:
    """One thread's worth of a processor."""

    instruction_set: str
    scratch_bytes: int = 32 << 20  # a kernel keeps within these, unless one pair needs more
    halted: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(1, bool), compare=False)

    @classmethod
    def choose(cls) -> "Cpu":
        """The fastest instruction set, unless LSDBS_SIMD names another."""
        usable = instruction_sets()
        wanted = os.environ.get("LSDBS_SIMD", "").lower() or usable[0]
        if wanted not in usable:
            raise LsdbsError(f"LSDBS_SIMD is {wanted}, but this processor has {', '.join(usable)}")
        return cls(wanted)

    @property
    def name(self) -> str:
        return self.instruction_set

    def scanner(self, problem: Problem, sieve: bool) -> "CpuScanner":
        return CpuScanner(self, problem, sieve)

    def pair_scorer(self, problem: Problem) -> "CpuPairScorer":
        return CpuPairScorer(self, problem)

    def packed_scores(
        self, problem: Problem, starts: NDArray[np.int64], stops: NDArray[np.int64]
    ) -> NDArray[np.int64]:
        """Of each query against the subjects from its start up to its stop, end to end."""
        scores = np.empty((stops - starts).sum(), np.int64)
        _inputs(self, problem).packed_scores(starts, stops, scores)
        return scores

    def pair_hmm(self, sequences: Capped) -> "CpuPairHmm":
        return CpuPairHmm(self, sequences)

    def read_aligner(self, problem: ReadProblem) -> "CpuReadAligner":
        return CpuReadAligner(self, problem)

    def test_snp_pairs(self, request: Request) -> Outcome:
        genotypes = request.genotypes
        findings, tally = np.empty(request.area, FINDING), np.zeros(len(TALLY) + 1, np.int64)
        _native.test_snp_tiles(
            self.instruction_set,
            genotypes.planes,
            genotypes.totals,
            genotypes.places,
            genotypes.case_words,
            genotypes.samples,
            genotypes.covariates,
            geometry().view(np.uint8),
            request.snps,
            request.tiles,
            request.least_distance,
            request.floor,
            bool(request.screens),
            findings.view(np.uint8),
            tally.view(np.uint8),
            self.halted,
        )
        return Outcome(findings[: tally[-1]].copy(), tally[:-1])

    def clock(self) -> float:
        return time.perf_counter()

    def halt(self) -> None:
        """Called by any thread. The kernels raise a RuntimeError at their next pass."""
        self.halted[0] = True

    def close(self) -> None:
        pass


class CpuScanner:
    def __init__(self, cpu: Cpu, problem: Problem, sieve: bool) -> None:
        self._scanner = _native.Scanner(_inputs(cpu, problem), sieve)

    def scan(self, floors: Floors) -> NDArray[np.void]:
        found = self._scanner.scan(floors.first, floors.classes, floors.scores)
        return np.frombuffer(found, CANDIDATE)

    def cells(self) -> list[int]:
        """How many were scanned exactly, then by each sieve, and how many were scored again."""
        return self._scanner.cells()


class CpuPairScorer:
    def __init__(self, cpu: Cpu, problem: Problem) -> None:
        self._kernel = _native.PairScores(_inputs(cpu, problem))

    def scores(self, queries: NDArray[np.int64], subjects: NDArray[np.int64]) -> NDArray[np.int64]:
        scores = np.empty(len(queries), np.int64)
        self._kernel.compute(queries.astype(np.int64), subjects.astype(np.int64), scores)
        return scores


class CpuPairHmm:
    def __init__(self, cpu: Cpu, sequences: Capped) -> None:
        self._kernel = _native.Posteriors(
            cpu.instruction_set, *sequences, cpu.scratch_bytes, cpu.halted
        )

    def posteriors(self, rows: NDArray[np.int64], columns: NDArray[np.int64]) -> Posteriors:
        counts = np.empty(len(rows), np.int64)
        matches = np.frombuffer(self._kernel.compute(rows, columns, counts), np.uint16)
        return Posteriors(rows, columns, counts.cumsum() - counts, counts, matches.reshape(-1, 3))


class CpuReadAligner:
    def __init__(self, cpu: Cpu, problem: ReadProblem) -> None:
        scheme, reads, references = problem
        self._kernel = _native.ReadAligner(
            cpu.instruction_set,
            scheme.view(np.uint8),
            *(reads.codes, reads.offsets, references.codes, references.offsets),
            cpu.scratch_bytes,
            cpu.halted,
        )

    def find(self, pairs: Records, bans: Records) -> None:
        self._kernel.find(pairs.view(np.uint8), bans.view(np.uint8))

    def trace(self, pairs: Records, bans: Records) -> Traces:
        records, starts = np.zeros(len(pairs), TRACE), np.empty(len(pairs), np.int64)
        pairs_bytes, ban_bytes, trace_bytes = (a.view(np.uint8) for a in (pairs, bans, records))
        return Traces(
            records, starts, self._kernel.trace(pairs_bytes, ban_bytes, trace_bytes, starts)
        )


class Tracer:
    def __init__(self, cpu: Cpu, problem: Problem) -> None:
        self._tracer = _native.Tracer(_inputs(cpu, problem))

    def trace(self, pairs: NDArray[np.void]) -> tuple[NDArray[np.void], bytes, bytes]:
        """An ALIGNMENT for each CANDIDATE, and the query's and the subject's rows end to end."""
        alignments, query_rows, subject_rows = self._tracer.trace(*_columns(pairs))
        return np.frombuffer(alignments, ALIGNMENT), query_rows, subject_rows

    def lambdas(
        self, pairs: NDArray[np.void], least: int, prior: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """Where each pair aligns. See `local_lambda` in cpu/composition.hpp."""
        out = np.empty(len(pairs))
        self._tracer.lambdas(*_columns(pairs), least, prior, out)
        return out


def _columns(
    pairs: NDArray[np.void],
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    query, subject, score = (pairs[name].astype(np.int64) for name in ("query", "subject", "score"))
    return query, subject, score


def _inputs(cpu: Cpu, problem: Problem) -> _native.Inputs:
    scoring, queries, subjects = problem.scoring, problem.queries, problem.subjects
    return _native.Inputs(
        cpu.instruction_set,
        scoring.matrix.scores,
        scoring.gap_open,
        scoring.gap_extend,
        problem.scale,
        problem.is_global,
        queries.codes,
        queries.offsets,
        scoring.matrix.scores[:0] if problem.positions is None else problem.positions,
        subjects.codes,
        subjects.offsets,
        cpu.halted,
    )
