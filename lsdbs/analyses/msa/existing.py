"""Reads the alignment that sequences are added to."""

import re
from collections.abc import Iterable

from lsdbs.analyses.msa.layout import Layout
from lsdbs.analyses.msa.output.stored import KIND, read_rows
from lsdbs.analyses.msa.rows import split_rows
from lsdbs.database.family import LONGEST
from lsdbs.errors import LsdbsError
from lsdbs.formats.alignments import read_records
from lsdbs.formats.alphabet import as_aligned
from lsdbs.formats.extensions import implied_format
from lsdbs.formats.fasta import Entry, check_records, identifier
from lsdbs.formats.files import PathLike, describe


def read_alignment(path: PathLike) -> tuple[list[Entry], Layout]:
    source = describe(path)
    entries = list(check_records(_records(path), source, LONGEST))
    if implied_format(path) == "a3m":
        rows = _expand_a3m([as_aligned(entry.body.replace(".", "")) for entry in entries])
    else:
        rows = [as_aligned(entry.body) for entry in entries]
    for entry, row in zip(entries, rows, strict=True):
        if len(row) != len(rows[0]):
            first, other = identifier(entries[0].header), identifier(entry.header)
            raise LsdbsError(
                f"{source}: is not aligned: {first} has {len(rows[0]):,} columns,"
                f" but {other} has {len(row):,}"
            )
    return entries, split_rows(rows)[1]


def _records(path: PathLike) -> Iterable[tuple[str, str]]:
    if implied_format(path) == "hdf5":
        from lsdbs.results.hdf5 import open_results  # h5py is slow to import

        with open_results(path, KIND) as store:
            rows = read_rows(store)
        return zip(rows.titles, rows, strict=True)
    return read_records(path)


def _expand_a3m(rows: list[bytes]) -> list[bytes]:
    """Pads A3M rows to one length, with gaps across from the insertions in lower case."""
    parts = [re.split(b"([^a-z])", row) for row in rows]
    if len(set(map(len, parts))) > 1:
        return rows
    widths = [max(map(len, column)) for column in zip(*parts, strict=True)]
    return [
        b"".join(part.ljust(width, b"-") for part, width in zip(row, widths, strict=True))
        for row in parts
    ]
