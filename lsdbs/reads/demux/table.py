"""Reads which sample has which tag, from QIIME's mapping file or any table that a lab keeps."""

import logging
import re
from collections.abc import Callable
from typing import NamedTuple

from lsdbs.errors import LsdbsError
from lsdbs.formats.fasta import clean_header
from lsdbs.formats.files import PathLike, describe
from lsdbs.formats.tables import Row, read_table

log = logging.getLogger("lsdbs")

LONGEST_TAG = 100

_TAG = re.compile(r"[ACGTU]+")
# Headings, in small letters and without what is neither a letter nor a digit.
_PRIMER_HEADING = re.compile(r".*(primer|linker|adapt).*")
_TAG_HEADING = re.compile(r".*(barcode|tag|index).*|mid.*|seq(uence)?")
_FORWARD_PRIMER_HEADING = re.compile(r"(linker|forward|fwd)?primer(seq|sequence)?")
_REVERSE_PRIMER_HEADING = re.compile(r"(reverse|rev)primer(seq|sequence)?")
_SAMPLE_HEADINGS = r"sampleid", r"sample(name)?", r"name", r"sample.*", r"id"  # best first


class TagTable(NamedTuple):
    samples: list[str]  # for each tag; a sample may have several
    tags: list[str]
    primers: list[str]  # those that it has a column for


def read_tags(path: PathLike) -> TagTable:
    name = describe(path)
    header, rows = _split(read_table(path), name)
    headings = [re.sub(r"[\W_]", "", cell).lower() for cell in header.cells]
    tag_column = _tag_column(headings, rows, name)
    sample_column = _sample_column(headings, rows, tag_column)
    lines: dict[str, int] = {}
    samples = []
    for row in rows:
        where, tag = f"{name}: line {row.line}", _letters(row.cell(tag_column)).replace("U", "T")
        if not _TAG.fullmatch(tag) or len(tag) > LONGEST_TAG:
            shown = repr(row.cell(tag_column)[:40])
            raise LsdbsError(f"{where}: {shown} is no tag of up to {LONGEST_TAG} A, C, G and T")
        if not (sample := clean_header(row.cell(sample_column))):
            raise LsdbsError(f"{where}: the tag {tag} has no sample")
        if lines.setdefault(tag, row.line) != row.line:
            raise LsdbsError(f"{where}: the tag {tag} is repeated, from line {lines[tag]}")
        samples.append(sample)
    patterns = _FORWARD_PRIMER_HEADING, _REVERSE_PRIMER_HEADING
    columns = [k for pattern in patterns for k, h in enumerate(headings) if pattern.fullmatch(h)]
    cells = (row.cell(column) for column in columns for row in rows)
    primers = dict.fromkeys(_letters(each) for cell in cells for each in cell.split(","))
    return TagTable(samples, list(lines), list(filter(None, primers)))


def _letters(cell: str) -> str:
    return "".join(cell.split()).upper()


def _looks_like_dna(cell: str) -> bool:
    """Even with a typing error, so that the row is refused and not passed over."""
    letters = _letters(cell)
    return len(letters) >= 3 and 4 * sum(map(letters.count, "ACGTU")) >= 3 * len(letters)


def _is_header(row: Row) -> bool:
    names = any(re.search(r"sample|name|\bid\b", cell, re.IGNORECASE) for cell in row.cells)
    tags = any(_TAG_HEADING.fullmatch(cell.lower()) for cell in row.cells)
    has_dna = any(
        _looks_like_dna(cell) and cell.lower() not in ("tag", "tags") for cell in row.cells
    )
    return row.filled > 1 and tags and not has_dna and (names or "tag" in map(str.lower, row.cells))


def _split(rows: list[Row], name: str) -> tuple[Row, list[Row]]:
    """The header, which may be empty, and the rows of tags. What stands above them is a title."""

    def has_tag(row: Row) -> bool:
        is_text = row.cells[0].startswith("#") or _is_header(row)
        return not is_text and row.filled > 1 and any(map(_looks_like_dna, row.cells))

    first = next((k for k, row in enumerate(rows) if has_tag(row)), None)
    if first is None:
        raise LsdbsError(f"{name}: no row has both a sample and a tag")
    above = [k for k in range(first) if _is_header(rows[k])]
    header, rows = (rows[above[-1]], rows[above[-1] + 1 :]) if above else (Row(0, []), rows[first:])
    for row in rows:
        if row.cells[0].startswith("#") and _TAG.fullmatch(_letters(row.cell(1))):
            log.warning("%s: line %d starts with '#', and is skipped", name, row.line)
    return header, [r for r in rows if not r.cells[0].startswith("#") and r.cells != header.cells]


def _tag_column(headings: list[str], rows: list[Row], name: str) -> int:
    width = max(len(row.cells) for row in rows)
    headings = headings + [""] * width
    columns = [
        k for k in range(width) if 2 * sum(_looks_like_dna(r.cell(k)) for r in rows) >= len(rows)
    ]
    preferences: list[Callable[[int], object]] = [
        lambda k: not _PRIMER_HEADING.fullmatch(headings[k]),
        lambda k: headings[k] == "tag",
        lambda k: _TAG_HEADING.fullmatch(headings[k]),
        lambda k: all(_TAG.fullmatch(_letters(row.cell(k))) for row in rows),
        lambda k: len({row.cell(k) for row in rows}) > 1,
    ]
    for prefers in preferences:
        columns = list(filter(prefers, columns)) or columns
    if not columns:
        raise LsdbsError(f"{name}: no column holds a tag in most of its rows")
    if len(columns) > 1:
        raise LsdbsError(
            f"{name}: columns {columns[0] + 1} and {columns[1] + 1} both hold tags;"
            " head the one beside the primer 'tag'"
        )
    return columns[0]


def _sample_column(headings: list[str], rows: list[Row], tag_column: int) -> int:
    """By its heading, or else the first that is filled."""
    others = [k for k in range(len(rows[0].cells)) if k != tag_column and rows[0].cell(k)]
    named = (
        k
        for pattern in _SAMPLE_HEADINGS
        for k, heading in enumerate(headings)
        if k != tag_column and re.fullmatch(pattern, heading)
    )
    return next(named, others[0] if others else len(rows[0].cells))
