"""What decides the hits of reads, checked."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.reads.letters import matching, relation
from lsdbs.errors import UsageError
from lsdbs.formats.alphabet import BASES, END, LETTERS
from lsdbs.formats.files import PathLike
from lsdbs.formats.wording import either
from lsdbs.scoring.matrix import HIGHEST_ENTRY, Matrix, is_built_in, load_matrix
from lsdbs.scoring.scheme import Scoring, gap_cost, load_scoring

STRANDS = ("both", "plus", "minus")
RANKINGS = ("score", "base_score")
MOST_HITS = 10_000
MATCH, MISMATCH, GAP_OPEN, GAP_EXTEND = 5, -3, 0, 5  # those of PaSWAS
CHOICES = ("alphabet", "strand", "hits", "best", "rank_by")  # the options beside the filters

# The columns that have a filter. The first are known before a hit is traced.
SCORES = ("score", "base_score")
PERCENTAGES = ("identity", "read_coverage", "reference_coverage")
FILTERS = (*SCORES, "relative_score", *PERCENTAGES)


@dataclass(frozen=True, eq=False)
class Options:
    scoring: Scoring
    alphabet: str
    strand: str = "both"
    hits: int = 1
    best: bool = False
    rank_by: str = "score"
    minimums: dict[str, float] = field(default_factory=dict)  # of the filters that are on

    def __post_init__(self) -> None:
        if self.strand not in STRANDS:
            raise UsageError(f"--strand must be {either(STRANDS)}, not {self.strand!r}")
        if self.alphabet == "protein" and self.strand == "minus":
            raise UsageError("--strand minus needs nucleotides, but the references are proteins")
        if self.hits not in range(1, MOST_HITS + 1):
            raise UsageError(f"--hits must be from 1 to {MOST_HITS:,}, not {self.hits}")
        if self.rank_by not in RANKINGS:
            raise UsageError(f"--rank-by must be {either(RANKINGS)}, not {self.rank_by!r}")
        for name, least in self.minimums.items():
            option = f"--min-{name.replace('_', '-')}"
            if name in PERCENTAGES and (not 0 <= least <= 100 or 0 < least < 1):
                raise UsageError(f"{option} is a percentage, such as 90, not {least:g}")
            if not 0 <= least < math.inf:
                raise UsageError(f"{option} must be 0 or more, not {least:g}")

    @property
    def strands(self) -> list[bool]:
        """Whether each is the minus strand."""
        if self.alphabet == "dna" and self.strand == "both":
            return [False, True]
        return [self.strand == "minus"]

    def floors(self, reference_lengths: NDArray[np.int64]) -> NDArray[np.float64]:
        """The least score of a hit on each reference."""
        by_length = self.minimums.get("base_score", 0) * reference_lengths - 1e-7  # for rounding
        return np.maximum(by_length, max(self.minimums.get("score", 0), 1))

    def settings(self) -> dict[str, Any]:
        minimums = {f"min_{name}": float(self.minimums.get(name, 0)) for name in FILTERS}
        return {name: getattr(self, name) for name in CHOICES} | minimums

    def identity(self) -> dict[str, object]:
        """For a checkpoint."""
        settings = {f"--{name.replace('_', '-')}": value for name, value in self.settings().items()}
        return self.scoring.identity() | settings


def choose_scoring(
    alphabet: str,
    matrix: PathLike | None = None,
    match: int | None = None,
    mismatch: int | None = None,
    gap_open: int | None = None,
    gap_extend: int | None = None,
) -> Scoring:
    has_scores = match is not None or mismatch is not None
    if matrix is not None and has_scores:
        raise UsageError("give --matrix, or --match and --mismatch, but not both")
    if alphabet == "dna" and is_built_in(matrix):
        raise UsageError(f"--matrix {matrix} is for proteins, but --alphabet is dna")
    if alphabet == "protein" and not has_scores:
        scoring = load_scoring(matrix or "BLOSUM62", gap_open, gap_extend)
    else:
        scoring = Scoring(
            load_matrix(matrix, alphabet) if matrix else _two_scores(alphabet, match, mismatch),
            gap_cost("--gap-open", gap_open, GAP_OPEN),
            gap_cost("--gap-extend", gap_extend, GAP_EXTEND),
        )
    if not scoring.gap_open + scoring.gap_extend:
        raise UsageError("--gap-open and --gap-extend cannot both be 0")
    return Scoring(scoring.matrix, scoring.gap_open, scoring.gap_extend)


def _two_scores(alphabet: str, match: int | None, mismatch: int | None) -> Matrix:
    """N scores 0, so that neither a failed read nor a gap in an assembly attracts hits."""
    match, mismatch = MATCH if match is None else match, MISMATCH if mismatch is None else mismatch
    if match not in range(1, HIGHEST_ENTRY + 1):
        raise UsageError(f"--match must be from 1 to {HIGHEST_ENTRY}, not {match}")
    if mismatch not in range(-HIGHEST_ENTRY, 0):
        raise UsageError(f"--mismatch must be from -{HIGHEST_ENTRY} to -1, not {mismatch}")
    scores = np.where(matching(alphabet), match, mismatch).astype(np.int8)
    scores[END:] = scores[:, END:] = 0
    if alphabet == "protein":
        return Matrix(f"{match:+}{mismatch:+}", scores)
    scores *= relation(lambda these, those: max(len(these), len(those)) < 4)
    return Matrix(f"{match:+}{mismatch:+}", scores, frozenset(LETTERS) - set(BASES))
