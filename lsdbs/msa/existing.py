"""Reads the alignment that sequences are added to."""

import io
import re
from collections.abc import Iterable

from lsdbs.database.family import LONGEST
from lsdbs.errors import LsdbsError
from lsdbs.formats.alphabet import as_aligned
from lsdbs.formats.choice import implied_format
from lsdbs.formats.fasta import Entry, check_records, identifier, split_records
from lsdbs.formats.files import PathLike, describe, read_text
from lsdbs.msa.layout import Layout
from lsdbs.msa.rows import layout_of

_OPENINGS = {  # by Biopython's names
    "stockholm": re.compile(r"# STOCKHOLM"),
    "clustal": re.compile(r"(CLUSTAL|MUSCLE|PROBCONS|Kalign)\b"),
    "phylip-relaxed": re.compile(r"\d+[ \t]+\d+[ \t]*\n"),
}


def read_alignment(path: PathLike) -> tuple[list[Entry], Layout]:
    source = describe(path)
    entries = list(check_records(_records(path), source, LONGEST))
    rows = [as_aligned(entry.body) for entry in entries]
    for entry, row in zip(entries, rows, strict=True):
        if len(row) != len(rows[0]):
            first, other = identifier(entries[0].header), identifier(entry.header)
            raise LsdbsError(
                f"{source}: is not aligned: {first} has {len(rows[0]):,} columns,"
                f" but {other} has {len(row):,}"
            )
    return entries, layout_of(rows)


def _records(path: PathLike) -> Iterable[tuple[str, str]]:
    if implied_format(path) == "hdf5":
        from lsdbs.msa.output import stored  # h5py is slow to import

        rows = stored.read(path)[0]
        return zip(rows.titles, rows, strict=True)
    text = "".join(read_text(path)).lstrip()
    kind = next((kind for kind, opening in _OPENINGS.items() if opening.match(text)), None)
    if kind is None:
        return split_records([text], describe(path))

    from Bio import AlignIO  # slow to import

    try:
        records = AlignIO.read(io.StringIO(text), kind)
    except (ValueError, AssertionError, IndexError) as error:
        why = " ".join(str(error).split())[:200] or "its lines do not fit together"
        raise LsdbsError(f"{describe(path)}: cannot be read as {kind}: {why}") from None
    return [
        (r.id if r.description == r.id else f"{r.id} {r.description}", str(r.seq)) for r in records
    ]
