"""From --taxids, --exclude-taxids, --taxonomy and --ids to the subjects that they admit."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from lsdbs.database.reader import Database
from lsdbs.database.selection import Integers, Selection
from lsdbs.errors import LsdbsError, UsageError
from lsdbs.formats import headers
from lsdbs.formats.fasta import identifier
from lsdbs.formats.files import PathLike, describe, read_lines, short_name
from lsdbs.formats.taxonomy import Taxonomy
from lsdbs.formats.wording import counted, some

log = logging.getLogger("lsdbs")

Taxids = int | str | Iterable[int | str] | None

_SEPARATORS = re.compile(r"""[\s,;"]+""")
_TAXID = re.compile(r"(?:txid|taxon:|taxid:)?0*([1-9][0-9]{0,17})", re.IGNORECASE)


@dataclass(frozen=True)
class Filters:
    taxids: list[int]
    exclude_taxids: list[int]
    taxonomy: PathLike | None
    ids: PathLike | None

    @classmethod
    def parse(
        cls, taxids: Taxids, exclude_taxids: Taxids, taxonomy: PathLike | None, ids: PathLike | None
    ) -> Self:
        wanted, unwanted = _taxids("--taxids", taxids), _taxids("--exclude-taxids", exclude_taxids)
        if both := sorted({*wanted} & {*unwanted}):
            raise UsageError(f"--taxids and --exclude-taxids both name {some(both)}")
        if taxonomy is not None and not wanted + unwanted:
            raise UsageError("--taxonomy needs --taxids or --exclude-taxids")
        if taxonomy is not None and Path(taxonomy).is_dir():  # where NCBI's taxdump was unpacked
            taxonomy = Path(taxonomy, "nodes.dmp")
        return cls(wanted, unwanted, taxonomy, ids)

    def describe(self) -> str:
        """As options on a command line."""
        given = {
            "--taxids": ",".join(map(str, self.taxids)),
            "--exclude-taxids": ",".join(map(str, self.exclude_taxids)),
            "--taxonomy": self.taxonomy and short_name(self.taxonomy),
            "--ids": self.ids and short_name(self.ids),
        }
        return " ".join(f"{option} {value}" for option, value in given.items() if value)

    def select(self, database: Database, name: str) -> Selection:
        return Selection(
            self._taxa(database, name) if self.taxids + self.exclude_taxids else None,
            None if self.ids is None else _listed(self.ids, database, name),
        )

    def _taxa(self, database: Database, name: str) -> Integers:
        present = database.distinct_taxa()
        known = present[present != headers.NO_TAXON]
        if not len(known):
            raise LsdbsError(f"{name}: has no taxa to filter by: no header has OX= or TaxID=")
        wanted, unwanted = np.array(self.taxids, np.int64), np.array(self.exclude_taxids, np.int64)
        named = np.union1d(wanted, unwanted)
        if self.taxonomy is None:
            _warn_of(np.setdiff1d(named, known), name, "; --taxonomy would add descendants")
        else:
            tree = Taxonomy(self.taxonomy)
            _warn_of(np.setdiff1d(named, tree.taxa), tree.name)
            remark = f", which {name} has; their lineage is unknown"
            _warn_of(np.setdiff1d(known, np.union1d(tree.taxa, named)), tree.name, remark)
            wanted, unwanted = tree.with_descendants(wanted), tree.with_descendants(unwanted)
        return np.setdiff1d(np.intersect1d(present, wanted) if len(wanted) else present, unwanted)


def _warn_of(taxa: Integers, source: str, remark: str = "") -> None:
    if len(taxa):
        kind = "taxon" if len(taxa) == 1 else "taxa"
        log.warning("%s: lacks the %s %s%s", source, kind, some(taxa.tolist()), remark)


def _taxids(option: str, given: Taxids) -> list[int]:
    if given is None:
        return []
    parts = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    taxids = set()
    for word in _words(" ".join(map(str, parts))) or [""]:
        if not (match := _TAXID.fullmatch(word)):
            raise UsageError(f"{option} takes NCBI's numbers, such as 9606,10090, not {word!r}")
        taxids.add(int(match[1]))
    return sorted(taxids)


def _listed(path: PathLike, database: Database, name: str) -> Integers:
    """The ordinals of the sequences whose id, accession or entry name starts a line of the file."""
    source, texts = describe(path), list(_read_ids(path))
    found = _look_up(
        database, {word.lower() for _, text in texts for word in text.split() + _words(text)}
    )

    def cells(text: str) -> list[str]:  # an id may hold a comma
        return [
            each
            for word in text.split()
            for each in ([word] if word.lower() in found else _words(word))
        ]

    lines = [(number, cells(text)) for number, text in texts]
    if len(lines) == 1:
        lines = [(lines[0][0], [word]) for word in lines[0][1]]
    ordinals = {each for _, words in lines for each in found.get(words[0].lower(), [])}
    for number, words in lines:
        for word in words[1:]:
            if not ordinals.issuperset(found.get(word.lower(), [])):
                raise LsdbsError(
                    f"{source}: line {number}: {word} is an id too; give each its own line"
                )
    if not ordinals:
        raise LsdbsError(f"{source}: names no sequence of {name}")
    if lacking := [words[0] for _, words in lines if words[0].lower() not in found]:
        log.warning("%s: %s lacks %s: %s", source, name, counted(len(lacking), "id"), some(lacking))
    return np.array(sorted(ordinals), np.int64)


def _read_ids(path: PathLike) -> Iterator[tuple[int, str]]:
    for number, line in read_lines(path):
        if (words := _words(line.strip().removeprefix(">"))) and not words[0].startswith("#"):
            yield number, line.strip()[1:].split()[0] if line.lstrip().startswith(">") else line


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


def _words(text: str) -> list[str]:
    return [word for word in _SEPARATORS.split(text) if word]
