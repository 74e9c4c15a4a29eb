"""Writes an alignment's text formats."""

import json
import math
from itertools import count
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.msa.rows import GAP, AlignedRows
from lsdbs.formats.fasta import identifier

_LINE_WIDTH = 60  # columns

# Clustal marks a column with `:` or `.` if all of its residues are in one of these groups.
_STRONG = ("STA", "NEQK", "NHQK", "NDEQ", "QHRK", "MILV", "MILF", "HY", "FYW")
_WEAK = ("CSA", "ATV", "SAG", "STNK", "STPA", "SGND", "SNDEQK", "NDEQHK", "NEQHRK", "FVLIM", "HFY")


def write_fasta(file: TextIO, rows: AlignedRows) -> None:
    for title, row in zip(rows.titles, rows, strict=True):
        lines = [row[first : first + _LINE_WIDTH] for first in range(0, len(row), _LINE_WIDTH)]
        file.write("\n".join([f">{title}", *lines, ""]))


def write_json(file: TextIO, rows: AlignedRows) -> None:
    file.write(f'{{"alphabet": "{rows.alphabet}", "columns": {rows.layout.width}, "sequences": [')
    for number, (title, row) in enumerate(zip(rows.titles, rows, strict=True)):
        record: dict[str, object] = {"title": title, "row": row}
        if _has_confidence(own := rows.row_confidence(number)[rows.layout[number]]):
            record["confidence"] = own.astype(int).tolist()
        file.write("," * bool(number) + "\n" + json.dumps(record))
    file.write("]")
    if _has_confidence(rows.confidence):
        columns = [None if math.isnan(each) else int(each) for each in rows.confidence.tolist()]
        file.write(f',\n"confidence": {json.dumps(columns)}')
    file.write("}\n")


def write_clustal(file: TextIO, rows: AlignedRows) -> None:
    file.write("CLUSTAL multiple sequence alignment by lsdbs\n\n")
    labels, marks = _labels(rows), _conservation_line(rows)
    for first, block in zip(count(0, _LINE_WIDTH), rows.blocks(_LINE_WIDTH)):
        text, width = block.tobytes().decode(), block.shape[1]
        file.write("\n")
        for k, label in enumerate(labels):
            file.write(f"{label}{text[k * width : (k + 1) * width]}\n")
        file.write(f"{'':{len(labels[0])}}{marks[first : first + width]}\n")


def write_stockholm(file: TextIO, rows: AlignedRows) -> None:
    """Writes Stockholm. Its RF line marks the match states, for `hmmbuild --hand`."""
    file.write("# STOCKHOLM 1.0\n")
    labels = _labels(rows)
    for label, title in zip(labels, rows.titles, strict=True):
        if description := title.removeprefix(identifier(title)).strip():
            file.write(f"#=GS {label}DE {description}\n")
    file.write("\n")
    # All rows and annotations start in the same place, as HMMER writes them.
    has_confidence = _has_confidence(rows.confidence)
    margin = len(labels[0]) + len("#=GR  PP") * has_confidence
    for number, (name, row) in enumerate(zip(rows.names, rows, strict=True)):
        file.write(f"{name:{margin}}{row}\n")
        if _has_confidence(own := rows.row_confidence(number)):
            file.write(f"{f'#=GR {name} PP':{margin}}{confidence_line(own)}\n")
    if has_confidence:
        file.write(f"{'#=GC PP_cons':{margin}}{confidence_line(rows.confidence)}\n")
    reference = "".join(np.where(_match_states(rows), "x", "."))
    file.write(f"{'#=GC RF':{margin}}{reference}\n//\n")


def write_phylip(file: TextIO, rows: AlignedRows) -> None:
    file.write(f"{len(rows)} {rows.layout.width}\n")
    file.writelines(f"{label}{row}\n" for label, row in zip(_labels(rows), rows, strict=True))


def write_a3m(file: TextIO, rows: AlignedRows) -> None:
    """Writes A3M, with insertions in lower case. A stop has no case, and so becomes an X."""
    is_match = _match_states(rows)
    for title, written in zip(rows.titles, rows, strict=True):
        row = written.replace("*", "X")
        upper, lower = (np.frombuffer(case.encode(), "u1") for case in (row.upper(), row.lower()))
        letters = np.where(is_match, upper, lower)[is_match | (upper != GAP)]
        file.write(f">{title}\n{letters.tobytes().decode()}\n")


def confidence_line(percentages: NDArray[np.float64]) -> str:
    """Formats confidence as HMMER does: the nearest tenth, `*` from 95%, and `.` for NaN."""
    tenths = np.nan_to_num((percentages + 5) // 10, nan=-1).astype(int)
    return bytes(np.frombuffer(b"0123456789*.", np.uint8)[tenths]).decode()


def _has_confidence(percentages: NDArray[np.float64]) -> bool:
    return not np.isnan(percentages).all()


def _match_states(rows: AlignedRows) -> NDArray[np.bool_]:
    """Returns which columns are match states: those in which the first row has a residue."""
    is_match = np.zeros(rows.layout.width, bool)
    is_match[rows.layout[0]] = True
    return is_match


def _labels(rows: AlignedRows) -> list[str]:
    """Returns the names padded to one width, which suits strict PHYLIP if all are short."""
    names = rows.names
    width = max(10, *(len(name) + 1 for name in names))
    return [name.ljust(width) for name in names]


def _conservation_line(rows: AlignedRows) -> str:
    marks = np.full(rows.layout.width, " ")
    for mark, groups in ((".", _WEAK), (":", _STRONG)) if rows.alphabet == "protein" else ():
        for group in groups:
            marks[sum(rows.tallies.get(letter, 0) for letter in group) == len(rows)] = mark
    marks[rows.conservation() == 1] = "*"
    return "".join(marks)
