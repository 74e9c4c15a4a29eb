"""A scoring scheme: a substitution matrix with its gap costs and their statistics."""

from collections.abc import Set
from dataclasses import dataclass

import xxhash

from lsdbs.errors import LsdbsError, UsageError
from lsdbs.formats.files import PathLike
from lsdbs.scoring.matrix import Matrix, load_matrix, nucleotide_matrix
from lsdbs.scoring.statistics import Statistics, Ungapped, find_statistics, find_ungapped

HIGHEST_GAP_COST = 10_000  # leaves room in 16-bit lanes

_BLAST_GAP_COSTS = {
    "BLOSUM45": (14, 2),
    "BLOSUM50": (13, 2),
    "BLOSUM62": (11, 1),
    "BLOSUM80": (10, 1),
    "BLOSUM90": (10, 1),
    "PAM30": (9, 1),
    "PAM70": (10, 1),
    "PAM250": (14, 2),
}


@dataclass(frozen=True, eq=False)
class Scoring:
    """A gap of length k costs gap_open + k * gap_extend."""

    matrix: Matrix
    gap_open: int
    gap_extend: int
    statistics: Statistics | None = None

    def ungapped(self) -> Ungapped | None:
        built_in = self.matrix.equivalent_built_in()
        return find_ungapped(built_in) if built_in else None

    def ungapped_lambda(self) -> float:
        if not (ungapped := self.ungapped()):
            raise UsageError(
                f"the matrix {self.matrix.name} has no statistics to scale a profile by"
            )
        return ungapped.lambda_

    def identity(self) -> dict[str, object]:
        """Returns what a checkpoint must share with this scheme to be resumed."""
        return {
            "matrix": xxhash.xxh3_64_hexdigest(self.matrix.scores.tobytes()),
            "--gap-open": self.gap_open,
            "--gap-extend": self.gap_extend,
        }

    def check_letters(self, letters: Set[str], source: str) -> None:
        if lacking := sorted(letters & self.matrix.unscored):
            raise LsdbsError(
                f"{source}: has {', '.join(lacking)}, which the matrix {self.matrix.name} lacks;"
                " give it those letters, or an X"
            )


def load_scoring(
    matrix: PathLike = "BLOSUM62", gap_open: int | None = None, gap_extend: int | None = None
) -> Scoring:
    """Loads a protein scheme. Gap costs default to BLAST's for the matrix, or for BLOSUM62."""
    table = load_matrix(matrix)
    built_in = table.equivalent_built_in()
    default_open, default_extend = _BLAST_GAP_COSTS[built_in or "BLOSUM62"]
    gap_open = gap_cost("--gap-open", gap_open, default_open)
    gap_extend = gap_cost("--gap-extend", gap_extend, default_extend)
    statistics = find_statistics(built_in, gap_open, gap_extend) if built_in else None
    return Scoring(table, gap_open, gap_extend, statistics)


def load_nucleotide_scoring(gap_open: int | None = None, gap_extend: int | None = None) -> Scoring:
    """Returns the FASTA programs' scheme for DNA: +5 and -4, by default with gaps of 12 and 4."""
    costs = gap_cost("--gap-open", gap_open, 12), gap_cost("--gap-extend", gap_extend, 4)
    return Scoring(nucleotide_matrix(), *costs)


def gap_cost(option: str, cost: int | None, default: int) -> int:
    if cost is not None and cost not in range(HIGHEST_GAP_COST + 1):
        raise UsageError(
            f"{option} is a cost, a whole number from 0 to {HIGHEST_GAP_COST}, not {cost}"
        )
    return default if cost is None else int(cost)
