"""From `-o` and `--outfmt` to an output."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from lsdbs.analyses.epistasis.report import TABLE, Origin, Output, Totals, table_rows
from lsdbs.formats.choice import choose_format
from lsdbs.formats.files import PathLike
from lsdbs.formats.outputs import write_text
from lsdbs.kernels.snps import Records
from lsdbs.master.records import Run

PAGE_ROWS = 1 << 16


def choose(path: PathLike, outfmt: str | int | None) -> str:
    return choose_format(path, outfmt, ("table", "hdf5"))


class Table:
    def __init__(self, file: TextIO, origin: Origin) -> None:
        self._file, self._origin = file, origin
        file.write("\t".join(TABLE) + "\n")

    def write(self, findings: Records) -> None:
        for first in range(0, len(findings), PAGE_ROWS):
            self._file.write(table_rows(self._origin, findings[first : first + PAGE_ROWS]))

    def end(self, totals: Totals, run: Run) -> None:
        pass


@contextmanager
def open_output(path: PathLike, outfmt: str, origin: Origin) -> Iterator[Output]:
    if outfmt == "hdf5":
        from lsdbs.analyses.epistasis import stored  # h5py is slow to import

        with stored.create(path) as edit:
            yield stored.Stored(edit, origin)
    else:
        with write_text(path) as file:
            yield Table(file, origin)
