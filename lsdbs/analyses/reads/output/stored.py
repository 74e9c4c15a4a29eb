"""Hits of reads in HDF5. docs/reference.md describes the layout."""

from collections.abc import Iterator
from contextlib import AbstractContextManager

import h5py
import numpy as np

from lsdbs.analyses.reads.batch import Batch
from lsdbs.analyses.reads.hits import HIT, Hits
from lsdbs.analyses.reads.options import CHOICES, FILTERS, Options
from lsdbs.analyses.reads.report import COLUMNS, Origin, Report, Totals
from lsdbs.formats.files import PathLike
from lsdbs.master.records import Run
from lsdbs.results import hdf5
from lsdbs.results.run import read_run, write_run
from lsdbs.results.scoring import read_scoring, write_scoring

KIND = "lsdbs read hits"
_VERSION = 1
_READS_AT_ONCE = 4096
_ROWS_AT_ONCE = 1 << 16
_AS_NUMBERS = str.maketrans({"M": " 0 ", "I": " 1 ", "D": " 2 "})


def create(path: PathLike) -> AbstractContextManager[hdf5.Editor]:
    return hdf5.create(path, KIND, _VERSION)


class Stored:
    def __init__(self, edit: hdf5.Editor, origin: Origin) -> None:
        self._edit = edit
        with edit() as file:
            file.attrs["lsdbs_version"] = origin.version
            file.create_group("options").attrs.update(origin.options.settings())
            write_scoring(file, origin.options.scoring)
            hdf5.append_rows(file, "references", _sequences(origin.references))
        self.write(Report.empty(origin))  # makes the tables

    def write(self, report: Report) -> None:
        reads, places = report.reads, report.numbers("read").astype(np.int64)
        counts = np.bincount(places, minlength=len(reads))
        more: dict[str, hdf5.Values] = {
            "qualities": reads.qualities or [""] * len(reads),
            "hits": counts,
        }
        hits = {name: report.values(name) for name in COLUMNS}
        hits["read_index"] = reads.first + places
        hits["reference_index"] = report.numbers("reference").astype(np.int64)
        with self._edit() as file:
            hdf5.append_rows(file, "reads", _sequences(reads) | more)
            hdf5.append_rows(file, "hits", hits)

    def end(self, run: Run) -> None:
        with self._edit() as file:
            write_run(file, run)


def read_summary(path: PathLike) -> tuple[Origin, Totals, Run]:
    with hdf5.open_existing(path, KIND, _VERSION) as file, hdf5.reading_from(path):
        stored = hdf5.attributes(file["options"])
        options = Options(
            read_scoring(file),
            **{name: stored[name] for name in CHOICES},
            minimums={name: least for name in FILTERS if (least := stored[f"min_{name}"])},
        )
        titles, letters = (hdf5.read_rows(file["references"][n]) for n in ("title", "sequence"))
        origin = Origin(file.attrs["lsdbs_version"], options, Batch(0, titles, letters, None))
        reads, sums = file["reads"], np.zeros(4, np.int64)
        for first in range(0, len(reads["hits"]), _ROWS_AT_ONCE):
            lengths, hits = (reads[n][first : first + _ROWS_AT_ONCE] for n in ("length", "hits"))
            sums += np.array([len(hits), lengths.sum(), np.count_nonzero(hits), hits.sum()])
        return origin, Totals(*sums.tolist()), read_run(file)


def read_reports(path: PathLike, origin: Origin) -> Iterator[Report]:
    with hdf5.open_existing(path, KIND, _VERSION) as file, hdf5.reading_from(path):
        table, reads, rows = file["reads"], slice(0, 0), slice(0, 0)
        while len(counts := table["hits"][reads.stop : reads.stop + _READS_AT_ONCE]):
            counts = counts[: 1 + counts.cumsum().searchsorted(_ROWS_AT_ONCE)]
            reads = slice(reads.stop, reads.stop + len(counts))
            rows = slice(rows.stop, rows.stop + int(counts.sum()))
            texts = [hdf5.read_rows(table[n], reads) for n in ("title", "sequence", "qualities")]
            batch = Batch(reads.start, *texts)
            yield Report(origin, batch, _read_hits(file["hits"], rows, batch))


def _sequences(batch: Batch) -> dict[str, hdf5.Values]:
    return {"title": batch.titles, "sequence": batch.letters, "length": batch.lengths}


def _read_hits(table: h5py.Group, rows: slice, reads: Batch) -> Hits:
    records = np.zeros(rows.stop - rows.start, HIT)
    for name in set(COLUMNS[3:]) & set(HIT.names or ()):
        records[name] = table[name][rows]
    records["read"] = table["read_index"][rows] - reads.first
    records["reference"] = table["reference_index"][rows]
    records["minus"] = minus = table["strand"][rows] == b"-"
    mirror = reads.lengths[records["read"]][minus] + 1
    start, end = records["read_start"][minus], records["read_end"][minus]
    records["read_start"][minus], records["read_end"][minus] = mirror - end, mirror - start
    cigars = hdf5.read_rows(table["cigar"], rows)
    records["runs"] = [sum(map(cigar.count, "MID")) for cigar in cigars]
    numbers = np.fromstring("".join(cigars).translate(_AS_NUMBERS), np.uint32, sep=" ")
    return Hits.in_turn(records, (numbers[::2] << 4 | numbers[1::2]).astype(np.uint32))
