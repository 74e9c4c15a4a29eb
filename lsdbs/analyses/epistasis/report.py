"""What a study's results are made of, and their columns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.epistasis.inputs.genotypes import Snp
from lsdbs.analyses.epistasis.options import Options
from lsdbs.analyses.epistasis.study import Study
from lsdbs.formats.wording import table_cell
from lsdbs.kernels.snps import PValues, Records
from lsdbs.kernels.text import Column, Fixed, Significant, Texts, join_columns
from lsdbs.master.records import Run
from lsdbs.version import VERSION

TABLE = ("CHR1", "SNP1", "CHR2", "SNP2", "OR_INT", "STAT", "P", "N", "NOTE")
COLUMNS = (*TABLE, "LOG10_P", "ALLELE1", "ALLELE2")
FIELDS = {"OR_INT": "odds_ratio", "STAT": "statistic", "N": "samples"}
FALSE_POSITIVE_RATE = 0.05  # for the Bonferroni threshold

_NAMES = {
    "CHR1": ("first", "chromosome"),
    "SNP1": ("first", "name"),
    "CHR2": ("second", "chromosome"),
    "SNP2": ("second", "name"),
}
_ALLELES = {"ALLELE1": ("first", "allele"), "ALLELE2": ("second", "allele")}
_NOTES = (".", "separation")
_DIGITS = 6


@dataclass(frozen=True, eq=False)
class Origin:
    version: str
    options: Options
    snps: list[Snp]
    checksum: str
    choice: str  # all, or the option that chose the pairs
    cases: int
    controls: int
    phenotype: str
    covariates: list[str]
    dropped: dict[str, int]

    @classmethod
    def of(cls, study: Study, options: Options, choice: str) -> Self:
        cases, samples = study.genotypes.cases, study.genotypes.samples
        traits = cases, samples - cases, study.phenotype, study.covariates
        return cls(VERSION, options, study.snps, study.checksum, choice, *traits, study.dropped)

    @cached_property
    def cells(self) -> dict[str, Texts]:
        fields = "chromosome", "name"
        return {f: Texts.of([table_cell(getattr(snp, f)) for snp in self.snps]) for f in fields}


class Totals(NamedTuple):
    reported: int
    tests: int
    untestable: int
    near: int
    cut_short: bool

    @property
    def bonferroni(self) -> float:
        return FALSE_POSITIVE_RATE / max(self.tests, 1)


class Output(Protocol):
    def write(self, findings: Records) -> None: ...

    def end(self, totals: Totals, run: Run) -> None: ...


def values(origin: Origin, findings: Records, column: str) -> NDArray[Any] | list[str]:
    if source := (_NAMES | _ALLELES).get(column):
        side, field = source
        return [getattr(origin.snps[place], field) for place in findings[side].tolist()]
    if column == "NOTE":
        return [_NOTES[lacks] for lacks in np.isnan(findings["odds_ratio"]).tolist()]
    if column in FIELDS:
        return findings[FIELDS[column]].copy()
    p_values = PValues.of(findings["statistic"])
    return p_values.floats() if column == "P" else p_values.log10()


def table_rows(origin: Origin, findings: Records) -> str:
    mantissas, exponents = PValues.of(findings["statistic"])
    distinct, places = np.unique(exponents, return_inverse=True)
    columns: list[Column] = []
    for side, field in _NAMES.values():
        columns += [origin.cells[field].take(findings[side]), "\t"]
    columns += [Significant(findings["odds_ratio"], _DIGITS), "\t"]
    columns += [Fixed(findings["statistic"], _DIGITS), "\t", Significant(mantissas, _DIGITS)]
    columns += [Texts.of([f"e{n}" if n else "" for n in distinct.tolist()]).take(places), "\t"]
    notes = Texts.of(_NOTES).take(np.isnan(findings["odds_ratio"]).astype(np.int64))
    return join_columns([*columns, findings["samples"], "\t", notes, "\n"])
