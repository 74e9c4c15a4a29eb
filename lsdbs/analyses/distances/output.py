"""Sends distances to their outputs as they come."""

from collections.abc import Callable
from pathlib import Path

from lsdbs.analyses.distances import text
from lsdbs.analyses.distances.bands import Stream, gathered
from lsdbs.analyses.distances.origin import Origin
from lsdbs.formats.choice import choose_format
from lsdbs.formats.files import PathLike, ending
from lsdbs.formats.outputs import is_stream, write_text
from lsdbs.master.records import Run
from lsdbs.trees.clustering import join_neighbours
from lsdbs.trees.newick import to_newick

FORMATS = ("phylip", "table", "hdf5", "newick")


def choose(path: PathLike, outfmt: str | None) -> str:
    if outfmt is None and ending(path) == ".tsv":
        return "table"
    return choose_format(path, outfmt, FORMATS)


def write_distances(
    path: PathLike, outfmt: str, origin: Origin, stream: Stream, report: Callable[[], Run]
) -> None:
    names = origin.names
    if outfmt == "hdf5":
        from lsdbs.analyses.distances import stored  # h5py is slow to import

        stored.write(path, origin, stream, report)
        return
    with write_text(path) as file:
        if outfmt == "newick":
            file.write(to_newick(join_neighbours(gathered(stream, len(names)), len(names)), names))
        elif outfmt == "table":
            text.write_table(file, names, stream)
        else:
            scratch = None if is_stream(path) else str(Path(path).parent)
            text.write_phylip(file, names, stream, scratch)
