"""The HTML that a notebook shows for results. It has no script, and users' text stays text."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import groupby

MOST_ROWS = 30
MOST_COLUMNS = 1000  # of an alignment

_BLOCK_COLUMNS = 80
_WIDEST_NAME = 32
# Residues that are alike share a colour, in the groups of Clustal X.
_GROUPS = {
    "protein": ("AILMFWVC", "KR", "DE", "NQST", "G", "P", "HY"),
    "dna": ("C", "TU", "", "A", "G"),
}
_COLOURS = ("#b4ccf7", "#f7aca6", "#e5b2e8", "#aee6ae", "#f8cb9c", "#ece88a", "#9fdfe0")


def table(caption: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        shown = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in shown)}</tr>"

    body = "".join(line("td", row) for row in rows)
    return _figure(caption, f"<table><thead>{line('th', headings)}</thead>{body}</table>")


def alignment(caption: str, names: Sequence[str], rows: Sequence[str], alphabet: str) -> str:
    """Returns the rows in blocks, with each residue on the colour of its group."""
    colours = {k: _COLOURS[n] for n, group in enumerate(_GROUPS[alphabet]) for k in group}
    width, lines = min(max(map(len, names)), _WIDEST_NAME), []
    for start in range(0, min(len(rows[0]), MOST_COLUMNS), _BLOCK_COLUMNS):
        for name, row in zip(names, rows, strict=True):
            letters = row[start : min(start + _BLOCK_COLUMNS, MOST_COLUMNS)]
            runs = groupby(letters, lambda letter: colours.get(letter.upper()))
            spans = (_coloured(escape("".join(run)), colour) for colour, run in runs)
            lines.append(f"{escape(name[:width].ljust(width))}  {''.join(spans)}")
        lines.append("")
    if len(rows[0]) > MOST_COLUMNS:
        caption += f"; the first {MOST_COLUMNS:,} columns are shown"
    return _figure(caption, "<pre>" + "\n".join(lines) + "</pre>")


def rows_shown(count: int) -> str:
    """Returns the end of a caption, for a result with so many rows."""
    return f"; the first {MOST_ROWS} are shown" if count > MOST_ROWS else ""


def _coloured(text: str, colour: str | None) -> str:
    return f'<span style="background:{colour};color:#000">{text}</span>' if colour else text


def _figure(caption: str, body: str) -> str:
    """The classes keep MathJax off a `$`. A byte that is not UTF-8 becomes `?`."""
    html = f'<div class="tex2jax_ignore mathjax_ignore"><p>{escape(caption)}</p>{body}</div>'
    return html.encode(errors="replace").decode()
