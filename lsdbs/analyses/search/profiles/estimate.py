"""Estimates a PSSM from sequences that are aligned to a query; see docs/algorithms.md.

A PSSM decides what is found, so it must be the same on every processor. Sums here have a fixed
order, which a matrix product has not.
"""

from collections.abc import Iterator
from decimal import Context, Decimal

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.search.profiles.profile import Profile
from lsdbs.formats.alphabet import CODES, END
from lsdbs.kernels.elementary import Floats, logarithms
from lsdbs.kernels.pairwise import lambda_of
from lsdbs.scoring.background import FREQUENCIES, FREQUENCY_BY_CODE, STANDARD_CODES
from lsdbs.scoring.matrix import HIGHEST_ENTRY, Matrix
from lsdbs.scoring.scheme import Scoring

Stack = NDArray[np.uint8]  # [sequence, position of the query]: a code, or END where there is none

PSEUDOCOUNTS = 12
_WINDOW_RADIUS = 8  # the diversity of a position is the mean of this many to each side, and its own
_SCALES = 0.5, 2.0
_HALVINGS = 10
_CELLS_AT_ONCE = 1 << 19


def estimate(scoring: Scoring, query: bytes, relatives: Stack) -> Profile:
    plain, lambda_ = Profile.plain(scoring.matrix, query), scoring.ungapped_lambda()
    codes = np.frombuffer(query, np.uint8)
    stack = np.vstack([codes, *(row for row in relatives if (row != codes)[row != END].any())])
    if len(stack) == 1:  # copies of the query teach nothing
        return plain
    counts = _count(stack, np.ones(len(stack)))
    weighted = _count(stack, _sequence_weights(stack, counts))
    totals = weighted.sum(1, keepdims=True)
    shares = np.divide(weighted, totals, out=np.zeros_like(weighted), where=totals > 0)

    weights = (_diversity(counts) - 1) / PSEUDOCOUNTS
    conditionals = substitution_probabilities(scoring.matrix, lambda_)
    expected = sum(share[:, None] * row for share, row in zip(shares.T, conditionals, strict=True))
    probabilities = (weights[:, None] * shares + expected) / (weights[:, None] + 1)
    probabilities = np.where(totals > 0, probabilities, FREQUENCIES)
    log_odds = logarithms(probabilities / FREQUENCIES)
    scores = np.where(totals > 0, log_odds / lambda_, plain.scores[:, STANDARD_CODES])
    information = (probabilities * log_odds).sum(1) / logarithms(np.array(2.0))
    remarks = (each.astype(np.float32) for each in (shares, information, weights))
    return Profile(_scaled(plain, scores, lambda_).scores, *remarks)


def _count(stack: Stack, weights: Floats) -> Floats:
    """Returns the weighted count of each [position, amino acid]."""
    counts = np.zeros(stack.shape[1] * CODES)
    for rows, cells in _cells(stack):
        counts += np.bincount(cells.ravel(), weights[rows].repeat(stack.shape[1]), len(counts))
    return counts.reshape(-1, CODES)[:, STANDARD_CODES]


def _sequence_weights(stack: Stack, counts: Floats) -> Floats:
    """Returns Henikoff's position-based weights, as a mean over each sequence's positions.

    A position's total weight is its number of residues. So a sequence's weight depends neither on
    its length nor on how many others cover the same part of the query.
    """
    portions = np.zeros((len(counts), CODES))
    kinds = np.count_nonzero(counts, axis=1, keepdims=True)
    portions[:, STANDARD_CODES] = counts.sum(1, keepdims=True) / np.maximum(counts * kinds, 1)
    received = (portions.ravel()[cells] for _, cells in _cells(stack))
    return np.concatenate([each.sum(1) / np.count_nonzero(each, 1).clip(1) for each in received])


def _cells(stack: Stack) -> Iterator[tuple[slice, NDArray[np.int64]]]:
    """Yields some rows at a time, with each residue as its flat index in [position, code]."""
    step = 1 + _CELLS_AT_ONCE // stack.shape[1]
    for rows in (slice(first, first + step) for first in range(0, len(stack), step)):
        yield rows, stack[rows] + CODES * np.arange(stack.shape[1])


def _diversity(counts: Floats) -> Floats:
    """Estimates each position's independent sequences, as the distinct residues around it."""
    kinds = np.cumsum([0, *np.count_nonzero(counts, axis=1)])
    places = np.arange(len(counts))
    starts, stops = (
        (places - _WINDOW_RADIUS).clip(0),
        (places + _WINDOW_RADIUS + 1).clip(max=len(counts)),
    )
    means = (kinds[stops] - kinds[starts]) / (stops - starts)
    return np.asarray(np.minimum(means, counts.sum(1)).clip(1))


def substitution_probabilities(matrix: Matrix, lambda_: float) -> Floats:
    """Returns P(b | a) as [a, b]: the substitution probabilities that the matrix implies."""
    base = float(Decimal(lambda_).exp(Context(prec=40)))
    scores = matrix.scores[np.ix_(STANDARD_CODES, STANDARD_CODES)].astype(np.int64)
    powers = np.cumprod([1, *[base] * int(np.ptp(scores))])
    odds = FREQUENCIES * powers[scores - scores.min()]
    return np.asarray(odds / odds.sum(1, keepdims=True))


def _scaled(plain: Profile, scores: Floats, lambda_: float) -> Profile:
    """Scales and rounds a PSSM's scores, so that its λ is that of the substitution matrix."""

    def at(scale: float) -> Profile:
        rounded = np.rint(scale * scores).clip(-HIGHEST_ENTRY, HIGHEST_ENTRY)
        return plain.rescored(rounded.astype(np.int8))

    low, high = _SCALES
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        is_too_small = lambda_of(at(middle).scores, FREQUENCY_BY_CODE) > lambda_
        low, high = (middle, high) if is_too_small else (low, middle)
    return at(low)
