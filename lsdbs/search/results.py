"""The result of a search, as the API gives it."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from lsdbs.errors import UsageError
from lsdbs.formats.files import STANDARD, PathLike
from lsdbs.formats.frames import data_frame
from lsdbs.formats.outputs import claim, refuse_overwriting
from lsdbs.formats.seal import Sealed
from lsdbs.formats.wording import counted
from lsdbs.master.launch import is_leader
from lsdbs.master.records import Run
from lsdbs.search.output.choice import choose_destination
from lsdbs.search.output.columns import COLUMNS, choose_columns, values
from lsdbs.search.report import Detail, Origin, Report, Totals, Values

if TYPE_CHECKING:
    import pandas


class InMemory:
    """The output of a search that names none."""

    detail = Detail.ROWS

    def __init__(self) -> None:
        self.reports: list[Report] = []

    def begin(self, origin: Origin) -> None:
        pass

    def write(self, report: Report) -> None:
        self.reports.append(report)

    def end(self, run: Run) -> None:
        pass


class SearchResults:
    """Hits, by query and then by rank. `len` counts them, and `str` sums the search up.

    These come from `search` and `read_results`. A search that wrote text has not kept its hits.
    """

    def __init__(
        self, origin: Origin, totals: Totals, run: Run, source: list[Report] | Sealed | None
    ) -> None:
        self._origin, self._totals, self._run, self._source = origin, totals, run, source

    __iter__ = None  # or Python would try r[0], r[1]...

    def __len__(self) -> int:
        return self._totals.hits

    def __getitem__(self, column: str) -> Values:
        """One of --outfmt's columns: an array of numbers, or a list of strings."""
        return self._columns([str(column)])[column.lower()]

    def to_dataframe(self, columns: Sequence[str] | None = None) -> "pandas.DataFrame":
        """A row for each hit, with the columns that are named, or all. It needs pandas."""
        return data_frame(self._columns([*COLUMNS] if columns is None else columns))

    def write(self, output: PathLike = STANDARD, outfmt: str | int | None = None) -> None:
        """Writes what the search would have. Of several ranks, only the first does."""
        destination = choose_destination(output, outfmt, self._origin.options.mode)
        reports, inputs = (
            self._reports(),
            [self._source.path] if isinstance(self._source, Sealed) else [],
        )
        refuse_overwriting(output, inputs)
        if is_leader():
            with claim(destination.anchor), destination.open(self._totals.queries, inputs) as sink:
                sink.begin(self._origin)
                for report in reports:
                    sink.write(report)
                sink.end(self._run)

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

    def __repr__(self) -> str:
        return f"<SearchResults: {self}>"

    def _reports(self) -> Iterable[Report]:
        if self._source is None:
            raise UsageError("these hits went to a text output; search without one, or to HDF5")
        if isinstance(self._source, Sealed):
            from lsdbs.search.output.stored import read_reports  # h5py is slow to import

            return read_reports(self._source.unchanged())
        return self._source

    def _columns(self, names: Sequence[str]) -> dict[str, Values]:
        chosen = choose_columns(names.split() if isinstance(names, str) else list(names))
        parts = [[values(report, name) for name in chosen] for report in self._reports()]
        return {
            name: list(chain(*column)) if isinstance(column[0], list) else np.concatenate(column)
            for name, column in zip(chosen, zip(*parts, strict=True), strict=True)
        }
