"""The hits of reads, as the API gives them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from lsdbs.analyses.reads.output.choice import choose, open_output
from lsdbs.analyses.reads.report import COLUMNS, Origin, Report, Totals
from lsdbs.formats.files import PathLike
from lsdbs.formats.outputs import claim
from lsdbs.formats.wording import counted
from lsdbs.master.records import Run
from lsdbs.results.base import TableResults, Values
from lsdbs.results.seal import Sealed


class ReadHits(TableResults[Report, str]):
    """Hits, by read and then by rank. `len` counts them, and `str` sums the run up.

    These come from `align` and `read_results`. A run that wrote another format than HDF5 has not
    kept its hits.
    """

    _COLUMNS = COLUMNS

    def __init__(
        self, origin: Origin, totals: Totals, run: Run, source: list[Report] | Sealed | None
    ) -> None:
        self._origin, self._totals, self._run, self._source = origin, totals, run, source

    def __len__(self) -> int:
        return self._totals.hits

    def __str__(self) -> str:
        totals, origin = self._totals, self._origin
        cells = totals.letters * len(origin.options.strands) * int(origin.references.lengths.sum())
        reads = f"{totals.aligned:,} of {counted(totals.reads, 'read')}"
        kind = "" if origin.options.alphabet == "dna" else " of protein"
        return f"{counted(totals.hits, 'hit')} for {reads}{kind} {self._run.summary(cells)}"

    def _empty(self) -> list[Report]:
        return [Report.empty(self._origin)]

    def _values(self, part: Report, column: str) -> Values:
        return part.values(column)

    def _read(self, path: Path) -> Iterator[Report]:
        from lsdbs.analyses.reads.output.stored import read_reports  # h5py is slow to import

        return read_reports(path, self._origin)

    def _choose(self, output: PathLike, outfmt: str | int | None) -> str:
        return choose(output, outfmt)

    def _write(self, output: PathLike, chosen: str, parts: Iterable[Report]) -> None:
        with claim(output), open_output(output, chosen, self._origin) as sink:
            for part in parts:
                sink.write(part)
            sink.end(self._run)
