"""What every back end is given, and what it gives back."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from lsdbs.database.sequences import Sequences
from lsdbs.scoring.scheme import Scoring

CANDIDATE = np.dtype([("subject", "<i8"), ("query", "<i4"), ("score", "<i4")])


@dataclass(frozen=True, eq=False)
class Problem:
    scoring: Scoring
    queries: Sequences
    subjects: Sequences
    scale: int = (
        1  # above 1, a score is packed: it is this many times the real one, less identities
    )


@dataclass(frozen=True, eq=False)
class Floors:
    """A stretch of subjects, and the least score that is wanted of each pair. That is at least 1.

    Subjects of about the same length form a class, and share their floors.
    """

    first: int  # the stretch's first subject
    classes: NDArray[np.uint8]  # of each subject in the stretch
    scores: NDArray[np.int32]  # [query, class]


class Scanner(Protocol):
    def scan(self, floors: Floors) -> NDArray[np.void]:
        """A CANDIDATE, in any order, for just those pairs whose exact score reaches its floor."""
