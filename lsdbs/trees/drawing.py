"""Draws a tree as SVG."""

from collections.abc import Sequence
from html import escape

from lsdbs.trees.tree import Tree

_ROW, _DEPTH, _MARGIN, _CHARACTER = 16, 560, 8, 8  # pixels


def draw(tree: Tree, names: Sequence[str], organisms: Sequence[str]) -> str:
    """Returns the SVG of a tree with a scale bar. A negative branch length is drawn as zero."""
    depths = [0.0] * len(tree.lengths)
    for parent, child in tree.preorder_edges():
        depths[child] = depths[parent] + max(tree.lengths[child], 0)
    deepest = max(depths) or 1
    xs = [_MARGIN + depth / deepest * _DEPTH for depth in depths]
    ys = [(place + 2.5) * _ROW for place in tree.leftmost_leaves()[: tree.leaves]]
    bar = float(f"{deepest / 5:.1g}")
    bar_width = bar / deepest * _DEPTH
    strokes = [f"M{_MARGIN} {_ROW}h{bar_width:.1f}"]
    for node, (a, b) in enumerate(tree.joins, tree.leaves):
        ys.append((ys[a] + ys[b]) / 2)
        strokes.append(f"M{xs[a]:.1f} {ys[a]:.1f}H{xs[node]:.1f}V{ys[b]:.1f}H{xs[b]:.1f}")
    leaves = (
        escape(name) + f' <tspan class="organism">{escape(organism)}</tspan>' * bool(organism)
        for name, organism in zip(names, organisms, strict=True)
    )
    labels = [(_MARGIN + bar_width, _ROW, f"{bar:g}"), *zip(xs, ys, leaves, strict=False)]
    texts = (f'<text x="{x + 4:.1f}" y="{y + 4:.0f}">{text}</text>' for x, y, text in labels)
    # The root has no branch, and a branch to a single leaf is in every tree.
    sizes = tree.sizes()
    supports = (
        f'<text class="support" x="{xs[node] - 2:.1f}" y="{ys[node] - 2:.0f}">{support}</text>'
        for node, support in enumerate(tree.support or (), tree.leaves)
        if sizes[node] < tree.leaves - 1
    )
    ends = (x + _CHARACTER * len(f"{a} {b}") for x, a, b in zip(xs, names, organisms, strict=False))
    width = round(max(_MARGIN + _DEPTH, *ends)) + 2 * _MARGIN
    return (
        f'<svg width="{width}" height="{(tree.leaves + 3) * _ROW}">'
        f'<path d="{"".join(strokes)}"/>{"".join(texts)}{"".join(supports)}</svg>'
    )
