"""Results in HDF5. docs/reference.md describes the layout."""

from collections.abc import Iterator
from contextlib import AbstractContextManager

import h5py
import numpy as np

from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.output.columns import COLUMNS, values
from lsdbs.analyses.search.report import Detail, Listing, Origin, Report, Totals, paginate
from lsdbs.formats.files import PathLike
from lsdbs.master.records import Run
from lsdbs.results import hdf5
from lsdbs.results.run import read_run, write_run
from lsdbs.results.scoring import read_scoring, write_scoring

KIND = "lsdbs search results"
_VERSION = 1
_QUERIES_READ_AT_ONCE = 10_000


def create(path: PathLike) -> AbstractContextManager[hdf5.Editor]:
    return hdf5.create(path, KIND, _VERSION)


class Stored:
    detail = Detail.ROWS

    def __init__(self, edit: hdf5.Editor) -> None:
        self._edit = edit

    def begin(self, origin: Origin) -> None:
        with self._edit() as file:
            _write_origin(file, origin)

    def write(self, report: Report) -> None:
        opened = [query for query in report.queries if query.opens]
        queries: dict[str, hdf5.Values] = {
            "title": [query.title for query in opened],
            "sequence": [query.sequence for query in opened],
            "rounds": np.array([query.rounds for query in opened], np.int64),
            "length": np.array([query.length for query in opened], np.int64),
            "hits": np.array([query.hits for query in opened], np.int64),
            "cut_short": np.array([query.cut_short for query in opened], bool),
        }
        hits = {name: values(report, name) for name in COLUMNS}
        hits["query"] = np.array(report.for_each_hit(lambda query: query.number), np.int64)
        hits["subject"] = report.hits["subject"]
        with self._edit() as file:
            hdf5.append_rows(file, "queries", queries)
            hdf5.append_rows(file, "hits", hits)

    def end(self, run: Run) -> None:
        with self._edit() as file:
            write_run(file, run)


def read_summary(path: PathLike) -> tuple[Origin, Totals, Run]:
    with hdf5.open_existing(path, KIND, _VERSION) as file, hdf5.reading_from(path):
        return _read_origin(file), Totals().plus(_read_queries(file)), read_run(file)


def read_reports(path: PathLike) -> Iterator[Report]:
    held = ["subject", *(name for name, column in COLUMNS.items() if not column.derive)]
    with hdf5.open_existing(path, KIND, _VERSION) as file, hdf5.reading_from(path):
        rows = slice(0, 0)
        for page in paginate(_read_queries(file), Detail.ROWS):
            rows = slice(rows.stop, rows.stop + sum(len(query.places) for query in page))
            yield Report(page, {name: hdf5.read_rows(file["hits"][name], rows) for name in held})


def _read_queries(file: h5py.File) -> Iterator[Listing]:
    table = file["queries"]
    for first in range(0, len(table["title"]), _QUERIES_READ_AT_ONCE):
        rows = slice(first, first + _QUERIES_READ_AT_ONCE)
        texts = (hdf5.read_rows(table[name], rows) for name in ("title", "sequence"))
        numbers = (table[name][rows].tolist() for name in ("rounds", "hits", "cut_short"))
        yield from map(Listing, range(rows.start, rows.stop), *texts, *numbers)


def _write_origin(file: h5py.File, origin: Origin) -> None:
    options = origin.options
    file.attrs["lsdbs_version"] = origin.version
    file.create_group("options").attrs.update(options.settings(), filters=origin.filters)
    write_scoring(file, options.scoring)
    file.create_group("database").attrs.update(
        name=origin.database,
        sequences=origin.database_sequences,
        residues=origin.database_residues,
        checksum=origin.database_checksum,
    )


def _read_origin(file: h5py.File) -> Origin:
    options, database = file["options"].attrs, file["database"].attrs
    scoring = read_scoring(file)
    settings = {name: np.asarray(options[name]).tolist() for name in Options(scoring).settings()}
    settings["window"] = tuple(settings["window"])
    return Origin(
        file.attrs["lsdbs_version"],
        Options(scoring, **settings),
        database["name"],
        int(database["sequences"]),
        int(database["residues"]),
        database["checksum"],
        options["filters"],
    )
