"""The hits of a read as the textbook has them, to check the kernels against."""

from collections.abc import Iterator
from math import inf

from lsdbs.kernels.pairwise.reference import fill, score_rows, step_back
from lsdbs.scoring.scheme import Scoring


def hits(scoring: Scoring, read: bytes, reference: bytes) -> Iterator[tuple[int, int, int, str]]:
    """Yields alignments that share no pair, best first (Waterman and Eggert 1987).

    Each is its score, its starts in the read and the reference, and its CIGAR, spelled out.
    """
    rows, banned = score_rows(scoring, read), set[tuple[int, int]]()
    while True:
        h = fill(scoring, read, reference, banned=banned)
        _, i, j = min((-value, i, j) for i, row in enumerate(h) for j, value in enumerate(row))
        if not (best := int(h[i][j])):
            return
        columns = ""
        while h[i][j]:
            paired = -inf if (i, j) in banned else rows[i - 1][reference[j - 1]]
            up, left = step_back(scoring, h, i, j, paired)
            banned |= {(i, j)} if up and left else set()
            columns = ("M" if up and left else "I" * up + "D" * left) + columns
            i, j = i - up, j - left
        yield best, i + 1, j + 1, columns
