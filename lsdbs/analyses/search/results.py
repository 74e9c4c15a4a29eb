"""The result of a search, as the API gives it."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from lsdbs.analyses.search.output.choice import Destination, choose_destination
from lsdbs.analyses.search.output.columns import COLUMNS, choose_columns, values
from lsdbs.analyses.search.report import Detail, Origin, Report, Totals
from lsdbs.formats.files import PathLike
from lsdbs.formats.outputs import claim
from lsdbs.formats.wording import counted
from lsdbs.master.records import Run
from lsdbs.results.base import Kept, TableResults, Values
from lsdbs.results.seal import Sealed


class KeptReports(Kept[Report]):
    detail = Detail.ROWS

    def begin(self, origin: Origin) -> None:
        pass


class SearchResults(TableResults[Report, Destination]):
    """Hits, by query and then by rank. `len` counts them, and `str` sums the search up.

    These come from `search` and `read_results`. A search that wrote text has not kept its hits.
    """

    _COLUMNS = tuple(COLUMNS)

    def __init__(
        self, origin: Origin, totals: Totals, run: Run, source: list[Report] | Sealed | None
    ) -> None:
        self._origin, self._totals, self._run, self._source = origin, totals, run, source

    def __len__(self) -> int:
        return self._totals.hits

    def __str__(self) -> str:
        totals, options = self._totals, self._origin.options
        whole = options.mode == "global" or not options.ranks_globally  # not just the windows
        summary = (
            f"{counted(totals.hits, 'hit')} for {counted(totals.queries, 'query', 'queries')}"
            f" {self._run.summary(totals.rows * self._origin.database_residues * whole)}"
        )
        if options.iterations > 1:
            mean = f"{totals.rounds / totals.queries:.1f} rounds a query"
            summary += f"; {counted(totals.rounds, 'round') if totals.queries == 1 else mean}"
        if self._origin.filters:
            summary += f"; the filters left {counted(self._origin.database_sequences, 'subject')}"
        if totals.cut_short:
            lists = counted(totals.cut_short, "list")
            summary += f"; --top {options.top} cut {lists} short"
        return summary

    def _names(self, columns: Sequence[str]) -> Sequence[str]:
        return choose_columns(columns)

    def _empty(self) -> list[Report]:
        return []  # each query is in a report, with hits or without

    def _values(self, part: Report, column: str) -> Values:
        return values(part, column)

    def _read(self, path: Path) -> Iterator[Report]:
        from lsdbs.analyses.search.output.stored import read_reports  # h5py is slow to import

        return read_reports(path)

    def _choose(self, output: PathLike, outfmt: str | int | None) -> Destination:
        return choose_destination(output, outfmt, self._origin.options.mode)

    def _write(self, output: PathLike, chosen: Destination, parts: Iterable[Report]) -> None:
        inputs = [self._source.path] if isinstance(self._source, Sealed) else []
        with claim(chosen.anchor), chosen.open(self._totals.queries, inputs) as sink:
            sink.begin(self._origin)
            for part in parts:
                sink.write(part)
            sink.end(self._run)
