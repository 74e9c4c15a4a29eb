"""What every back end of pairwise alignment is given, and what it gives back."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.database.sequences import Sequences
from lsdbs.kernels import _native
from lsdbs.scoring.scheme import Scoring

CANDIDATE = np.dtype([("subject", "<i8"), ("query", "<i4"), ("score", "<i4")])
SKIPPED = 255  # the class of subjects that are not wanted at all


@dataclass(frozen=True, eq=False)
class Problem:
    scoring: Scoring
    queries: Sequences
    subjects: Sequences
    # Above 1, a score is packed: it is this many times the real one, less identities.
    scale: int = 1
    # Position-specific scores: a row for each of the queries' codes, in place of the matrix's.
    positions: NDArray[np.int8] | None = None
    is_global: bool = False  # a Scanner takes only local problems

    def scores_at(self, places: NDArray[np.int64]) -> NDArray[np.int8]:
        """Returns the rows of scores for some places among the queries' codes."""
        if self.positions is not None:
            return self.positions[places]
        return self.scoring.matrix.scores[self.queries.codes[places]]

    def highest_step(self) -> int:
        """Returns the most that one pair of residues adds to a score in a kernel."""
        scores = self.scoring.matrix.scores if self.positions is None else self.positions
        return max(int(scores.max()), 1) * self.scale + 2 * self.scoring.gap_extend * self.is_global


@dataclass(frozen=True, eq=False)
class Floors:
    """A stretch of subjects, and the least score that is wanted of each pair.

    Subjects of about the same length form a class, and share their floors. A Scanner needs
    floors of at least 1.
    """

    first: int  # the stretch's first subject
    classes: NDArray[np.uint8]  # of each subject in the stretch
    scores: NDArray[np.int32]  # [query, class]
    kinship: NDArray[np.uint8] | None = None  # with it, a group's members may share a lane

    @classmethod
    def level(cls, score: int, queries: int, subjects: range) -> Self:
        classes = np.zeros(len(subjects), np.uint8)
        return cls(subjects.start, classes, np.full((queries, 1), score, np.int32))


def length_changes(sequences: Sequences) -> NDArray[np.int64]:
    """Returns the first of each run of sequences that have one length. A database has few."""
    return _native.length_changes(sequences.offsets)


class Scanner(Protocol):
    def scan(self, floors: Floors) -> NDArray[np.void]:
        """Returns a CANDIDATE, in any order, for each pair whose exact score reaches its floor."""


class PairScorer(Protocol):
    def scores(self, queries: NDArray[np.int64], subjects: NDArray[np.int64]) -> NDArray[np.int64]:
        """Returns each listed pair's score. It is quickest if a query's pairs stand together."""
