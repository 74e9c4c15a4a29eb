"""Phenotypes and covariates, from the text of their cells."""

import logging
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsdbs.epistasis.inputs.genotypes import GenotypeFile
from lsdbs.epistasis.inputs.sample_table import Column, read_columns
from lsdbs.errors import LsdbsError, UsageError
from lsdbs.formats.files import PathLike, describe
from lsdbs.formats.wording import counted, some
from lsdbs.kernels.snp_pairs import MOST_COVARIATES, Floats

log = logging.getLogger("lsdbs")

_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", ".", "-", "?")
_MISSING_NUMBER = -9  # PLINK's
_WORDS = {
    **dict.fromkeys(("case", "affected", "yes", "true"), 2),
    **dict.fromkeys(("control", "unaffected", "no", "false"), 1),
}
_PHENOTYPE = re.compile(r"pheno(type)?1?|status|affect(ed|ion)|case.*", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


class Groups(NamedTuple):
    cases: NDArray[np.int64]  # their places in the file
    controls: NDArray[np.int64]
    covariates: Floats  # [covariate, each case and then each control]
    dropped: dict[str, int]


@dataclass(frozen=True)
class Traits:
    """Where they come from."""

    pheno: PathLike | None
    pheno_name: str | None
    covar: PathLike | None
    covar_name: str | Sequence[str] | None

    def __post_init__(self) -> None:
        if self.pheno_name and self.pheno is None:
            raise UsageError("--pheno-name needs --pheno")
        if self.covar_name and self.covar is None:
            raise UsageError("--covar-name needs --covar")

    def read(self, file: GenotypeFile) -> Groups:
        source = file.name if self.pheno is None else describe(self.pheno)
        status = _parse_phenotypes(self._phenotype(file, source), source)
        values = self._covariates(file)
        lacks = np.isnan(values).any(axis=0) & ~np.isnan(status)
        dropped = {"no_phenotype": int(np.isnan(status).sum()), "no_covariate": int(lacks.sum())}
        cases, controls = (np.flatnonzero((status == code) & ~lacks) for code in (1, 0))
        if not len(cases) or not len(controls):
            lacking = " and no ".join(
                ["cases"] * (not len(cases)) + ["controls"] * (not len(controls))
            )
            raise LsdbsError(
                f"{source}: has no {lacking}{' with all covariates' * bool(lacks.any())};"
                f" {dropped['no_phenotype']:,} of {len(status):,} samples have no phenotype"
            )
        covariates = _standardized(values[:, np.append(cases, controls)])
        if constant := len(values) - len(covariates):
            log.warning(
                "%s the same in all samples", counted(constant, "covariate is", "covariates are")
            )
        return Groups(cases, controls, covariates, dropped)

    def _phenotype(self, file: GenotypeFile, source: str) -> Column:
        if self.pheno is not None:
            wanted = [self.pheno_name] if self.pheno_name else []
            return _choose_phenotype(read_columns(self.pheno, file.samples, wanted), source)
        if file.phenotypes is None:
            raise UsageError(f"{source}: a VCF has no phenotypes, so give --pheno")
        return Column("", file.phenotypes)

    def _covariates(self, file: GenotypeFile) -> Floats:
        if self.covar is None:
            return np.empty((0, len(file.samples)))
        names = self.covar_name or []
        wanted = [name.strip() for name in (names.split(",") if isinstance(names, str) else names)]
        return _parse_covariates(
            read_columns(self.covar, file.samples, wanted), describe(self.covar)
        )


def _choose_phenotype(columns: list[Column], source: str) -> Column:
    named = [column for column in columns if _PHENOTYPE.fullmatch(column.name)]
    if len(columns) > 1 and len(named) != 1:
        first = (named or columns)[0].name
        log.warning("%s: %s is the phenotype; --pheno-name chooses another", source, first)
    return (named or columns)[0]


def _parse_phenotypes(column: Column, source: str) -> Floats:
    """1 for a case, 0 for a control, and NaN."""
    codes = []
    for line, text in column.cells:
        if (code := _WORDS.get(text.lower()) or _number(text)) is None:
            raise LsdbsError(f"{source}: line {line}: {text[:40]!r} is no phenotype; use 1 and 2")
        if code not in (0, 1, 2) and not math.isnan(code):
            raise LsdbsError(
                f"{source}: line {line}: the phenotype {text[:40]} is quantitative;"
                " this test needs controls (1) and cases (2)"
            )
        codes.append(code)
    if {0, 1} <= set(codes) and 2 not in codes:
        log.warning("%s: the phenotypes are 0 and 1, and are read as control and case", source)
        return np.array(codes, float)
    return np.array([code - 1 if code else math.nan for code in codes], float)


def _parse_covariates(columns: list[Column], source: str) -> Floats:
    """[covariate, sample], with NaN. A column of words gives one for each word but the first."""
    rows = [row for column in columns for row in _parse_covariate(column, source)]
    if len(rows) > MOST_COVARIATES:
        raise LsdbsError(f"{source}: has {len(rows)} covariates, and the most is {MOST_COVARIATES}")
    return np.array(rows)


def _standardized(covariates: Floats) -> Floats:
    """This changes no test, and keeps the fit well conditioned. The sums are exactly rounded."""
    rows = []
    for row in covariates:
        row = row / (np.abs(row).max() or 1)
        row = row - math.fsum(row.tolist()) / len(row)
        if row.min() < row.max():
            rows.append(row / math.sqrt(math.fsum((row * row).tolist()) / len(row)))
    return np.array(rows).reshape(-1, covariates.shape[1])


def _parse_covariate(column: Column, source: str) -> list[NDArray[np.float64]]:
    numbers = [_number(text) for _, text in column.cells]
    words = [cell for cell, number in zip(column.cells, numbers, strict=True) if number is None]
    if not words:
        commas = [cell for cell in column.cells if "," in cell[1]]
        if commas and all(_THOUSANDS.fullmatch(text) for _, text in commas):
            line, text = commas[0]
            raise LsdbsError(
                f"{source}: line {line}: the comma in {text} may mark thousands or decimals"
            )
        return [np.array(numbers)]
    if any(number is not None and not math.isnan(number) for number in numbers):
        line, text = words[0]
        raise LsdbsError(
            f"{source}: line {line}: {text[:40]!r} is among the numbers of {column.name}"
        )
    levels = sorted({text.lower() for _, text in words})
    if len(levels) > MOST_COVARIATES:
        raise LsdbsError(
            f"{source}: {column.name} is no covariate, with {some(levels)}; give --covar-name"
        )
    texts = np.array([text.lower() for _, text in column.cells])
    is_known = np.array([number is None for number in numbers])
    return [np.where(is_known, texts == level, math.nan) for level in levels[1:] or levels]


def _number(text: str) -> float | None:
    """NaN if it is missing, and None if it is no number."""
    if text.lower() in _MISSING:
        return math.nan
    try:
        number = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
    if not math.isfinite(number) or "_" in text:
        return None
    return math.nan if number == _MISSING_NUMBER else number
