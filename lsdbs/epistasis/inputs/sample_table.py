"""A table with a row for some of a study's samples, in any order, with or without a header."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from lsdbs.epistasis.inputs.genotypes import Sample
from lsdbs.errors import LsdbsError, UsageError
from lsdbs.formats.files import PathLike, describe
from lsdbs.formats.tables import Row, read_table
from lsdbs.formats.wording import counted, some

log = logging.getLogger("lsdbs")

_FAMILY = re.compile(r"#?(fid|fam(ily)?([ _-]?id)?)", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)
_ROWS_TO_TRY = 2000


class Column(NamedTuple):
    name: str
    cells: list[tuple[int, str]]  # a line and a text for each sample; both are empty without a row


def read_columns(path: PathLike, samples: list[Sample], wanted: Sequence[str]) -> list[Column]:
    """Those beside the ids, or those that are wanted by their headings."""
    name, rows, index = describe(path), read_table(path), _Index(samples)
    ids = _id_columns(rows, index)
    found: dict[int, Row] = {}
    for row in rows:
        if len(places := index.find(row, ids)) > 1:
            raise LsdbsError(
                f"{name}: line {row.line}: several samples have this id; add their FID"
            )
        if places and (other := found.setdefault(places[0], row)).cells != row.cells:
            raise LsdbsError(f"{name}: lines {other.line} and {row.line} are for the same sample")
    if not found:
        raise LsdbsError(f"{name}: no row has a sample's id, such as {samples[0].name}")

    width = max(len(row.cells) for row in found.values())
    if short := next((row for row in found.values() if len(row.cells) < width), None):
        raise LsdbsError(
            f"{name}: line {short.line}: has {len(short.cells)} columns, and not {width}"
        )
    first = min(row.line for row in found.values())
    headings = _headings([row for row in rows if row.line < first], width)
    if strangers := [row.line for row in rows if row.line > first and not index.find(row, ids)]:
        lines = f"{counted(len(strangers), 'row')}, first line {strangers[0]}"
        log.info("%s: no sample has the id of %s", name, lines)
    empty = Row(0, [])
    columns = [
        Column(
            heading or f"column {k + 1}",
            [(r.line, r.cell(k)) for r in (found.get(n, empty) for n in range(len(samples)))],
        )
        for k, heading in enumerate(headings)
        if k not in ids and not _FAMILY.fullmatch(heading) and (heading or k > ids[0])
    ]
    return _choose([each for each in columns if any(text for _, text in each.cells)], wanted, name)


class _Index:
    def __init__(self, samples: list[Sample]) -> None:
        self._places: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for place, sample in enumerate(samples):
            self._places[sample].append(place)
            self._places[sample.name,].append(place)

    def find(self, row: Row, ids: tuple[int, ...]) -> list[int]:
        """PLINK joins both ids with an underscore when it writes a VCF."""
        key = tuple(map(row.cell, ids))
        return self._places.get(key) or self._places.get(("_".join(key),), [])


def _id_columns(rows: list[Row], index: _Index) -> tuple[int, ...]:
    """A family's and a sample's side by side, or a sample's alone: whichever finds most samples."""
    tried = rows[:: len(rows) // _ROWS_TO_TRY + 1]
    width = max((len(row.cells) for row in tried), default=1)
    choices = [*((k, k + 1) for k in range(width - 1)), *((k,) for k in range(width))]
    return max(choices, key=lambda ids: len({p[0] for r in tried if (p := index.find(r, ids))}))


def _headings(above: list[Row], width: int) -> list[str]:
    """R writes none for its column of row names."""
    for row in reversed(above):
        has_numbers = any(map(_NUMBER.fullmatch, row.cells))
        if row.filled > 1 and len(row.cells) in (width, width - 1) and not has_numbers:
            return ["", *row.cells][-width:]
    return [""] * width


def _choose(columns: list[Column], wanted: Sequence[str], name: str) -> list[Column]:
    if not columns:
        raise LsdbsError(f"{name}: has ids, but no values")
    named = {column.name.lower(): column for column in columns}
    if lacking := [each for each in wanted if each.lower() not in named]:
        there = some([column.name for column in columns])
        raise UsageError(f"{name}: has no column {lacking[0]}, but {there}")
    return [named[each] for each in dict.fromkeys(map(str.lower, wanted))] or columns
