"""Writes an alignment in a named format, and checks beforehand that the format can hold it."""

import logging
from collections.abc import Sequence
from typing import TextIO

from lsdbs.analyses.msa.options import Options
from lsdbs.analyses.msa.output import text
from lsdbs.analyses.msa.output.page import write_page
from lsdbs.analyses.msa.output.stored import write_rows
from lsdbs.analyses.msa.rows import AlignedRows
from lsdbs.database.family import Family, repeated_names
from lsdbs.errors import LsdbsError
from lsdbs.formats.fasta import identifier
from lsdbs.formats.files import PathLike
from lsdbs.formats.outputs import write_text
from lsdbs.master.memory import require_memory
from lsdbs.master.records import Run
from lsdbs.results.provenance import Provenance
from lsdbs.trees.clustering import joining_bytes
from lsdbs.trees.newick import to_newick

log = logging.getLogger("lsdbs")


def write_tree(file: TextIO, rows: AlignedRows) -> None:
    file.write(to_newick(rows.tree, rows.names))


_WRITERS = {
    "fasta": text.write_fasta,
    "clustal": text.write_clustal,
    "stockholm": text.write_stockholm,
    "phylip": text.write_phylip,
    "a3m": text.write_a3m,
    "html": write_page,
    "json": text.write_json,
    "newick": write_tree,
}
FORMATS = (*_WRITERS, "hdf5")

_MARKUP = {"stockholm": ("#", "//"), "clustal": ("CLUSTAL",)}  # what a row cannot start with


def check_names(outfmt: str, titles: Sequence[str]) -> None:
    """Refuses names that a format cannot hold, and notes if it drops their descriptions."""
    names = list(map(identifier, titles))
    if outfmt in _MARKUP:
        faults = [(name, "it is used twice") for name in repeated_names(titles)]
        markup = _MARKUP[outfmt]
        faults += [(name, "it reads as markup") for name in names if name.startswith(markup)]
        if faults:
            raise LsdbsError(
                f"{outfmt.title()} cannot hold the name {faults[0][0]}, since {faults[0][1]};"
                " rename it, or write FASTA"
            )
    if outfmt in ("clustal", "phylip") and names != list(titles):
        log.info("--outfmt %s holds each header's first word, and not its description", outfmt)


def check_tree_memory(outfmt: str, family: Family, memory: int) -> None:
    if outfmt in ("html", "newick"):
        needed = family.footprint + joining_bytes(len(family))
        what = f"the tree of {len(family):,} sequences"
        require_memory(memory, needed, what, "ask for no tree, and no HTML")


def write_alignment(
    path: PathLike, outfmt: str, rows: AlignedRows, provenance: Provenance[Options], run: Run
) -> None:
    if outfmt == "hdf5":
        write_rows(path, rows, provenance, run)
    else:
        with write_text(path) as file:
            _WRITERS[outfmt](file, rows)
