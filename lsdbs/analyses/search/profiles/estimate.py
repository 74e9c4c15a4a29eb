"""Estimates a matrix from sequences that are aligned to a query. docs/algorithms.md has the method.

A matrix decides what is found, so it must be the same on every processor. Sums here have a fixed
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

_PSEUDOCOUNTS = 12
_REACH = 8  # the diversity of a position is the mean of this many to each side, and its own
_SCALES = 0.5, 2.0
_HALVINGS = 10
_CELLS_AT_ONCE = 1 << 19


def estimate(scoring: Scoring, query: bytes, relatives: Stack) -> Profile:
    plain, usual = Profile.plain(scoring.matrix, query), scoring.ungapped_lambda()
    codes = np.frombuffer(query, np.uint8)
    stack = np.vstack([codes, *(row for row in relatives if (row != codes)[row != END].any())])
    if len(stack) == 1:  # copies of the query teach nothing
        return plain
    counts = _count(stack, np.ones(len(stack)))
    weighted = _count(stack, _sequence_weights(stack, counts))
    totals = weighted.sum(1, keepdims=True)
    shares = np.divide(weighted, totals, out=np.zeros_like(weighted), where=totals > 0)

    weights = (_diversity(counts) - 1) / _PSEUDOCOUNTS
    expected = sum(
        share[:, None] * substitutes
        for share, substitutes in zip(shares.T, _substitutes(scoring.matrix, usual), strict=True)
    )
    chances = (weights[:, None] * shares + expected) / (weights[:, None] + 1)
    chances = np.where(totals > 0, chances, FREQUENCIES)
    log_odds = logarithms(chances / FREQUENCIES)
    scores = np.where(totals > 0, log_odds / usual, plain.scores[:, STANDARD_CODES])
    information = (chances * log_odds).sum(1) / logarithms(np.array(2.0))
    remarks = (each.astype(np.float32) for each in (shares, information, weights))
    return Profile(_scaled(plain, scores, usual).scores, *remarks)


def _count(stack: Stack, weights: Floats) -> Floats:
    """[position, amino acid]"""
    counts = np.zeros(stack.shape[1] * CODES)
    for rows, cells in _cells(stack):
        counts += np.bincount(cells.ravel(), weights[rows].repeat(stack.shape[1]), len(counts))
    return counts.reshape(-1, CODES)[:, STANDARD_CODES]


def _sequence_weights(stack: Stack, counts: Floats) -> Floats:
    """After Henikoff: a position's kinds of letter share alike, and so do the owners of a kind.

    A position has as much to give as it has letters, and a sequence gets the mean of its shares.
    So neither its length counts, nor how many others cover the same part of the query.
    """
    gifts = np.zeros((len(counts), CODES))
    kinds = np.count_nonzero(counts, axis=1, keepdims=True)
    gifts[:, STANDARD_CODES] = counts.sum(1, keepdims=True) / np.maximum(counts * kinds, 1)
    received = (gifts.ravel()[cells] for _, cells in _cells(stack))
    return np.concatenate([each.sum(1) / np.count_nonzero(each, 1).clip(1) for each in received])


def _cells(stack: Stack) -> Iterator[tuple[slice, NDArray[np.int64]]]:
    """Some rows at a time, with each letter as its place in a table [position, code]."""
    step = 1 + _CELLS_AT_ONCE // stack.shape[1]
    for rows in (slice(first, first + step) for first in range(0, len(stack), step)):
        yield rows, stack[rows] + CODES * np.arange(stack.shape[1])


def _diversity(counts: Floats) -> Floats:
    """How many independent sequences a position is worth: the kinds of letter around it."""
    kinds = np.cumsum([0, *np.count_nonzero(counts, axis=1)])
    places = np.arange(len(counts))
    starts, stops = (places - _REACH).clip(0), (places + _REACH + 1).clip(max=len(counts))
    return np.asarray(
        np.minimum((kinds[stops] - kinds[starts]) / (stops - starts), counts.sum(1)).clip(1)
    )


def _substitutes(matrix: Matrix, usual: float) -> Floats:
    """[a, b]: the chance that a relative has b where a sequence has a, as the matrix implies."""
    base = float(Decimal(usual).exp(Context(prec=40)))
    scores = matrix.scores[np.ix_(STANDARD_CODES, STANDARD_CODES)].astype(np.int64)
    powers = np.cumprod([1, *[base] * int(np.ptp(scores))])
    odds = FREQUENCIES * powers[scores - scores.min()]
    return np.asarray(odds / odds.sum(1, keepdims=True))


def _scaled(plain: Profile, scores: Floats, usual: float) -> Profile:
    """Scales and rounds the scores, so that they are worth as much as the substitution matrix's."""

    def at(scale: float) -> Profile:
        return plain.rescored(
            np.rint(scale * scores).clip(-HIGHEST_ENTRY, HIGHEST_ENTRY).astype(np.int8)
        )

    low, high = _SCALES
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (
            (middle, high)
            if lambda_of(at(middle).scores, FREQUENCY_BY_CODE) > usual
            else (low, middle)
        )
    return at(low)
