"""Picks representative sequences, and finds the nearest of them to each sequence."""

import math
from typing import NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

from lsdbs.analyses.msa.layout import Indices
from lsdbs.analyses.msa.similarity import Similarity
from lsdbs.database.sequences import Sequences
from lsdbs.master.progress import Progress, stage

FEWEST, MOST = 64, 400
GUIDES = 16  # of each sequence
_ROUNDS = 8
_GUIDE_LENGTH_RATIO = 10  # to a sequence and to the median; a longer guide takes too long


class Chosen(NamedTuple):
    representatives: Indices  # rising
    guides: Indices  # [sequence, k]: its nearest representatives, rising


def count_representatives(sequences: int) -> int:
    return min(max(2 * math.isqrt(sequences), FEWEST), MOST, sequences)


def choose_representatives(
    similarity: Similarity, candidates: Indices, wanted: int, progress: Progress
) -> Chosen:
    """Picks in rounds, favouring the candidates that are least like those picked so far.

    So each subfamily gets some, but outliers, which would guide no others, do not get them all.
    """
    sequences, scoring = similarity.sequences, similarity.scoring
    count, lengths = len(sequences), sequences.lengths()
    longest_guides = _GUIDE_LENGTH_RATIO * np.maximum(lengths, np.median(lengths[candidates]))
    own_scores = np.add.reduceat(
        scoring.matrix.scores.diagonal()[sequences.codes], sequences.offsets[:-1], dtype=np.int64
    ).clip(1)[candidates]
    chosen, likeness = np.zeros(len(candidates), bool), np.zeros(len(candidates))
    nearest = np.empty((count, 0), np.int64)  # a score, and below it a representative
    rounds = _ROUNDS if wanted < len(candidates) else 1
    for number in range(rounds):
        unlike = np.square(np.square(1 - likeness))
        priorities = np.where(chosen, -1, unlike / _draws(sequences, candidates, number))
        size = wanted * (number + 1) // rounds - np.count_nonzero(chosen)
        picked = np.sort(np.argsort(-priorities, kind="stable")[:size])
        chosen[picked] = True
        part = stage(progress, number / rounds, (number + 1) / rounds)
        scores = similarity.scores(candidates[picked], part)
        relative_scores = scores[candidates].max(axis=1) / own_scores
        likeness = np.maximum(likeness, relative_scores.clip(0, 1))
        scores[lengths[candidates[picked]] > longest_guides[:, None]] = 0
        nearest = np.sort(np.hstack([nearest, scores * count + candidates[picked]]))[:, -GUIDES:]
    return Chosen(candidates[chosen], np.sort(nearest % count))


def _draws(sequences: Sequences, which: Indices, seed: int) -> NDArray[np.float64]:
    """Hashes each sequence's residues to a uniform pseudorandom number above 0."""
    return np.array([1.0 + xxhash.xxh32_intdigest(sequences[k], seed) for k in which.tolist()])
