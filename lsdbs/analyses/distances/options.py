"""Declares the options of `distance`."""

from dataclasses import dataclass

from lsdbs.analyses.options import (
    ScoredOptions,
    alphabet_option,
    correction_option,
    gap_extend_option,
    gap_open_option,
    matrix_option,
    tree_option,
)
from lsdbs.formats.files import PathLike


@dataclass(frozen=True, eq=False)
class Options(ScoredOptions):
    tree: PathLike | None = tree_option()
    correct_distances: bool = correction_option("the distances")
    alphabet: str = alphabet_option()
    matrix: PathLike | None = matrix_option(None, "BLOSUM62; for DNA +5/-4")
    gap_open: int | None = gap_open_option("11 for BLOSUM62; 12 for DNA")
    gap_extend: int | None = gap_extend_option("1 for BLOSUM62; 4 for DNA")
