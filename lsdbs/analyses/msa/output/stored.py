"""Writes and reads an alignment's tables in an HDF5 results file."""

from itertools import islice
from typing import TYPE_CHECKING, Any

from lsdbs.analyses.msa.options import Options
from lsdbs.analyses.msa.rows import AlignedRows, split_rows
from lsdbs.formats.files import PathLike
from lsdbs.kernels.text import Texts
from lsdbs.master.records import Run
from lsdbs.results.provenance import Kind, Provenance
from lsdbs.results.table import Column, chunks

if TYPE_CHECKING:
    from lsdbs.results.hdf5 import Hdf5Store

KIND = Kind(
    "lsdbs alignment",
    1,
    Options,
    facts=("/", "options"),
    tables={
        "sequences": {"title": Column(str), "length": Column(int), "row": Column(str)},
        "columns": {"conservation": Column(float)},
    },
)
_CELLS_AT_ONCE = 1 << 23


def write_rows(
    path: PathLike, rows: AlignedRows, provenance: Provenance[Options], run: Run
) -> None:
    from lsdbs.results import hdf5  # h5py is slow to import

    texts, lengths = iter(rows), rows.layout.lengths()
    with hdf5.create(path, KIND, provenance) as writer:
        for part in chunks(len(rows), 1 + _CELLS_AT_ONCE // rows.layout.width):
            titles, aligned = rows.titles[part], list(islice(texts, part.stop - part.start))
            described: dict[str, Any] = {"title": Texts.of(titles), "length": lengths[part]}
            writer.append("sequences", described | {"row": Texts.of(aligned)})
        writer.append("columns", {"conservation": rows.conservation()})
        writer.end(run)


def read_rows(store: "Hdf5Store") -> AlignedRows:
    parts = chunks(store.count("sequences"), 1 + _CELLS_AT_ONCE // store.count("columns"))
    rows = (row for part in parts for row in store.read("sequences", part, ["row"])["row"].split())
    titles = store.read("sequences", names=["title"])["title"].tolist()
    return AlignedRows(titles, *split_rows(rows), store.attributes("options")["alphabet"])
