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

_OPENINGS = {
    "Stockholm": re.compile(r"# STOCKHOLM"),
    "Clustal": re.compile(r"(CLUSTAL|MUSCLE|PROBCONS|Kalign)\b"),
    "PIR": re.compile(r">(P1|F1|DL|DC|RL|RC);"),
    "PHYLIP": PHYLIP_OPENING,
}
_FAILURES = ValueError, AssertionError, IndexError  # of Biopython's parsers


def read_records(path: PathLike) -> Iterable[tuple[str, str]]:
    """Each header, and its residues as they are written."""
    return parse_records("".join(read_text(path)), describe(path))


def parse_records(text: str, source: str) -> Iterable[tuple[str, str]]:
    kind = next((kind for kind, opening in _OPENINGS.items() if opening.match(text.lstrip())), None)
    if kind is None:
        return split_records([text], source)
    try:
        return [(_header(record), str(record.seq)) for record in _parse(text.lstrip(), kind)]
    except _FAILURES as error:
        why = " ".join(str(error).split())[:200] or "its lines do not fit together"
        line = _uneven_line(text) if kind in ("Stockholm", "Clustal") else None
        where = f"{source}: line {line}" if line else source
        raise LsdbsError(f"{where}: cannot be read as {kind}: {why}") from None


def line_of(text: str, index: int, header: str, character: str = "") -> int:
    """Where a record starts, or first has some character. Biopython does not say."""
    lines = list(enumerate(text.split("\n"), 1))
    if starts := [number for number, line in lines if line.lstrip().startswith(">")]:
        first = starts[min(index, len(starts) - 1)]
        own = lines[first:] if character else lines[first - 1 :]
    else:
        own = [(number, line) for number, line in lines if line.split()[:1] == header.split()[:1]]
    return next((number for number, line in [*own, *lines] if character in line), 1)


def _uneven_line(text: str) -> int | None:
    """The first row that is not a name and as many letters as most in its block have."""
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


def _parse(text: str, kind: str) -> Any:
    from Bio import AlignIO, SeqIO  # slow to import

    if kind == "PIR":
        return SeqIO.parse(io.StringIO(text), "pir")
    if kind != "PHYLIP":
        return AlignIO.read(io.StringIO(text), kind.lower())
    # Only the stated size tells where a name ends, and whether the rows are interleaved.
    count, width = map(int, text.split(maxsplit=2)[:2])
    for dialect in "phylip-relaxed", "phylip", "phylip-sequential":
        with suppress(*_FAILURES):
            alignment = AlignIO.read(io.StringIO(text), dialect)
            if alignment.get_alignment_length() == width:
                return alignment
    raise ValueError(f"it does not hold the {count:,} rows of {width:,} columns that it states")


def _header(record: Any) -> str:
    described = record.description not in ("", record.id)
    return f"{record.id} {record.description}" if described else str(record.id)
