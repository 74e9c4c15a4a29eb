"""Defines pages of tested pairs: their columns, their text, and their tables in HDF5."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from lsdbs.analyses.epistasis.options import Options
from lsdbs.analyses.epistasis.study import Study
from lsdbs.formats.wording import table_cell
from lsdbs.kernels.snps import PValues, Records
from lsdbs.kernels.text import Fixed, Significant, Texts, join_rows, table_lines
from lsdbs.results.provenance import Kind, Provenance
from lsdbs.results.table import Column, Store, chunks
from lsdbs.results.writers import Text, TextFormat

FALSE_POSITIVE_RATE = 0.05  # for the Bonferroni threshold

_NOTES = Texts.of([".", "separation"])
_DIGITS = 6
_PAGE_ROWS = 1 << 16
_FIELDS = {"OR_INT": "odds_ratio", "STAT": "statistic", "N": "samples"}  # of a finding
_SNPS = {
    "chromosome": Column(str),
    "name": Column(str),
    "position": Column(int),
    "allele": Column(str),
    "other_allele": Column(str),
}


def _of_snp(side: str, field: str) -> Column:
    return Column(str, lambda page: page.provenance.inputs["snps"][field][page[side]])


_PAIRS = {
    "CHR1": _of_snp("first", "chromosome"),
    "SNP1": _of_snp("first", "name"),
    "CHR2": _of_snp("second", "chromosome"),
    "SNP2": _of_snp("second", "name"),
    "OR_INT": Column(float),
    "STAT": Column(float),
    "P": Column(float, lambda page: PValues.of(page["STAT"]).floats()),
    "N": Column(int),
    "NOTE": Column(str, lambda page: _NOTES[np.isnan(page["OR_INT"]).astype(np.int64)]),
    "LOG10_P": Column(float, lambda page: PValues.of(page["STAT"]).log10()),
    "ALLELE1": _of_snp("first", "allele"),
    "ALLELE2": _of_snp("second", "allele"),
}
COLUMNS = tuple(_PAIRS)
KIND = Kind(
    "lsdbs interactions",
    1,
    Options,
    facts=("/", "options", "samples", "dropped"),
    inputs={"traits": {"name": Column(str)}, "snps": _SNPS},
    tables={"pairs": {**_PAIRS, "first": Column(np.int32), "second": Column(np.int32)}},
)


def provenance_of(study: Study, options: Options) -> Provenance[Options]:
    cases, samples = study.genotypes.cases, study.genotypes.samples
    facts: dict[str, dict[str, Any]] = {
        "/": {"input_checksum": study.checksum},
        "options": {"choice": options.choice},
        "samples": {"cases": cases, "controls": samples - cases},
        "dropped": study.dropped,
    }
    snps = {k: column.typed([getattr(snp, k) for snp in study.snps]) for k, column in _SNPS.items()}
    traits = {"name": Texts.of([study.phenotype, *study.covariates])}
    return Provenance(options, facts, {"traits": traits, "snps": snps})


class Totals(NamedTuple):
    reported: int
    tests: int
    untestable: int
    near: int
    cut_short: bool

    @property
    def bonferroni(self) -> float:
        return FALSE_POSITIVE_RATE / max(self.tests, 1)


@dataclass(frozen=True, eq=False)
class PairPage:
    """Holds some consecutive pairs. `page[name]` is any of their columns."""

    provenance: Provenance[Options]
    held: dict[str, Any]

    @classmethod
    def of(cls, provenance: Provenance[Options], findings: Records) -> Iterator[Self]:
        fields = _FIELDS | {"first": "first", "second": "second"}
        for rows in chunks(len(findings), _PAGE_ROWS):
            held = {name: findings[key][rows].copy() for name, key in fields.items()}
            yield cls(provenance, held)

    @classmethod
    def read(cls, provenance: Provenance[Options], store: Store) -> Iterator[Self]:
        for rows in chunks(store.count("pairs"), _PAGE_ROWS):
            yield cls(provenance, store.read("pairs", rows))

    def __len__(self) -> int:
        return len(self.held["STAT"])

    def __getitem__(self, column: str) -> Any:
        derive = KIND.tables["pairs"][column].derive
        return derive(self) if derive else self.held[column]

    def values(self, table: str, column: str) -> Any:
        return self[column]


class PairTable(TextFormat):
    """Writes PLINK's epistasis table, with the number of samples and a note added."""

    def head(self, provenance: Provenance[Options]) -> str:
        return "\t".join(COLUMNS[: COLUMNS.index("NOTE") + 1]) + "\n"

    def render(self, page: PairPage) -> Sequence[Text]:
        mantissas, exponents = PValues.of(page["STAT"])  # P may be too small for a float
        powers = join_rows(["e", exponents]).where(exponents != 0)
        columns = [
            *(page[name].map(table_cell) for name in COLUMNS[:4]),
            Significant(page["OR_INT"], _DIGITS),
            Fixed(page["STAT"], _DIGITS),
            join_rows([Significant(mantissas, _DIGITS), powers]),
            page["N"],
            page["NOTE"],
        ]
        return [table_lines(columns).data.data]
