"""Writes and reads an alignment's tables in an HDF5 results file."""

from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from lsdbs.analyses.msa.options import Options
from lsdbs.analyses.msa.rows import AlignedRows, split_rows
from lsdbs.formats.files import PathLike
from lsdbs.kernels.text import Texts
from lsdbs.master.records import Run
from lsdbs.results.provenance import Kind, Provenance
from lsdbs.results.table import Column, chunks
from lsdbs.trees.tree import Tree

if TYPE_CHECKING:
    from lsdbs.results.hdf5 import Hdf5Store

KIND = Kind(
    "lsdbs alignment",
    1,
    Options,
    facts=("/", "options"),
    tables={
        "sequences": {"title": Column(str), "length": Column(int), "row": Column(str)},
        "columns": {"conservation": Column(float), "confidence": Column(float, default=np.nan)},
        "residues": {"confidence": Column(np.int8)},  # if the method has any
        "joins": {  # of the tree, if it has been bootstrapped
            **dict.fromkeys(["first", "second", "support"], Column(int)),
            **dict.fromkeys(["first_length", "second_length"], Column(float)),
        },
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
        writer.append(
            "columns", {"conservation": rows.conservation(), "confidence": rows.confidence}
        )
        if rows.layout.confidence is not None:
            writer.append("residues", {"confidence": rows.layout.confidence})
        if rows.given_tree and rows.given_tree.joins:
            writer.append("joins", _tabulate(rows.given_tree))
        writer.end(run)


def read_rows(store: "Hdf5Store") -> AlignedRows:
    parts = chunks(store.count("sequences"), 1 + _CELLS_AT_ONCE // store.count("columns"))
    rows = (row for part in parts for row in store.read("sequences", part, ["row"])["row"].split())
    titles = store.read("sequences", names=["title"])["title"].tolist()
    (letters, layout), options = split_rows(rows), store.provenance().options
    if store.has_rows("residues"):
        layout = replace(layout, confidence=store.read("residues")["confidence"])
    tree = _read_tree(store.read("joins")) if store.has_rows("joins") else None
    return AlignedRows(titles, letters, layout, options.alphabet, options.correct_distances, tree)


def _tabulate(tree: Tree) -> dict[str, Any]:
    joins = np.array(tree.joins, np.int64).T
    (first, second), lengths = joins, np.array(tree.lengths)[joins]
    nodes = {"first": first, "second": second, "support": np.array(tree.support, np.int64)}
    return nodes | {"first_length": lengths[0], "second_length": lengths[1]}


def _read_tree(joins: dict[str, Any]) -> Tree:
    lengths = np.zeros(2 * len(joins["first"]) + 1)
    for side in "first", "second":
        lengths[joins[side]] = joins[f"{side}_length"]
    pairs = zip(joins["first"].tolist(), joins["second"].tolist(), strict=True)
    return Tree(list(pairs), lengths.tolist(), joins["support"].tolist())
