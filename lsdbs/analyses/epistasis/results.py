"""The tests of SNP pairs, as the API gives them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from lsdbs.analyses.epistasis.output import choose, open_output
from lsdbs.analyses.epistasis.report import COLUMNS, Origin, Totals, values
from lsdbs.analyses.epistasis.study import SAMPLE_REASONS, SNP_REASONS, describe_dropped
from lsdbs.formats.files import PathLike
from lsdbs.formats.outputs import claim
from lsdbs.formats.wording import counted, some
from lsdbs.kernels.snps import FINDING, Records
from lsdbs.master.records import Run
from lsdbs.results.base import TableResults, Values
from lsdbs.results.seal import Sealed


class Interactions(TableResults[Records, str]):
    """The pairs that pass, in their SNPs' order. `len` counts them, and `str` sums the run up.

    These come from `epistasis` and `read_results`. A run that wrote text has not kept its pairs.
    """

    _COLUMNS = COLUMNS

    def __init__(
        self, origin: Origin, totals: Totals, run: Run, source: list[Records] | Sealed | None
    ) -> None:
        self._origin, self._totals, self._run, self._source = origin, totals, run, source

    def __len__(self) -> int:
        return self._totals.reported

    @property
    def tests(self) -> int:
        """How many pairs were tested, whether they passed or not."""
        return self._totals.tests

    def __str__(self) -> str:
        origin, totals, options = self._origin, self._totals, self._origin.options
        tests = f"{counted(totals.reported, 'pair')} with P <= {options.p_value:g}"
        tests += f" (the best; --top {options.top} cut the list short)" * totals.cut_short
        tests += f" of {counted(totals.tests, 'test')} {self._run.summary()}"
        skipped = f"; {counted(totals.untestable, 'pair has', 'pairs have')} no test"
        skipped += f", and {totals.near:,} lie within --min-distance" * bool(options.min_distance)
        samples = f"{counted(origin.cases, 'case')} and {counted(origin.controls, 'control')}"
        if names := origin.covariates:
            samples += f" with {counted(len(names), 'covariate')} ({some(names)})"
        samples += f", {describe_dropped(origin.dropped, 'sample', SAMPLE_REASONS)}"
        snps = counted(len(origin.snps), "SNP")
        snps += f", {describe_dropped(origin.dropped, 'SNP', SNP_REASONS)}"
        threshold = f"Bonferroni threshold {totals.bonferroni:.3g}"
        threshold += ", unless these data chose the pairs" * (origin.choice == "pairs")
        return f"{tests}; {threshold}{skipped}; {samples}; {snps}"

    def _empty(self) -> list[Records]:
        return [np.empty(0, FINDING)]

    def _values(self, part: Records, column: str) -> Values:
        return values(self._origin, part, column)

    def _read(self, path: Path) -> Iterator[Records]:
        from lsdbs.analyses.epistasis.stored import read_findings  # h5py is slow to import

        return read_findings(path)

    def _choose(self, output: PathLike, outfmt: str | int | None) -> str:
        return choose(output, outfmt)

    def _write(self, output: PathLike, chosen: str, parts: Iterable[Records]) -> None:
        with claim(output), open_output(output, chosen, self._origin) as sink:
            for part in parts:
                sink.write(part)
            sink.end(self._totals, self._run)
