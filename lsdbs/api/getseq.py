import logging
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import overload

import numpy as np

from lsdbs.analyses.search.id_list import look_up
from lsdbs.api.calls import run_alone
from lsdbs.database.blast import as_database, files_behind
from lsdbs.database.reader import Database
from lsdbs.database.temporary import open_database
from lsdbs.errors import LsdbsError, UsageError
from lsdbs.formats.alphabet import decode
from lsdbs.formats.extensions import check_outputs, choose_format
from lsdbs.formats.files import PathLike, describe
from lsdbs.formats.outputs import claim, write_text
from lsdbs.formats.records import SequenceSource
from lsdbs.formats.tables import Row, read_list
from lsdbs.formats.wording import counted, some
from lsdbs.kernels.mappings import guarded
from lsdbs.master.hardware import Resources, allot, survey
from lsdbs.options import naming_keywords

log = logging.getLogger("lsdbs")

Entries = str | Iterable[str] | None
Pairs = list[tuple[str, str]]

_LINE_LETTERS = 60
_RECORDS_AT_ONCE = 1 << 16


@overload
def getseq(
    database: SequenceSource,
    entries: Entries = ...,
    output: None = ...,
    *,
    ids: PathLike | None = ...,
) -> Pairs: ...
@overload
def getseq(
    database: SequenceSource,
    entries: Entries = ...,
    output: PathLike = ...,
    *,
    ids: PathLike | None = ...,
) -> None: ...
@naming_keywords()
def getseq(
    database: SequenceSource,
    entries: Entries = None,
    output: PathLike | None = None,
    *,
    ids: PathLike | None = None,
) -> Pairs | None:
    """Gets the records that `entries` name, and then those that the file `ids` lists.

    It writes them to `output` as FASTA, or else returns (header, letters) pairs, which `search` and
    `msa` take. An id that is lacking raises LsdbsError, once the other records are written.
    """
    is_one = isinstance(entries, str) or not isinstance(entries, Iterable)
    words = [] if entries is None else [str(each) for each in ([entries] if is_one else entries)]

    def get() -> Pairs | None:
        if entries is None and ids is None:
            raise UsageError("give one or more ids, or --ids")
        path, pairs = as_database(database, "database"), None
        check_outputs(output, None, [*files_behind(path), *filter(None, [ids])])
        if output is not None:
            choose_format(output, None, ["fasta"])
        given = [Row(number, word.split()[:1]) for number, word in enumerate(words, 1)]
        lists = [("the ids", given)] if given else []
        lists += [] if ids is None else [(describe(ids), read_list(ids))]
        with ExitStack() as stack:
            if output is not None:
                stack.enter_context(claim(output))
            opened = _open(path)
            listed = [each for source, rows in lists for each in look_up(rows, source, opened)]
            records = _records(opened, [ordinal for _, own in listed for ordinal in own])
            if output is None:
                pairs = list(records)
            else:
                stack.enter_context(write_text(output)).writelines(map(_as_fasta, records))
        _refuse_lacking([*dict.fromkeys(word for word, own in listed if not own)], describe(path))
        return pairs

    return run_alone(get, {"database": database, "entries": words, "ids": ids})


def _open(path: PathLike) -> Database:
    (own,) = allot([survey(Resources(device="cpu"))])
    return guarded(open_database(path, own.memory))


def _records(database: Database, ordinals: list[int]) -> Iterator[tuple[str, str]]:
    for start in range(0, len(ordinals), _RECORDS_AT_ONCE):
        own, places = np.unique(ordinals[start : start + _RECORDS_AT_ONCE], return_inverse=True)
        headers, sequences = database.headers(own), database.sequences(own)
        database.check_sizes()
        yield from ((headers[place], decode(sequences[place])) for place in places.tolist())


def _as_fasta(record: tuple[str, str]) -> str:
    header, letters = record
    lines = (letters[k : k + _LINE_LETTERS] for k in range(0, len(letters), _LINE_LETTERS))
    return "\n".join([f">{header}", *lines, ""])


def _refuse_lacking(lacking: list[str], name: str) -> None:
    """Raises if ids are lacking. If its one line cannot name them all, each gets a warning."""
    if not lacking:
        return
    if some(lacking) != ", ".join(lacking):
        for word in lacking:
            log.warning("%s: lacks %s", name, word)
    raise LsdbsError(f"{name}: lacks {counted(len(lacking), 'id')}: {some(lacking)}")
