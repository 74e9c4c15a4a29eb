"""Pairwise alignment on a CPU. The kernels release the GIL; each thread needs its own objects."""

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels import _native
from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.pairwise.composition import Correction
from lsdbs.kernels.pairwise.problem import CANDIDATE, Floors, Problem
from lsdbs.kernels.pairwise.significance import Significance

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
HSP_SCORES = np.dtype([("pair", "<i8"), ("score", "<i8"), ("corrected", "<f8")])

_PROFILE_ROWS = 25  # of the sieve take as long as it does to lay out a batch and find its scores
_SECOND_LOOKUP = 0.45  # of position-specific scores, as a share of the sieve's time


def envelope_cost(rows: int, has_positions: bool) -> float:
    """Returns the share of its time that a batch takes more if any of its lanes is an envelope."""
    return _SECOND_LOOKUP * has_positions + _PROFILE_ROWS / (_PROFILE_ROWS + rows)


class CpuScanner:
    def __init__(self, cpu: Cpu, problem: Problem, sieve: bool) -> None:
        self._scanner = _native.Scanner(_native.Inputs(cpu, problem), sieve)

    def scan(self, floors: Floors) -> NDArray[np.void]:
        kinship = np.zeros_like(floors.classes) if floors.kinship is None else floors.kinship
        found = self._scanner.scan(floors.first, floors.classes, kinship, floors.scores)
        return np.frombuffer(found, CANDIDATE)

    def cells(self) -> list[int]:
        """Counts the cells of the exact first pass, of each sieve, and of pairs scored again."""
        return self._scanner.cells()


class CpuPairScorer:
    def __init__(self, cpu: Cpu, problem: Problem) -> None:
        self._kernel = _native.PairScores(_native.Inputs(cpu, problem))

    def scores(self, queries: NDArray[np.int64], subjects: NDArray[np.int64]) -> NDArray[np.int64]:
        scores = np.empty(len(queries), np.int64)
        self._kernel.compute(queries.astype(np.int64), subjects.astype(np.int64), scores)
        return scores


def packed_scores(
    cpu: Cpu, problem: Problem, starts: NDArray[np.int64], stops: NDArray[np.int64]
) -> NDArray[np.int64]:
    scores = np.empty((stops - starts).sum(), np.int64)
    _native.Inputs(cpu, problem).packed_scores(starts, stops, scores)
    return scores


class Tracer:
    def __init__(self, cpu: Cpu, problem: Problem) -> None:
        self._tracer = _native.Tracer(_native.Inputs(cpu, problem))

    def trace(self, pairs: NDArray[np.void]) -> tuple[NDArray[np.void], bytes, bytes]:
        """Returns an ALIGNMENT for each CANDIDATE, and all query rows and all subject rows."""
        alignments, query_rows, subject_rows = self._tracer.trace(*_columns(pairs))
        return np.frombuffer(alignments, ALIGNMENT), query_rows, subject_rows

    def trace_hsps(
        self,
        pairs: NDArray[np.void],
        most: int,
        significance: Significance | None,
        evalue: float,
        correction: Correction,
    ) -> tuple[NDArray[np.void], NDArray[np.void], bytes, bytes]:
        """Returns the HSP_SCORES of each pair's best alignments in turn, and what `trace` does.

        Each shares no pair of residues with those before it. A pair has at most `most`, and after
        its first only those whose corrected E-value is within `evalue`.
        """
        cut = most, significance._native if significance else None, evalue
        scores, (alignments, own, other) = self._tracer.trace_hsps(
            *_columns(pairs), *cut, *correction
        )
        return np.frombuffer(scores, HSP_SCORES), np.frombuffer(alignments, ALIGNMENT), own, other


def _columns(
    pairs: NDArray[np.void],
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    query, subject, score = (pairs[name].astype(np.int64) for name in ("query", "subject", "score"))
    return query, subject, score
