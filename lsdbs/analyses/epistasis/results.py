"""Defines `Interactions`, which is what `epistasis` returns."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Self

from lsdbs.analyses.epistasis.pages import COLUMNS, KIND, PairPage, PairTable, Totals
from lsdbs.analyses.epistasis.study import SAMPLE_REASONS, SNP_REASONS, describe_dropped
from lsdbs.formats.wording import counted, some
from lsdbs.results.base import TableResults
from lsdbs.results.rows import Row
from lsdbs.results.seal import Sealed
from lsdbs.results.table import Store
from lsdbs.results.writers import Writer

if TYPE_CHECKING:
    from lsdbs.results.hdf5 import Hdf5Store


class Interaction(Row):
    """An interaction is a pair of SNPs that passed. It has an attribute for each column."""

    __slots__ = ()

    _TABLE, _COLUMNS, _SHOWN = "pairs", COLUMNS, ("SNP1", "SNP2", "OR_INT", "STAT", "P")


class Interactions(TableResults[Interaction]):
    """Holds the pairs that pass, in SNP order. `len` counts them, and `str` is a summary.

    These come from `epistasis` and `read_results`. A run that wrote text has not kept its pairs.
    """

    _KIND, _ROW = KIND, Interaction
    _FORMATS: ClassVar = {"table": PairTable()}
    _totals: Totals

    def __len__(self) -> int:
        return self._totals.reported

    @property
    def tests(self) -> int:
        """Returns how many pairs were tested, whether they passed or not."""
        return self._totals.tests

    def __str__(self) -> str:
        facts, totals, options = self._describe(), self._totals, self._provenance.options
        dropped = dict(self._provenance.facts["dropped"])
        tests = f"{counted(totals.reported, 'pair')} with P <= {options.p_value:g}"
        tests += f" (the best; --top {options.top} cut the list short)" * totals.cut_short
        tests += f" of {counted(totals.tests, 'test')} {self._run.summary()}"
        skipped = f"; {counted(totals.untestable, 'pair has', 'pairs have')} no test"
        skipped += f", and {totals.near:,} lie within --min-distance" * bool(options.min_distance)
        samples = f"{counted(facts['cases'], 'case')} and {counted(facts['controls'], 'control')}"
        if names := facts["covariates"]:
            samples += f" with {counted(len(names), 'covariate')} ({some(names)})"
        samples += f", {describe_dropped(dropped, 'sample', SAMPLE_REASONS)}"
        snps = counted(facts["snps"], "SNP")
        snps += f", {describe_dropped(dropped, 'SNP', SNP_REASONS)}"
        threshold = f"Bonferroni threshold {totals.bonferroni:.3g}"
        threshold += ", unless these data chose the pairs" * (facts["choice"] == "pairs")
        return f"{tests}; {threshold}{skipped}; {samples}; {snps}"

    @classmethod
    def _from_file(cls, store: "Hdf5Store", file: Sealed) -> Self:
        totals = Totals(**store.attributes("totals"))
        return cls(store.provenance(), totals, store.run(), file)

    def _describe(self) -> dict[str, Any]:
        facts, inputs = self._provenance.facts, self._provenance.inputs
        phenotype, *covariates = inputs["traits"]["name"].tolist()
        return {
            **self._totals._asdict(),
            "bonferroni": self._totals.bonferroni,
            "snps": len(inputs["snps"]["name"]),
            **facts["samples"],
            "phenotype": phenotype,
            "covariates": covariates,
            "choice": facts["options"]["choice"],
            **{f"dropped_{reason}": count for reason, count in facts["dropped"].items()},
            **self._provenance.options.stored(),
        }

    def _read_pages(self, store: Store) -> Iterator[PairPage]:
        return PairPage.read(self._provenance, store)

    def _end(self, writer: Writer) -> None:
        writer.end(self._run, totals=self._totals._asdict())
