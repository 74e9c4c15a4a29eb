"""Reads a list of sequences by id, accession or entry name: one column, or a single line."""

import logging

import numpy as np

from lsdbs.database.reader import Database
from lsdbs.database.selection import Integers
from lsdbs.errors import LsdbsError
from lsdbs.formats import headers
from lsdbs.formats.fasta import identifier
from lsdbs.formats.files import PathLike, describe
from lsdbs.formats.tables import LIST_ITEM, Row, read_list, split_list
from lsdbs.formats.wording import counted, some

log = logging.getLogger("lsdbs")


def listed_ordinals(path: PathLike, database: Database, name: str) -> Integers:
    """Returns the sorted ordinals of the listed sequences of the database that is called `name`."""
    source, rows = describe(path), [own for row in read_list(path) if (own := _ids_of(row)).cells]
    words = (word for row in rows for word in row.cells)
    found = _look_up(database, {each.lower() for w in words for each in (w, *LIST_ITEM.findall(w))})
    rows = split_list(rows, lambda word: word.lower() in found)
    columns = {k for _, row in rows for k, cell in enumerate(row) if cell.lower() in found}
    if not columns:
        raise LsdbsError(f"{source}: names no sequence of {name}")
    column = min(columns)
    ids = [row[column] for _, row in rows if row[column:]]
    ordinals = {ordinal for each in ids for ordinal in found.get(each.lower(), [])}
    for number, cell in ((number, cell) for number, row in rows for cell in row):
        if not ordinals.issuperset(found.get(cell.lower(), [])):
            raise LsdbsError(
                f"{source}: line {number}: {cell} is an id too; keep ids to one column"
            )
    if lacking := [each for each in ids if each.lower() not in found]:
        log.warning("%s: %s lacks %s: %s", source, name, counted(len(lacking), "id"), some(lacking))
    return np.array(sorted(ordinals), np.int64)


def _ids_of(row: Row) -> Row:
    """Cuts a FASTA header down to its id."""
    if not (text := " ".join(row.cells)).startswith(">"):
        return row
    return Row(row.line, [identifier(text[1:])] if LIST_ITEM.search(text[1:]) else [])


def _look_up(database: Database, words: set[str]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for ordinals in database.stretches():
        titles = database.headers_in(ordinals)
        for ordinal, title in zip(ordinals, titles, strict=True):
            names = {headers.entry_name(title)} - {headers.MISSING_FIELD}
            for name in map(str.lower, {identifier(title), headers.accession(title), *names}):
                if name in words:
                    found.setdefault(name, []).append(ordinal)
    return found
