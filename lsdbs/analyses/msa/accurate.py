"""Aligns by maximum expected accuracy, in two passes; see docs/alignment-algorithms.md."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.msa.confidence import residue_confidence
from lsdbs.analyses.msa.gaps import OPENING_BY_VOTES, Coverage, pair_columns
from lsdbs.analyses.msa.layout import Confidence, Indices, Layout
from lsdbs.analyses.msa.posteriors import decode_all_pairs
from lsdbs.analyses.msa.progressive import Joiner, Moves, align_along
from lsdbs.kernels.joins import Evidence, Places, Side, Sparse
from lsdbs.kernels.pair_hmm import HmmProblem, Posteriors
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress, stage
from lsdbs.trees.clustering import upgma
from lsdbs.trees.tree import Tree
from lsdbs.trees.weights import leaf_weights

_LEAST_VOTE = 0.01
_PAIRS_PART = 0.75  # of the progress


def align_accurately(
    master: Master, problem: HmmProblem, guide: Tree | None, progress: Progress
) -> Layout:
    """Aligns sequences, which must be sorted longest first, by their pairwise posteriors."""
    lengths = problem.sequences.lengths()
    evidence, distances = Evidence(lengths), np.empty((len(lengths), len(lengths)))

    def collect(pieces: list[Posteriors]) -> None:
        for piece in pieces:
            rows, columns = piece.rows, piece.columns
            distance = 1 - evidence.add(piece) / lengths[columns]
            distances[rows, columns] = distances[columns, rows] = distance

    decode_all_pairs(master, problem, collect, stage(progress, 0, _PAIRS_PART))
    tree = upgma(distances, lengths)  # fragments count for less, since they may not overlap
    weights = leaf_weights(tree).astype(np.float32)

    def align(joiner: Joiner[Any], start: float, end: float) -> Layout:
        part = stage(stage(progress, _PAIRS_PART, 1), start, end)
        return align_along(guide or tree, lengths, weights, joiner, part)

    layout = align(_DirectJoiner(evidence, lengths, weights), 0, 0.4)
    if len(lengths) > 2:
        layout = align(_VotingJoiner(evidence, layout, weights), 0.4, 1)
    return replace(layout, confidence=_confidence(evidence, layout, weights))


def _confidence(evidence: Evidence, layout: Layout, weights: NDArray[np.float32]) -> Confidence:
    if len(layout) == 1:
        return np.full(len(layout.places), 100, np.int8)
    everyone, support = (
        layout.side(np.arange(len(layout)), weights),
        np.zeros_like(layout.places, "f4"),
    )
    evidence.add_support(everyone, everyone, support)
    own = weights.repeat(layout.lengths())
    others = np.bincount(layout.places, own)[layout.places] - own
    return residue_confidence(support, others, layout.counts()[layout.places] - 1)


class _DirectJoiner:
    """Joins two groups by the posteriors of their own pairs."""

    def __init__(self, evidence: Evidence, lengths: Indices, weights: NDArray[np.float32]) -> None:
        self._evidence, self._lengths, self._weights = evidence, lengths, weights

    def leaf(self, sequence: int) -> Coverage:
        return Coverage.of_sequence(self._lengths[sequence], self._weights[sequence])

    def pair(self, a: Coverage, b: Coverage, sides: Callable[[], tuple[Side, Side]]) -> Places:
        return pair_columns(self._evidence.sum(*sides()), a, b)

    def merge(self, a: Coverage, b: Coverage, moves: Moves) -> Coverage:
        return a.merged(b, moves)


class _Voted(NamedTuple):
    votes: Sparse  # how well each column of the first alignment matches each of the group's
    coverage: Coverage


class _VotingJoiner:
    """Joins two groups by way of the columns of a first alignment, in which all sequences vote."""

    def __init__(self, evidence: Evidence, first: Layout, weights: NDArray[np.float32]) -> None:
        self._evidence, self._weights = evidence, weights
        self._voters = first.side(np.arange(len(first)), weights)
        occupied = np.bincount(first.places, np.repeat(weights, first.lengths()), first.width)
        self._factors = (1 / np.sqrt(occupied)).astype(np.float32)

    def leaf(self, sequence: int) -> _Voted:
        weight = float(self._weights[sequence])
        own = self._evidence.alone(sequence, weight)
        votes = self._evidence.sum(self._voters, own, _LEAST_VOTE * weight, self._factors)
        return _Voted(votes, Coverage.of_sequence(own.width, weight))

    def pair(self, a: _Voted, b: _Voted, sides: Callable[[], tuple[Side, Side]]) -> Places:
        votes = a.votes.transposed_times(b.votes)
        return pair_columns(votes, a.coverage, b.coverage, OPENING_BY_VOTES)

    def merge(self, a: _Voted, b: _Voted, moves: Moves) -> _Voted:
        votes = a.votes.merged(moves.a, b.votes, moves.b, moves.width)
        return _Voted(votes, a.coverage.merged(b.coverage, moves))
