"""The hits of reads, as the API gives them."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lsdbs.errors import UsageError
from lsdbs.formats.files import STANDARD, PathLike
from lsdbs.formats.frames import data_frame
from lsdbs.formats.outputs import claim, refuse_overwriting
from lsdbs.formats.seal import Sealed
from lsdbs.formats.wording import counted
from lsdbs.master.launch import is_leader
from lsdbs.master.records import Run
from lsdbs.reads.batch import Batch
from lsdbs.reads.hits import Hits
from lsdbs.reads.output.choice import choose, open_output
from lsdbs.reads.report import COLUMNS, Origin, Report, Totals

if TYPE_CHECKING:
    import pandas


class InMemory(list[Report]):
    """The output of a run that names none."""

    def write(self, report: Report) -> None:
        self.append(report)

    def end(self, run: Run) -> None:
        pass


class ReadHits:
    """Hits, by read and then by rank. `len` counts them, and `str` sums the run up.

    These come from `align` and `read_results`. A run that wrote another format than HDF5 has not
    kept its hits.
    """

    def __init__(
        self, origin: Origin, totals: Totals, run: Run, source: list[Report] | Sealed | None
    ) -> None:
        self._origin, self._totals, self._run, self._source = origin, totals, run, source

    __iter__ = None  # or Python would try r[0], r[1]...

    def __len__(self) -> int:
        return self._totals.hits

    def __getitem__(self, column: str) -> NDArray[Any] | list[str]:
        """One of the table's columns: an array of numbers, or a list of strings."""
        if column not in COLUMNS:
            raise UsageError(f"there is no column {column!r}; there are {' '.join(COLUMNS)}")
        nothing = Report(self._origin, Batch(0, [], [], None), Hits.join([]))
        parts = [report.values(column) for report in chain([nothing], self._reports())]
        return list(chain(*parts)) if isinstance(parts[0], list) else np.concatenate(parts)

    def to_dataframe(self, columns: Sequence[str] | None = None) -> "pandas.DataFrame":
        """A row for each hit, with the columns that are named, or all. It needs pandas."""
        names = columns.split() if isinstance(columns, str) else columns
        return data_frame({name: self[name] for name in (COLUMNS if names is None else names)})

    def write(self, output: PathLike = STANDARD, outfmt: str | None = None) -> None:
        """Writes what `align` would have. Of several ranks, only the first does."""
        chosen, reports = choose(output, outfmt), self._reports()
        refuse_overwriting(output, [self._source.path] if isinstance(self._source, Sealed) else [])
        if is_leader():
            with claim(output), open_output(output, chosen, self._origin) as sink:
                for report in reports:
                    sink.write(report)
                sink.end(self._run)

    def __str__(self) -> str:
        totals, origin = self._totals, self._origin
        cells = totals.letters * len(origin.options.strands) * int(origin.references.lengths.sum())
        reads = f"{totals.aligned:,} of {counted(totals.reads, 'read')}"
        kind = "" if origin.options.alphabet == "dna" else " of protein"
        return f"{counted(totals.hits, 'hit')} for {reads}{kind} {self._run.summary(cells)}"

    def __repr__(self) -> str:
        return f"<ReadHits: {self}>"

    def _reports(self) -> Iterable[Report]:
        if self._source is None:
            raise UsageError("these hits went to their output; align without one, or to HDF5")
        if isinstance(self._source, Sealed):
            from lsdbs.reads.output.stored import read_reports  # h5py is slow to import

            return read_reports(self._source.unchanged(), self._origin)
        return self._source
