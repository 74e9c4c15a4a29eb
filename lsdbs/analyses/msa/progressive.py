"""Aligns progressively: groups of sequences are joined along a tree, and keep their columns."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.msa.layout import Indices, Layout, counting, offsets
from lsdbs.kernels.joins import Places, Side
from lsdbs.master.progress import Progress, unwatched
from lsdbs.trees.tree import Tree

Summary = TypeVar("Summary")


class Moves(NamedTuple):
    """Gives the new column of each column of the two groups in a join."""

    a: Places
    b: Places
    width: int


class Joiner(Protocol[Summary]):
    """A joiner aligns two groups of sequences, from a summary that it keeps of each."""

    def leaf(self, sequence: int) -> Summary: ...

    def pair(self, a: Summary, b: Summary, sides: Callable[[], tuple[Side, Side]]) -> Places:
        """Returns, for each column of `a`, the column of `b` that it aligns with, or -1."""

    def merge(self, a: Summary, b: Summary, moves: Moves) -> Summary: ...


def align_along(
    tree: Tree,
    lengths: Indices,
    weights: NDArray[np.float32],
    joiner: Joiner[Summary],
    progress: Progress = unwatched,
) -> Layout:
    # Sequences are laid out in the tree's order, so that each group is a slice.
    firsts, sizes = tree.leftmost_leaves(), tree.sizes()
    order = np.argsort(firsts[: tree.leaves])
    places, edges = counting(lengths[order]), offsets(lengths[order])
    starts, weights = edges[firsts[: tree.leaves]], weights[order]
    widths = lengths.tolist()
    summaries: dict[int, Summary] = {}

    def side(node: int) -> Side:
        group = slice(firsts[node], firsts[node] + sizes[node])
        return Side(order[group], weights[group], places, starts, widths[node])

    def join(a: int, b: int) -> Summary:
        x, y = (summaries.pop(node) if node in summaries else joiner.leaf(node) for node in (a, b))
        moves = interleave(joiner.pair(x, y, lambda: (side(a), side(b))), widths[b])
        for node, move in (a, moves.a), (b, moves.b):
            if widths[node] < moves.width:
                residues = places[edges[firsts[node]] : edges[firsts[node] + sizes[node]]]
                residues[:] = move[residues]
        widths.append(moves.width)
        return joiner.merge(x, y, moves)

    for node, (a, b) in enumerate(tree.joins, tree.leaves):
        summaries[node] = join(a, b)
        progress((node + 1 - tree.leaves) / len(tree.joins))
    return Layout(places, edges, widths[-1]).take(np.argsort(order))


def interleave(partners: Places, b_width: int) -> Moves:
    """Numbers the columns of a join. Between matched ones, `a`'s come before `b`'s."""
    paired = partners >= 0
    b_alone = np.maximum.accumulate(partners) + 1 - np.cumsum(paired, dtype=np.int32)
    a = np.arange(len(partners), dtype=np.int32) + b_alone
    has_b = np.ones(len(partners) + b_width - np.count_nonzero(paired), bool)
    has_b[a[~paired]] = False
    return Moves(a, np.flatnonzero(has_b).astype(np.int32), len(has_b))
