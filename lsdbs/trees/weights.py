"""The root and the sequence weights of Thompson, Higgins and Gibson (1994)."""

import math

import numpy as np
from numpy.typing import NDArray

from lsdbs.trees.tree import Tree

_LEAST_WEIGHT = 1e-3  # in the tree's own unit of length


def balanced(tree: Tree) -> Tree:
    """Reroots a tree where the leaves on either side are on average equally far away."""
    if tree.leaves < 3:
        return tree
    lengths, sizes = [max(length, 0.0) for length in tree.lengths], tree.sizes()
    edges = tree.preorder_edges()
    below = [0.0] * len(lengths)  # the sum of the distances to a node's own leaves
    for parent, child in reversed(edges):
        below[parent] += below[child] + sizes[child] * lengths[child]
    total, places = below.copy(), []  # and to all leaves
    for parent, child in edges:
        others = tree.leaves - sizes[child]
        total[child] = total[parent] + (others - sizes[child]) * lengths[child]
        inner, outer = below[child] / sizes[child], (total[child] - below[child]) / others
        wanted = (outer - inner) / 2
        height = min(max(wanted, 0.0), lengths[child])
        places.append((abs(wanted - height), inner + outer, child, parent, height))
    *_, lower, upper, height = min(places)

    parents = {child: parent for parent, child in edges}

    def next_steps(step: tuple[int, int]) -> list[tuple[tuple[int, int], float]]:
        """Returns the steps away from the new root. A step is a node and its predecessor."""
        node, origin = step
        if node < 0:
            return [((lower, upper), height), ((upper, lower), lengths[lower] - height)]
        ways = [(child, lengths[child]) for child, _ in tree.children(node)]
        ways += [(parents[node], lengths[node])] if node in parents else []
        return [((other, node), length) for other, length in ways if other != origin]

    return Tree.from_nodes((-1, -1), next_steps, {(k, parents[k]): k for k in range(tree.leaves)})


def leaf_weights(tree: Tree) -> NDArray[np.float64]:
    """Returns weights that sum to 1, by sharing each edge's length among the leaves below it."""
    sizes, weights = tree.sizes(), [0.0] * len(tree.lengths)
    for parent, child in tree.preorder_edges():
        weights[child] = weights[parent] + max(tree.lengths[child], 0.0) / sizes[child]
    floored = np.maximum(weights[: tree.leaves], _LEAST_WEIGHT)
    return floored / math.fsum(floored)
