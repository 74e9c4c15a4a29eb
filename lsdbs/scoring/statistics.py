"""The published parameters behind BLAST's E-values and bit scores."""

import csv
from dataclasses import dataclass
from decimal import Context, Decimal
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Statistics:
    """The parameters of one scoring scheme. docs/algorithms.md has the formula."""

    lambda_: float
    k: float
    a: float
    b: float
    alpha: float
    beta: float
    sigma: float
    tau: float

    def bit_scores(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        return (self.lambda_ * scores - _ln(self.k)) / _ln(2)


class Ungapped(NamedTuple):
    lambda_: float
    k: float


def find_ungapped(matrix: str) -> Ungapped:
    row = _table()[matrix, "-", "-"]
    return Ungapped(row["lambda"], row["K"])


def find_statistics(matrix: str, gap_open: int, gap_extend: int) -> Statistics | None:
    row = _table().get((matrix, str(gap_open), str(gap_extend)))
    if row is None:
        return None
    ungapped = _table()[matrix, "-", "-"]
    twice_first_gap = 2 * (gap_open + gap_extend)
    return Statistics(
        lambda_=row["lambda"],
        k=row["K"],
        a=row["a"],
        b=twice_first_gap * (ungapped["a"] - row["a"]),
        alpha=row["alpha"],
        beta=twice_first_gap * (ungapped["alpha"] - row["alpha"]),
        sigma=row["sigma"],
        tau=twice_first_gap * (ungapped["alpha"] - row["sigma"]),
    )


def supported_gap_costs(matrix: str) -> list[str]:
    return [f"{o}/{e}" for name, o, e in _table() if name == matrix and o != "-"]


def _ln(x: float) -> float:
    """Returns the correctly rounded logarithm, since libm's differs between machines."""
    return float(Decimal(x).ln(Context(prec=40)))


@cache
def _table() -> dict[tuple[str, str, str], dict[str, float]]:
    lines = Path(__file__).with_name("statistics.tsv").read_text().splitlines()
    rows = csv.DictReader((line for line in lines if line[0] != "#"), delimiter="\t")
    return {
        (row.pop("matrix"), row.pop("open"), row.pop("extend")): {
            name: float(value) for name, value in row.items()
        }
        for row in rows
    }
