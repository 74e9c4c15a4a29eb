"""Builds trees from distances."""

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels.joins import NeighbourJoining
from lsdbs.trees.tree import Tree


def joining_bytes(leaves: int) -> int:
    return 8 * leaves * (leaves - 1) // 2


def join_neighbours(condensed: NDArray[np.float64], leaves: int) -> Tree:
    """Builds a neighbour-joining tree, and overwrites the distances.

    The tree is unrooted: its root node only halves the last edge.
    """
    joining, joins, lengths = NeighbourJoining(condensed, leaves), [], [0.0] * (2 * leaves - 1)
    for _ in range(leaves - 1):
        a, b, a_length, b_length = joining.next()
        joins.append((a, b))
        lengths[a], lengths[b] = a_length, b_length
    return Tree(joins, lengths)


def upgma(square: NDArray[np.float64], weights: NDArray[np.int64]) -> Tree:
    """Builds an average-linkage tree of weighted leaves, and overwrites the distances.

    It follows nearest-neighbour chains.
    """
    count = len(square)
    np.fill_diagonal(square, np.inf)
    nodes, sizes = list(range(count)), weights.tolist()  # for each row
    joins: list[tuple[int, int]] = []
    heights, lengths, chain = [0.0] * count, [0.0] * (2 * count - 1), [0]
    while len(joins) < count - 1:
        row = square[chain[-1]]
        nearest = int(row.argmin())
        if len(chain) < 2 or row[chain[-2]] > row[nearest]:
            chain.append(nearest)
            continue
        a, b = sorted([chain.pop(), chain.pop()])
        joins.append((nodes[a], nodes[b]))
        heights.append(float(square[a, b]) / 2)
        for child in joins[-1]:
            lengths[child] = heights[-1] - heights[child]
        mean = (square[a] * sizes[a] + square[b] * sizes[b]) / (sizes[a] + sizes[b])
        square[a] = square[:, a] = mean
        square[b] = square[:, b] = np.inf
        nodes[a], sizes[a] = len(heights) - 1, sizes[a] + sizes[b]
        chain = chain or [a]
    return Tree(joins, lengths)
