"""Picks some sequences to stand for all, and finds the ones that are nearest to each."""

import math
from typing import NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

from lsdbs.analyses.distances.job import Rows, compare
from lsdbs.analyses.msa.layout import Indices
from lsdbs.database.sequences import Sequences
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress, stage
from lsdbs.scoring.scheme import Scoring

FEWEST, MOST = 64, 400
GUIDES = 16  # of each sequence
_ROUNDS = 8
_GIANT = 10  # times as long as a sequence, and as the median; that guide would take all the time


class Chosen(NamedTuple):
    representatives: Indices  # rising
    guides: Indices  # [sequence, k]: its nearest representatives, rising


def count_representatives(sequences: int) -> int:
    return min(max(2 * math.isqrt(sequences), FEWEST), MOST, sequences)


def choose_representatives(
    master: Master,
    sequences: Sequences,
    scoring: Scoring,
    candidates: Indices,
    wanted: int,
    progress: Progress,
) -> Chosen:
    """In rounds. The less a candidate is like those picked so far, the likelier it is next.

    So each subfamily gets some, but strays, which would guide no others, do not get them all.
    """
    count = len(sequences)
    lengths = sequences.lengths()
    everyone = np.argsort(-lengths, kind="stable")
    longest_guides = _GIANT * np.maximum(lengths, np.median(lengths[candidates]))
    own_scores = np.add.reduceat(
        scoring.matrix.scores.diagonal()[sequences.codes], sequences.offsets[:-1], dtype=np.int64
    ).clip(1)[candidates]
    chosen, likeness = np.zeros(len(candidates), bool), np.zeros(len(candidates))
    nearest = np.empty((count, 0), np.int64)  # a score, and below it a representative
    master.share(sequences)
    rounds = _ROUNDS if wanted < len(candidates) else 1
    for number in range(rounds):
        unlike = np.square(np.square(1 - likeness))
        priorities = np.where(chosen, -1, unlike / _draws(sequences, candidates, number))
        size = wanted * (number + 1) // rounds - np.count_nonzero(chosen)
        picked = np.sort(np.argsort(-priorities, kind="stable")[:size])
        chosen[picked] = True
        rows = Rows(scoring, candidates[picked], everyone, np.full(size, count), identities=False)
        part = stage(progress, number / rounds, (number + 1) / rounds)
        scores = compare(master, rows, part).T[np.argsort(everyone)].astype(np.int64)
        likeness = np.maximum(likeness, (scores[candidates].max(axis=1) / own_scores).clip(0, 1))
        scores[lengths[candidates[picked]] > longest_guides[:, None]] = 0
        nearest = np.sort(np.hstack([nearest, scores * count + candidates[picked]]))[:, -GUIDES:]
    return Chosen(candidates[chosen], np.sort(nearest % count))


def _draws(sequences: Sequences, which: Indices, seed: int) -> NDArray[np.float64]:
    """As if random, and uniform above 0. They depend on the letters alone."""
    return np.array([1.0 + xxhash.xxh32_intdigest(sequences[k], seed) for k in which.tolist()])
