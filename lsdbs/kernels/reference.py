"""Smith-Waterman as the textbook has it (Gotoh 1982), for the kernels to be checked against."""

from typing import NamedTuple

from lsdbs.formats.alphabet import LETTERS
from lsdbs.scoring.scheme import Scoring


class Alignment(NamedTuple):
    score: int
    query_start: int
    subject_start: int
    query_row: str
    subject_row: str


def fill(scoring: Scoring, query: bytes, subject: bytes) -> list[list[int]]:
    """H[i][j]: the best score of an alignment that ends with query[i - 1] and subject[j - 1]."""
    scores = scoring.matrix.scores.tolist()
    first_gap, extend = scoring.gap_open + scoring.gap_extend, scoring.gap_extend
    h = [[0] * (len(subject) + 1) for _ in range(len(query) + 1)]
    f = [0] * (len(subject) + 1)
    for i, a in enumerate(query, 1):
        e = 0
        for j, b in enumerate(subject, 1):
            e = max(e - extend, h[i][j - 1] - first_gap)
            f[j] = max(f[j] - extend, h[i - 1][j] - first_gap)
            h[i][j] = max(0, h[i - 1][j - 1] + scores[a][b], e, f[j])
    return h


def score(scoring: Scoring, query: bytes, subject: bytes) -> int:
    return max(map(max, fill(scoring, query, subject)))


def identities(scoring: Scoring, query: bytes, subject: bytes) -> int:
    """The fewest that any best alignment has. A cell is its score, and its identities negated."""
    scores = scoring.matrix.scores.tolist()
    first_gap, extend = scoring.gap_open + scoring.gap_extend, scoring.gap_extend
    best = nothing = (0, 0)
    above, f = [nothing] * (len(subject) + 1), [nothing] * (len(subject) + 1)
    for a in query:
        row, e = [nothing], nothing
        for j, b in enumerate(subject, 1):
            e = max((e[0] - extend, e[1]), (row[j - 1][0] - first_gap, row[j - 1][1]))
            f[j] = max((f[j][0] - extend, f[j][1]), (above[j][0] - first_gap, above[j][1]))
            paired = above[j - 1][0] + scores[a][b], above[j - 1][1] - (a == b)
            row.append(max(nothing, paired, e, f[j]))
        best, above = max(best, *row), row
    return -best[1]


def align(scoring: Scoring, query: bytes, subject: bytes) -> Alignment:
    """The best alignment, with ties broken by the rule in docs/algorithms.md."""
    h = fill(scoring, query, subject)
    best = max(map(max, h))
    j, i = min((j, i) for i, row in enumerate(h) for j, value in enumerate(row) if value == best)

    def gap(length: int) -> int:
        return -scoring.gap_open - length * scoring.gap_extend

    query_row = subject_row = ""
    while h[i][j] > 0:
        steps = [(1, 1, int(scoring.matrix.scores[query[i - 1], subject[j - 1]]))]
        steps += [(k, 0, gap(k)) for k in range(1, i)]
        steps += [(0, k, gap(k)) for k in range(1, j)]
        up, left = next((u, v) for u, v, gain in steps if h[i - u][j - v] + gain == h[i][j])
        query_row = ("".join(LETTERS[c] for c in query[i - up : i]) or "-" * left) + query_row
        subject_row = ("".join(LETTERS[c] for c in subject[j - left : j]) or "-" * up) + subject_row
        i, j = i - up, j - left
    return Alignment(best, i + 1, j + 1, query_row, subject_row)
