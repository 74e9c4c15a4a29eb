"""A file that lists sequences by id, accession or entry name: one column, or a single line."""

import logging
import re
from collections.abc import Iterator

import numpy as np

from lsdbs.database.reader import Database
from lsdbs.database.selection import Integers
from lsdbs.errors import LsdbsError
from lsdbs.formats import headers
from lsdbs.formats.fasta import identifier
from lsdbs.formats.files import PathLike, describe, read_lines
from lsdbs.formats.wording import counted, some

log = logging.getLogger("lsdbs")

WORD = re.compile(r"""[^\s,;"]+""")


def listed_ordinals(path: PathLike, database: Database, name: str) -> Integers:
    source, texts = describe(path), dict(_read(path))
    wanted = {word.lower() for text in texts.values() for word in text.split() + WORD.findall(text)}
    found = _look_up(database, wanted)

    def cells(text: str) -> list[str]:  # an id may hold a comma
        parts = ([word] if word.lower() in found else WORD.findall(word) for word in text.split())
        return [cell for part in parts for cell in part]

    rows = [(number, cells(text)) for number, text in texts.items()]
    if len(rows) == 1:
        rows = [(rows[0][0], [cell]) for cell in rows[0][1]]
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


def _read(path: PathLike) -> Iterator[tuple[int, str]]:
    """Without comments, and of a FASTA header only the id."""
    for number, line in read_lines(path):
        text = line.strip()
        if WORD.search(text.removeprefix(">")) and not text.startswith("#"):
            yield number, identifier(text[1:]) if text.startswith(">") else text


def _look_up(database: Database, words: set[str]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for ordinals in database.stretches():
        titles = database.headers_in(ordinals)
        for ordinal, title in zip(ordinals, titles, strict=True):
            names = {headers.entry_name(title)} - {headers.LACKING}
            for name in map(str.lower, {identifier(title), headers.accession(title), *names}):
                if name in words:
                    found.setdefault(name, []).append(ordinal)
    return found
