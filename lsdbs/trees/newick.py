"""Reads and writes trees in the Newick format."""

import io
import logging
import re
from collections.abc import Sequence
from typing import Any

from lsdbs.errors import LsdbsError
from lsdbs.formats.files import PathLike, describe, read_text
from lsdbs.formats.wording import counted
from lsdbs.trees.tree import Tree

log = logging.getLogger("lsdbs")

_SPECIAL = re.compile(r"""[\s()\[\]':;,"]""")


def to_newick(tree: Tree, names: Sequence[str]) -> str:
    """Formats a tree as unrooted, with three branches at the top, and any support as labels."""
    top = tree.children(tree.root)
    if tree.leaves > 2:
        (outer, _), (inner, _) = sorted(top)
        top = [*tree.children(inner), (outer, tree.lengths[outer] + tree.lengths[inner])]
    parts: list[str] = []
    stack: list[str | int] = [";\n", *_clade(top or [(0, 0.0)])]
    while stack:
        item = stack.pop()
        if isinstance(item, str):
            parts.append(item)
        elif item < tree.leaves:
            parts.append(_label(names[item]))
        else:
            stack += [str(tree.support[item - tree.leaves])] if tree.support else []
            stack += _clade(tree.children(item))
    return "".join(parts)


def read_newick(path: PathLike, names: Sequence[str]) -> Tree:
    """Reads the tree of these distinct names. Other leaves are pruned."""
    source, root = describe(path), _parse(path)
    numbers = {name: number for number, name in enumerate(names)}
    found: dict[int, Any] = {}
    stack, others = [root], 0
    while stack:
        clade = stack.pop()
        stack += clade.clades
        if clade.clades:
            continue
        name = clade.name or ""
        number = numbers.get(name, numbers.get(name.replace(" ", "_")))  # Newick's _ is a blank
        if number is None:
            others += 1
        elif found.setdefault(number, clade) is not clade:
            raise LsdbsError(f"{source}: has two leaves called {name}")
    if lacking := [name for name, number in numbers.items() if number not in found]:
        count = counted(len(lacking), "sequence")
        raise LsdbsError(f"{source}: has no leaf for {count}, first {lacking[0]}")
    if others:
        count = counted(others, "leaf names", "leaves name")
        log.warning("%s: %s no sequence, and cannot guide anything", source, count)
    return Tree.from_nodes(
        root,
        lambda clade: [(child, child.branch_length or 0.0) for child in clade.clades],
        {clade: number for number, clade in found.items()},
    )


def _parse(path: PathLike) -> Any:
    from Bio.Phylo import NewickIO  # slow to import

    text = "".join(read_text(path)).strip()
    if not text.startswith(("(", "[")):
        raise LsdbsError(f"{describe(path)}: is not a Newick tree, which starts with '('")
    try:
        trees = list(NewickIO.parse(io.StringIO(text)))
    except (NewickIO.NewickError, ValueError) as error:
        raise LsdbsError(f"{describe(path)}: is not a Newick tree: {error}") from None
    if len(trees) != 1:
        raise LsdbsError(f"{describe(path)}: must hold one Newick tree, but has {len(trees)}")
    return trees[0].root


def _clade(children: Sequence[tuple[int, float]]) -> list[str | int]:
    """Returns a clade's nodes and the text between them, in reverse order for a stack."""
    items: list[str | int] = []
    for node, length in children:
        items += ["," if items else "(", node, f":{length:z.6f}"]
    return [")", *reversed(items)]


def _label(name: str) -> str:
    return "'" + name.replace("'", "''") + "'" if _SPECIAL.search(name) else name
