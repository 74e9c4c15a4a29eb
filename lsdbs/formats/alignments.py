"""Reads sequences from FASTA, or from the formats that alignments are kept in."""

import io
import re
from collections.abc import Iterable
from contextlib import suppress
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
    text, source = "".join(read_text(path)).lstrip(), describe(path)
    kind = next((kind for kind, opening in _OPENINGS.items() if opening.match(text)), None)
    if kind is None:
        return split_records([text], source)
    try:
        return [(_header(record), str(record.seq)) for record in _parse(text, kind)]
    except _FAILURES as error:
        why = " ".join(str(error).split())[:200] or "its lines do not fit together"
        raise LsdbsError(f"{source}: cannot be read as {kind}: {why}") from None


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
