"""Local and global alignment as the textbook has them (Gotoh 1982), to check the kernels against.

`rows` are the query's own scores for each position, if it has any.
"""

from collections.abc import Iterator, Set
from math import inf
from typing import NamedTuple

from lsdbs.formats.alphabet import LETTERS
from lsdbs.scoring.scheme import Scoring

Rows = list[list[int]] | None


class Alignment(NamedTuple):
    score: int
    query_start: int
    subject_start: int
    query_row: str
    subject_row: str


def fill(
    scoring: Scoring,
    query: bytes,
    subject: bytes,
    rows: Rows = None,
    is_global: bool = False,
    banned: Set[tuple[int, int]] = frozenset(),
) -> list[list[float]]:
    """H[i][j]: the best score of an alignment that ends with query[i - 1] and subject[j - 1]."""
    first_gap, extend = scoring.gap_open + scoring.gap_extend, scoring.gap_extend
    floor = -inf if is_global else 0
    h = [[max(_gap(scoring, j), floor) for j in range(len(subject) + 1)]]
    f = [-inf] * (len(subject) + 1)
    for i, scores in enumerate(rows or _rows(scoring, query), 1):
        h.append([max(_gap(scoring, i), floor)])
        e = -inf
        for j, b in enumerate(subject, 1):
            e = max(e - extend, h[i][j - 1] - first_gap)
            f[j] = max(f[j] - extend, h[i - 1][j] - first_gap)
            paired = -inf if (i, j) in banned else h[i - 1][j - 1] + scores[b]
            h[i].append(max(floor, paired, e, f[j]))
    return h


def score(
    scoring: Scoring, query: bytes, subject: bytes, rows: Rows = None, is_global: bool = False
) -> int:
    h = fill(scoring, query, subject, rows, is_global)
    return int(h[-1][-1] if is_global else max(map(max, h)))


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


def align(
    scoring: Scoring, query: bytes, subject: bytes, rows: Rows = None, is_global: bool = False
) -> Alignment:
    """The best alignment, with ties broken by the rule in docs/algorithms.md."""
    rows = rows or _rows(scoring, query)
    h = fill(scoring, query, subject, rows, is_global)
    i, j = len(query), len(subject)
    if not is_global:
        _, j, i = min((-value, j, i) for i, row in enumerate(h) for j, value in enumerate(row))

    best, query_row, subject_row = int(h[i][j]), "", ""
    while i + j if is_global else h[i][j]:
        up, left = _step_back(scoring, h, i, j, rows[i - 1][subject[j - 1]] if i and j else -inf)
        query_row = ("".join(LETTERS[c] for c in query[i - up : i]) or "-" * left) + query_row
        subject_row = ("".join(LETTERS[c] for c in subject[j - left : j]) or "-" * up) + subject_row
        i, j = i - up, j - left
    return Alignment(best, i + 1, j + 1, query_row, subject_row)


def hits(scoring: Scoring, read: bytes, reference: bytes) -> Iterator[tuple[int, int, int, str]]:
    """Alignments that share no pair, best first (Waterman and Eggert 1987).

    Each is its score, its starts in the read and the reference, and its CIGAR, spelled out.
    """
    rows, banned = _rows(scoring, read), set[tuple[int, int]]()
    while True:
        h = fill(scoring, read, reference, banned=banned)
        _, i, j = min((-value, i, j) for i, row in enumerate(h) for j, value in enumerate(row))
        if not (best := int(h[i][j])):
            return
        columns = ""
        while h[i][j]:
            paired = -inf if (i, j) in banned else rows[i - 1][reference[j - 1]]
            up, left = _step_back(scoring, h, i, j, paired)
            banned |= {(i, j)} if up and left else set()
            columns = ("M" if up and left else "I" * up + "D" * left) + columns
            i, j = i - up, j - left
        yield best, i + 1, j + 1, columns


def _step_back(
    scoring: Scoring, h: list[list[float]], i: int, j: int, paired: float
) -> tuple[int, int]:
    """A pair that scores `paired` if it fits, else the shortest step up, else the shortest left."""
    if h[i - 1][j - 1] + paired == h[i][j]:
        return 1, 1
    steps = [*((k, 0) for k in range(1, i + 1)), *((0, k) for k in range(1, j + 1))]
    return next((u, v) for u, v in steps if h[i - u][j - v] + _gap(scoring, u + v) == h[i][j])


def _rows(scoring: Scoring, query: bytes) -> list[list[int]]:
    return [scoring.matrix.scores[code].tolist() for code in query]


def _gap(scoring: Scoring, length: int) -> int:
    return -scoring.gap_open - length * scoring.gap_extend if length else 0
