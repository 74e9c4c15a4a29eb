"""Declares the options of `epistasis`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lsdbs import options
from lsdbs.errors import UsageError
from lsdbs.formats.files import PathLike
from lsdbs.kernels.snps import PValues
from lsdbs.options import Range, Scope, option


def _file(help: str) -> Any:
    return option(None, help, "FILE", scope=Scope.LOCAL)


@dataclass(frozen=True, eq=False)
class Options(options.Options):
    p_value: float = option(1e-4, "The highest P-value; 1 for all.", "X", check=Range(1e-290, 1))
    top: int = option(
        0, "Keep only the best N pairs. [0: all]", "N", check=Range(0, 10**7, whole=True)
    )
    maf: float = option(0.0, "The least minor allele frequency.", "X", check=Range(0, 0.5))
    geno: float = option(
        1.0, "The highest fraction of missing calls in a SNP.", "X", check=Range(0, 1)
    )
    min_distance: int = option(
        0,
        "Skip pairs of SNPs that are closer than this.",
        "BASES",
        check=Range(0, 10**10, whole=True),
    )
    all_chromosomes: bool = option(False, "Keep X, Y and MT (23, 24 and 26).")
    pheno: PathLike | None = _file("A table of ids and phenotypes. [the .fam's]")
    pheno_name: str | None = option(None, "The column of phenotypes.", "NAME", scope=Scope.LOCAL)
    covar: PathLike | None = _file("A table of ids and covariates. It is far slower.")
    covar_name: str | Sequence[str] | None = option(
        None, "The columns of covariates. [all]", "NAME,...", scope=Scope.LOCAL, multiple=True
    )
    snps: PathLike | None = _file("Test only the listed SNPs, against all others.")
    against: PathLike | None = _file("Test the SNPs of --snps only against these.")
    pairs: PathLike | None = _file("Test only the pairs of an earlier result.")
    plot: PathLike | None = _file("Draw the best pairs and a QQ plot: .png, .svg or .pdf.")
    screen: bool = option(
        True, "Rule pairs out by a quick bound. The output is the same.", scope=Scope.SERVED
    )

    def __post_init__(self) -> None:
        if self.against is not None and self.snps is None:
            raise UsageError("--against needs --snps")
        if self.pairs is not None and self.snps is not None:
            raise UsageError("give --pairs or --snps, but not both")

    @property
    def choice(self) -> str:
        """Returns the name of the option that chooses the pairs, or `all`."""
        return "pairs" if self.pairs is not None else "snps" if self.snps is not None else "all"

    def floor(self) -> float:
        """Returns the least statistic whose P-value passes."""
        low, high = 0.0, 2000.0 * (self.p_value < 1)
        while low < (middle := (low + high) / 2) < high:
            passes = PValues.of(np.array([middle])).floats()[0] <= self.p_value
            low, high = (low, middle) if passes else (middle, high)
        return high
