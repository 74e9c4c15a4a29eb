"""Reads a multiple alignment to search with. Its first sequence is the query."""

import re

import numpy as np

from lsdbs.analyses.search.profiles.estimate import Stack
from lsdbs.errors import LsdbsError
from lsdbs.formats.alignments import line_of, parse_records
from lsdbs.formats.alphabet import END, FOREIGN, aligned_codes, as_aligned, encode
from lsdbs.formats.extensions import implied_format
from lsdbs.formats.fasta import Record, clean_header
from lsdbs.formats.files import PathLike, describe, read_text

_ANNOTATION = re.compile(r"(ss_(pred|conf|dssp)|sa_dssp|aa_(pred|dssp))\b")  # HH-suite's
_INSERTION = re.compile(r"[a-z.]+")


def read_alignment(path: PathLike) -> tuple[Record, Stack]:
    """Returns the query, and the other sequences' residues at each of its positions."""
    source, text = describe(path), "".join(read_text(path)).replace("\0", "")
    records = [
        (k, *r) for k, r in enumerate(parse_records(text, source)) if not _ANNOTATION.match(r[0])
    ]
    if len(records) == 1 and not records[0][1] and ">" not in text:  # bare rows, as PSICOV's
        records = [(k, "", row) for k, row in enumerate(records[0][2].split())]
    if not records:
        raise LsdbsError(f"{source}: holds no sequences")

    def fault(index: int, problem: str, character: str = "") -> LsdbsError:
        number, header, body = records[index]
        line = line_of(text, number, header or body, character)
        return LsdbsError(f"{source}: line {line}: {problem}")

    for index, (_, _, body) in enumerate(records):
        if FOREIGN in encode(body):
            character = next(c for c in body if FOREIGN in encode(c))
            raise fault(index, f"{character!r} is not an amino acid", character)
    bodies = [body for _, _, body in records]
    ragged = len({len(as_aligned(body)) for body in bodies}) > 1
    has_insertions = (ragged or implied_format(path) in ("a2m", "a3m")) and not bodies[0].islower()
    rows = [as_aligned(_INSERTION.sub("", body) if has_insertions else body) for body in bodies]
    for index, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise fault(
                index, f"this row has {len(row):,} columns, but the first has {len(rows[0]):,}"
            )

    query = encode(bodies[0])
    grid = aligned_codes(b"".join(rows)).reshape(len(rows), len(rows[0]))
    if (grid[0] == END).all():
        raise fault(0, "the first row is the query, but has no aligned letters")
    letters = as_aligned(bodies[0]).replace(b"-", b"").decode()
    aligned = [not (has_insertions and letter.islower()) for letter in letters]
    stack = np.full((len(rows) - 1, len(query)), END, np.uint8)
    stack[:, aligned] = grid[1:, grid[0] != END]
    return Record(clean_header(records[0][1]) or "unnamed_1", query), stack
