"""A rooted binary tree. Nothing here recurses, since a tree may be as deep as it has leaves."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Self, TypeVar

Node = TypeVar("Node", bound=Hashable)


@dataclass(frozen=True)
class Tree:
    """The leaves are nodes 0 to n - 1, and the k-th join makes node n + k. The last is the root."""

    joins: list[tuple[int, int]]
    lengths: list[float]  # of the edge above each node
    support: list[int] | None = None  # of the edge above each join, in percent

    @classmethod
    def from_nodes(
        cls,
        root: Node,
        children: Callable[[Node], Iterable[tuple[Node, float]]],
        leaves: Mapping[Node, int],
    ) -> Self:
        """Converts any tree. Leaves not in `leaves` are pruned; polytomies join left to right."""
        joins: list[tuple[int, int]] = []
        lengths = [0.0] * (2 * len(leaves) - 1)
        walk, stack = [], [(root, 0.0)]
        while stack:
            node, length = stack.pop()
            below = list(children(node))
            walk.append((node, length, len(below)))
            stack += below
        made: list[int | None] = []  # the numbers of finished nodes that await their parent
        for node, length, count in reversed(walk):
            parts = [made.pop() for _ in range(count)][::-1]
            top = leaves.get(node)
            for part in parts:
                if top is not None and part is not None:
                    joins.append((top, part))
                    top = len(leaves) + len(joins) - 1
                elif top is None:
                    top = part
            if top is not None:
                lengths[top] += length
            made.append(top)
        lengths[-1] = 0.0
        return cls(joins, lengths)

    @property
    def leaves(self) -> int:
        return len(self.joins) + 1

    @property
    def root(self) -> int:
        return 2 * len(self.joins)

    def children(self, node: int) -> list[tuple[int, float]]:
        pair = self.joins[node - self.leaves] if node >= self.leaves else ()
        return [(child, self.lengths[child]) for child in pair]

    def preorder_edges(self) -> list[tuple[int, int]]:
        """Returns each edge as a parent and a child, after the edge above it."""
        joins = reversed(list(enumerate(self.joins, self.leaves)))
        return [(parent, child) for parent, pair in joins for child in pair]

    def sizes(self) -> list[int]:
        """Returns the number of leaves below each node."""
        sizes = [1] * self.leaves
        for a, b in self.joins:
            sizes.append(sizes[a] + sizes[b])
        return sizes

    def leftmost_leaves(self) -> list[int]:
        """Returns the position of each node's leftmost leaf among all leaves, left to right."""
        sizes, firsts = self.sizes(), [0] * len(self.lengths)
        for parent, (a, b) in reversed(list(enumerate(self.joins, self.leaves))):
            firsts[a], firsts[b] = firsts[parent], firsts[parent] + sizes[a]
        return firsts

    def pruned_to(self, kept: Iterable[int]) -> Self:
        """Returns the tree pruned to the leaves `kept`, which are renumbered in that order."""
        return self.from_nodes(self.root, self.children, {leaf: k for k, leaf in enumerate(kept)})
