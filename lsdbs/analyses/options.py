"""The options that several analyses share."""

from dataclasses import dataclass
from typing import Any

from lsdbs.formats.alphabet import ALPHABETS
from lsdbs.options import Options, Range, Scope, option
from lsdbs.scoring.scheme import Scoring

NEARLY_ALL_BASES = "dna if the letters are nearly all A, C, G, T, U or N"


@dataclass(frozen=True, eq=False)
class ScoredOptions(Options):
    """Options with a substitution matrix and gap costs, which are stored as their `scoring`."""

    scoring: Scoring

    def identity(self) -> dict[str, object]:
        return self.scoring.identity() | super().identity()


def percentage(number: Any) -> float:
    """Checks a percentage. It refuses a fraction too, since 0.9 was surely meant as 90."""
    if 0 < (number := Range(0, 100, meaning := "a percentage, such as 90")(number)) < 1:
        raise ValueError(meaning)
    return float(number)


def matrix_option(default: str | None, usual: str = "BLOSUM62") -> Any:
    names = "BLOSUM45, 50, 62, 80 or 90; PAM30, 70 or 250"
    return option(default, f"{names}; or a file. [{usual}]", "NAME|FILE", scope=Scope.UPLOADED)


def gap_open_option(usual: str = "11 for BLOSUM62") -> Any:
    return option(None, f"A gap of k costs open + k * extend. [{usual}]", "N", scope=Scope.SERVED)


def gap_extend_option(usual: str = "1 for BLOSUM62") -> Any:
    return option(None, f"The cost of each position of a gap. [{usual}]", "N", scope=Scope.SERVED)


def alphabet_option(guess: str = NEARLY_ALL_BASES) -> Any:
    return option("auto", f"dna is RNA too. [auto: {guess}]", choices=ALPHABETS)


def tree_option() -> Any:
    return option(
        None, "Also write the neighbour-joining tree, as Newick.", "FILE", scope=Scope.LOCAL
    )


def correction_option(what: str) -> Any:
    return option(False, f"Correct {what} for repeated substitutions.")
