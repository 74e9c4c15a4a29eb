"""Finds the nucleotide sequences that are on the other strand from the rest."""

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.msa.similarity import Similarity
from lsdbs.database.sequences import Sequences
from lsdbs.formats.alphabet import decode, encode, reverse_complement
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress
from lsdbs.scoring.scheme import Scoring

_REFERENCES = 8
# A strand wins if its score is this many times the other's, and is above what chance gives: so much
# for each bit of the DP matrix's size, and for a few bits more.
_LEAD = 1.3
_SCORE_PER_BIT, _SPARE_BITS = 4, 10


def find_reversed(
    master: Master,
    sequences: Sequences,
    copies: NDArray[np.int64],
    scoring: Scoring,
    fixed: int,
    progress: Progress,
) -> NDArray[np.bool_]:
    """Marks the sequences that are to be turned, judging by both strands of some references.

    The first `fixed` stay as they are. Without any, the strand with the most copies stays.
    """
    count, lengths = len(sequences), sequences.lengths()
    references = np.unique(np.linspace(0, (fixed or count) - 1, _REFERENCES, dtype=np.int64))
    turned = [encode(reverse_complement(decode(sequences[k]))) for k in references.tolist()]
    both = Sequences.pack([*map(sequences.__getitem__, range(count)), *turned])
    queries = np.concatenate([references, count + np.arange(len(turned))])
    scores = Similarity(master, both, scoring, True).scores(queries, progress)
    same, other = np.split(scores[:count], 2, axis=1)
    chance = _SCORE_PER_BIT * (np.frexp(np.outer(lengths, lengths[references]))[1] + _SPARE_BITS)
    is_clear = np.maximum(same, other) > np.maximum(_LEAD * np.minimum(same, other), chance)
    leads = np.where(is_clear, same - other, 0)  # [sequence, reference]

    signs, groups = np.ones(len(references), np.int64), np.zeros(len(references), np.int64)
    if not fixed:
        signs, groups = _orient(leads[references])
    nearest = np.abs(leads).argmax(axis=1)
    directions = np.sign(leads[np.arange(count), nearest]) * signs[nearest]
    if not fixed:
        majorities = np.bincount(groups[nearest], copies * directions, len(references))
        directions[majorities[groups[nearest]] < 0] *= -1
    directions[:fixed] = 1
    return np.asarray(directions < 0)


def _orient(leads: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Returns each reference's direction within its group of related ones, and that group.

    The groups grow by their clearest leads, as in Prim's algorithm.
    """
    signs, groups = np.zeros(len(leads), np.int64), np.arange(len(leads))
    while not signs.all():
        crossing = np.abs(leads) * np.outer(signs != 0, signs == 0)
        if crossing.any():
            known, new = np.unravel_index(crossing.argmax(), crossing.shape)
            signs[new], groups[new] = signs[known] * np.sign(leads[known, new]), groups[known]
        else:
            signs[(signs == 0).argmax()] = 1
    return signs, groups
