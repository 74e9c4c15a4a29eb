"""Formats values and tables for a terminal."""

from collections.abc import Collection, Iterator
from typing import Any


def table_lines(rows: list[dict[str, Any]], left: Collection[str] = ()) -> Iterator[str]:
    """Yields a header and the rows, in columns. Those named in `left` are aligned to the left."""
    names = list(rows[0])
    cells = [names, *([show(cell) for cell in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    sides = ["<" if name in left else ">" for name in names]
    for row in cells:
        yield "  ".join(map("{:{}{}}".format, row, sides, widths)).rstrip()


def show(value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"
        case list():
            return ", ".join(value) or "none"
        case low, high:
            return f"{low}-{high}"
    return str(value) or "none"
