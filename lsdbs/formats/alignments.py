"""Reads sequences from FASTA, or from the formats that alignments are kept in."""

import io
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import groupby
from statistics import mode
from typing import Any

from lsdbs.errors import LsdbsError
from lsdbs.formats.fasta import PHYLIP_OPENING, split_records
from lsdbs.formats.files import PathLike, describe, read_text

_SIGNATURES = {
    "Stockholm": re.compile(r"# STOCKHOLM"),
    "Clustal": re.compile(r"(CLUSTAL|MUSCLE|PROBCONS|Kalign)\b"),
    "PIR": re.compile(r">(P1|F1|DL|DC|RL|RC);"),
    "PHYLIP": PHYLIP_OPENING,
}
_PARSER_ERRORS = ValueError, AssertionError, LookupError, TypeError  # of Biopython's parsers


def read_records(path: PathLike) -> Iterable[tuple[str, str]]:
    """Returns each record's header, and its residues and gaps as they are written."""
    return parse_records("".join(read_text(path)), describe(path))


def parse_records(text: str, source: str) -> Iterable[tuple[str, str]]:
    kind = next(
        (kind for kind, opening in _SIGNATURES.items() if opening.match(text.lstrip())), None
    )
    if kind is None:
        return split_records([text], source)
    file = io.StringIO(text.lstrip())
    try:
        return [(_header(record), str(record.seq)) for record in _parse(file, kind)]
    except _PARSER_ERRORS as error:
        said = " ".join(str(error).split())[:200] if type(error) is ValueError else ""
        why = said.replace("record found in handle", "alignment") or "its lines do not fit together"
        reached = text[: len(text) - len(file.read())].rstrip().count("\n") + 1
        line = _uneven_line(text) if kind in ("Stockholm", "Clustal") else None
        raise LsdbsError(
            f"{source}: line {line or reached}: cannot be read as {kind}: {why}"
        ) from None


def line_of(text: str, index: int, header: str, character: str = "") -> int:
    """Returns the line where a record starts, or first has `character`. Biopython keeps none."""
    lines = list(enumerate(text.split("\n"), 1))
    if starts := [number for number, line in lines if line.lstrip().startswith(">")]:
        first = starts[min(index, len(starts) - 1)]
        own = lines[first:] if character else lines[first - 1 :]
    else:
        own = [(number, line) for number, line in lines if line.split()[:1] == header.split()[:1]]
    return next((number for number, line in [*own, *lines] if character in line), 1)


def _uneven_line(text: str) -> int | None:
    """Returns the line of the first row whose width differs from the usual one in its block."""
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line[:1] != "#"]
    for is_block, rows in groupby(lines, lambda row: row[1][:1].strip() not in ("", "/")):
        fields = {number: line.split() for number, line in rows}
        widths = {
            n: len(f[1]) if f[1:] and "".join(f[2:] or "0").isdigit() else 0
            for n, f in fields.items()
        }
        if is_block and len(widths) > 1:
            usual = mode(widths.values())
            if odd := [number for number, width in widths.items() if width != usual]:
                return odd[0]
    return None


def _parse(file: io.StringIO, kind: str) -> Any:
    from Bio import AlignIO, SeqIO  # slow to import

    if kind == "PIR":
        return SeqIO.parse(file, "pir")
    if kind != "PHYLIP":
        return AlignIO.read(file, kind.lower())
    # Only the stated size tells where a name ends, and whether the rows are interleaved.
    text = file.getvalue()
    count, width = map(int, text.split(maxsplit=2)[:2])
    for dialect in "phylip-relaxed", "phylip", "phylip-sequential":
        with suppress(*_PARSER_ERRORS):
            alignment = AlignIO.read(io.StringIO(text), dialect)
            if alignment.get_alignment_length() == width:
                return alignment
    raise ValueError(f"it does not hold the {count:,} rows of {width:,} columns that it states")


def _header(record: Any) -> str:
    described = record.description not in ("", record.id)
    return f"{record.id} {record.description}" if described else str(record.id)
