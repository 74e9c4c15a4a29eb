"""The output of searches that share a pass: it gives each its own queries' hits."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import accumulate, groupby
from pathlib import Path

from lsdbs.analyses.search.output import stored
from lsdbs.analyses.search.report import Detail, Origin, Report, Totals
from lsdbs.analyses.search.results import SearchResults
from lsdbs.master.records import Run
from lsdbs.results.seal import Sealed

_HELD_BYTES = 4 << 20  # of a search; more go straight to its file
_HIT_BYTES = 500  # beside its rows


class _Part:
    """One search's hits."""

    def __init__(self, origin: Origin, path: Path, files: ExitStack) -> None:
        self._origin, self._path, self._files = origin, path, files
        self._reports: list[Report] = []
        self._bytes, self._totals = 0, Totals()
        self._stored: stored.Stored | None = None

    def write(self, report: Report) -> None:
        self._totals = self._totals.plus(query for query in report.queries if query.opens)
        self._bytes += sum(
            (len(q.places) + 1) * (_HIT_BYTES + 2 * q.length) for q in report.queries
        )
        self._reports.append(report)
        if self._bytes > _HELD_BYTES:
            if self._stored is None:
                self._stored = stored.Stored(self._files.enter_context(stored.create(self._path)))
                self._stored.begin(self._origin)
            while self._reports:
                self._stored.write(self._reports.pop(0))

    def end(self, run: Run) -> None:
        self._run = run
        if self._stored:
            self._stored.end(run)

    def results(self) -> SearchResults:
        source = Sealed.of(self._path) if self._stored else self._reports
        return SearchResults(self._origin, self._totals, self._run, source)


class Shared:
    detail = Detail.ROWS

    def __init__(self, counts: Sequence[int], paths: Sequence[Path], files: ExitStack) -> None:
        self._firsts, self._paths, self._files = [0, *accumulate(counts)], paths, files
        self._owners = [k for k, count in enumerate(counts) for _ in range(count)]

    def begin(self, origin: Origin) -> None:
        self._parts = [_Part(origin, path, self._files) for path in self._paths]

    def write(self, report: Report) -> None:
        rows = slice(0, 0)
        for owner, group in groupby(report.queries, lambda query: self._owners[query.number]):
            queries = [query._replace(number=query.number - self._firsts[owner]) for query in group]
            rows = slice(rows.stop, rows.stop + sum(len(query.places) for query in queries))
            hits = {name: column[rows] for name, column in report.hits.items()}
            self._parts[owner].write(Report(queries, hits))

    def end(self, run: Run) -> None:
        for part in self._parts:
            part.end(run)

    def results(self) -> list[SearchResults]:
        """Once the files are closed."""
        return [part.results() for part in self._parts]


@contextmanager
def shared_output(counts: Sequence[int], paths: Sequence[Path]) -> Iterator[Shared]:
    """For searches of so many queries."""
    with ExitStack() as files:
        yield Shared(counts, paths, files)
