"""Writes an alignment as one HTML page, which loads nothing and is readable without scripts."""

from html import escape
from pathlib import Path
from string import Template
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.msa.output.text import confidence_line
from lsdbs.analyses.msa.rows import AlignedRows
from lsdbs.formats.headers import MISSING_FIELD, organism
from lsdbs.formats.wording import counted_sequences
from lsdbs.trees.drawing import draw

TEMPLATE = Path(__file__).with_name("page.html")

_WIDEST_NAME = 32  # characters; the rest of a longer one shows on hovering


def write_page(file: TextIO, rows: AlignedRows) -> None:
    head, tail = map(Template, TEMPLATE.read_text(encoding="utf-8").split("$rows\n"))
    names, width = rows.names, rows.layout.width
    has_confidence = rows.layout.confidence is not None
    file.write(
        head.substitute(
            summary=f"{counted_sequences(len(rows), rows.alphabet)} in {width:,} columns",
            alphabet=rows.alphabet,
            width=width,
            name_width=min(max(12, *map(len, names)), _WIDEST_NAME),
            ruler="".join(f"{column:10}" for column in range(10, width + 1, 10)),
            conservation=_bars(rows.conservation()),
            confidence=_bars(np.nan_to_num(rows.confidence / 100)),
            certainty="has-confidence" if has_confidence else "",
        )
    )
    places = rows.tree.leftmost_leaves()
    for number, (name, title, row) in enumerate(zip(names, rows.titles, rows, strict=True)):
        confidence = confidence_line(rows.row_confidence(number)[rows.layout[number]])
        file.write(
            f'<div class="row" style="--place:{places[number]}">'
            f'<span class="name" title="{escape(title)}">{escape(name)}</span>'
            f'<code data-confidence="{confidence * has_confidence}">{row}</code></div>\n'
        )
    distances = "corrected distances" if rows.corrects_distances else "identities"
    support = " The numbers are bootstrap support, in percent." if rows.tree.support else ""
    organisms = [name * (name != MISSING_FIELD) for name in map(organism, rows.titles)]
    tree = draw(rows.tree, names, organisms)
    file.write(tail.substitute(tree=tree, distances=distances, support=support))


def _bars(heights: NDArray[np.float64]) -> str:
    """Returns the SVG path of a bar for each column, of a height from 0 to 1."""
    return f"M0 1{''.join(f'V{1 - height:.2f}h1' for height in heights.tolist())}V1z"
