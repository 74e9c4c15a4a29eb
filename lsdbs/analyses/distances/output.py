"""Writes distances to their output as they are computed."""

from collections.abc import Callable
from pathlib import Path

from lsdbs.analyses.distances import text
from lsdbs.analyses.distances.bands import Stream, gathered
from lsdbs.analyses.distances.options import Options
from lsdbs.formats.extensions import choose_format
from lsdbs.formats.fasta import identifier
from lsdbs.formats.files import PathLike, extension
from lsdbs.formats.outputs import is_stream, write_text
from lsdbs.master.records import Run
from lsdbs.results.provenance import Kind, Provenance
from lsdbs.results.table import Column
from lsdbs.trees.clustering import join_neighbours
from lsdbs.trees.newick import to_newick

FORMATS = ("phylip", "table", "hdf5", "newick")
KIND = Kind(
    "lsdbs distances",
    1,
    Options,
    facts=("/",),
    inputs={"sequences": {"title": Column(str), "length": Column(int)}},
)


def names_of(provenance: Provenance[Options]) -> list[str]:
    return list(map(identifier, provenance.inputs["sequences"]["title"].tolist()))


def choose_outfmt(path: PathLike, outfmt: str | None) -> str:
    if outfmt is None and extension(path) == ".tsv":
        return "table"
    return choose_format(path, outfmt, FORMATS)


def write_distances(
    path: PathLike,
    outfmt: str,
    provenance: Provenance[Options],
    stream: Stream,
    report: Callable[[], Run],
) -> None:
    names = names_of(provenance)
    if outfmt == "hdf5":
        from lsdbs.results import hdf5  # h5py is slow to import

        with hdf5.create(path, KIND, provenance) as writer:
            with writer.edit() as file:
                file.create_dataset("distances", (len(names) * (len(names) - 1) // 2,), "<f8")
            for band, distances in stream:
                with writer.edit() as file:
                    file["distances"][band.pairs] = distances
            writer.end(report())
        return
    with write_text(path) as out:
        if outfmt == "newick":
            out.write(to_newick(join_neighbours(gathered(stream, len(names)), len(names)), names))
        elif outfmt == "table":
            text.write_table(out, names, stream)
        else:
            scratch = None if is_stream(path) else str(Path(path).parent)
            text.write_phylip(out, names, stream, scratch)
