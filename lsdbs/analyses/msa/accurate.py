"""Aligns by maximum expected accuracy, in two passes; see docs/alignment-algorithms.md."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.msa.layout import Layout
from lsdbs.analyses.msa.posteriors import PosteriorJob
from lsdbs.analyses.msa.progressive import Moves, align_along
from lsdbs.database.sequences import Sequences
from lsdbs.kernels.joins import Evidence, Places, Side, Sparse, best_path
from lsdbs.kernels.pair_hmm import HmmProblem, Posteriors
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress
from lsdbs.scoring.pair_model import PairModel
from lsdbs.trees.clustering import upgma
from lsdbs.trees.tree import Tree
from lsdbs.trees.weights import leaf_weights

_LEAST_VOTE = 0.01


def align_accurately(
    master: Master, sequences: Sequences, model: PairModel, guide: Tree | None, progress: Progress
) -> Layout:
    """Aligns sequences, which must be sorted longest first, by their pairwise posteriors."""
    lengths = sequences.lengths()
    evidence, distances = Evidence(lengths), np.empty((len(lengths), len(lengths)))

    def collect(pieces: list[Posteriors]) -> None:
        for piece in pieces:
            rows, columns = piece.rows, piece.columns
            distance = 1 - evidence.add(piece) / lengths[columns]
            distances[rows, columns] = distances[columns, rows] = distance

    master.share(HmmProblem.make(model, sequences))
    master.run(PosteriorJob, collect, progress)
    tree = upgma(distances)
    weights = leaf_weights(tree).astype(np.float32)
    first = align_along(guide or tree, lengths, weights, _DirectJoiner(evidence))
    if len(lengths) < 3:
        return first
    return align_along(guide or tree, lengths, weights, _VotingJoiner(evidence, first, weights))


class _DirectJoiner:
    """Joins two groups by the posteriors of their own pairs."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    def leaf(self, sequence: int) -> None:
        pass

    def pair(self, a: None, b: None, sides: Callable[[], tuple[Side, Side]]) -> Places:
        return best_path(self._evidence.sum(*sides()))

    def merge(self, a: None, b: None, moves: Moves) -> None:
        pass


class _VotingJoiner:
    """Joins two groups by way of the columns of a first alignment, in which all sequences vote.

    A group's summary is how well each of those columns matches each of its own.
    """

    def __init__(self, evidence: Evidence, first: Layout, weights: NDArray[np.float32]) -> None:
        self._evidence, self._weights = evidence, weights
        self._voters = first.side(np.arange(len(first)), weights)
        occupied = np.bincount(first.places, np.repeat(weights, first.lengths()), first.width)
        self._factors = (1 / np.sqrt(occupied)).astype(np.float32)

    def leaf(self, sequence: int) -> Sparse:
        weight = float(self._weights[sequence])
        own = self._evidence.alone(sequence, weight)
        return self._evidence.sum(self._voters, own, _LEAST_VOTE * weight, self._factors)

    def pair(self, a: Sparse, b: Sparse, sides: Callable[[], tuple[Side, Side]]) -> Places:
        return best_path(a.transposed_times(b))

    def merge(self, a: Sparse, b: Sparse, moves: Moves) -> Sparse:
        return a.merged(moves.a, b, moves.b, moves.width)
