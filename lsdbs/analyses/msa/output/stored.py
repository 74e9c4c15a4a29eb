"""An alignment in HDF5. docs/reference.md describes the layout."""

from itertools import islice

from lsdbs.analyses.msa.origin import Origin
from lsdbs.analyses.msa.rows import Rows, take_apart
from lsdbs.formats.files import PathLike
from lsdbs.master.records import Run
from lsdbs.results import hdf5
from lsdbs.results.run import read_run, write_run

KIND = "lsdbs alignment"
_VERSION = 1
_CELLS_AT_ONCE = 1 << 23


def write(path: PathLike, rows: Rows, origin: Origin, run: Run) -> None:
    with hdf5.create(path, KIND, _VERSION) as edit:
        with edit() as file:
            file.attrs.update(lsdbs_version=origin.version, input_checksum=origin.checksum)
            file.create_group("options").attrs.update(
                method=origin.method,
                guide_tree=origin.guided,
                added=origin.added,
                alphabet=rows.alphabet,
            )
            lengths = rows.layout.lengths()
            hdf5.append_rows(file, "sequences", {"title": rows.titles, "length": lengths})
            hdf5.append_rows(file, "columns", {"conservation": rows.conservation()})
            write_run(file, run)
        texts = iter(rows)
        while some := list(islice(texts, 1 + _CELLS_AT_ONCE // rows.layout.width)):
            with edit() as file:
                hdf5.append_rows(file, "sequences", {"row": some})


def read(path: PathLike) -> tuple[Rows, Origin, Run]:
    with hdf5.open_existing(path, KIND, _VERSION) as file, hdf5.reading_from(path):
        options, titles = file["options"].attrs, hdf5.read_rows(file["sequences/title"])
        origin = Origin(
            file.attrs["lsdbs_version"],
            options["method"],
            bool(options["guide_tree"]),
            int(options["added"]),
            file.attrs["input_checksum"],
        )
        texts, step = file["sequences/row"], 1 + _CELLS_AT_ONCE // len(file["columns/conservation"])
        rows = (row for first in range(0, len(titles), step) for row in texts[first : first + step])
        return Rows(titles, *take_apart(rows), options["alphabet"]), origin, read_run(file)
