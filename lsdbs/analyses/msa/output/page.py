"""Writes an alignment as one HTML page, which loads nothing and is readable without scripts."""

from html import escape
from pathlib import Path
from string import Template
from typing import TextIO

from lsdbs.analyses.msa.rows import AlignedRows
from lsdbs.formats.wording import counted_sequences
from lsdbs.trees.drawing import draw

TEMPLATE = Path(__file__).with_name("page.html")

_WIDEST_NAME = 32  # characters; the rest of a longer one shows on hovering


def write_page(file: TextIO, rows: AlignedRows) -> None:
    head, tail = map(Template, TEMPLATE.read_text(encoding="utf-8").split("$rows\n"))
    names, width = rows.names, rows.layout.width
    steps = (f"V{1 - share:.2f}h1" for share in rows.conservation().tolist())
    file.write(
        head.substitute(
            summary=f"{counted_sequences(len(rows), rows.alphabet)} in {width:,} columns",
            alphabet=rows.alphabet,
            width=width,
            name_width=min(max(12, *map(len, names)), _WIDEST_NAME),
            ruler="".join(f"{column:10}" for column in range(10, width + 1, 10)),
            conservation=f"M0 1{''.join(steps)}V1z",
        )
    )
    places = rows.tree.leftmost_leaves()
    for name, title, place, row in zip(names, rows.titles, places, rows, strict=False):
        file.write(
            f'<div class="row" style="--place:{place}">'
            f'<span class="name" title="{escape(title)}">{escape(name)}</span>'
            f"<code>{row}</code></div>\n"
        )
    file.write(tail.substitute(tree=draw(rows.tree, names)))
