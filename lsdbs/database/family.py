"""A family is a set of sequences, held in memory, that are all compared with each other."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import xxhash

from lsdbs.database.sequences import Sequences
from lsdbs.errors import LsdbsError, UsageError
from lsdbs.formats.alignments import read_records
from lsdbs.formats.alphabet import (
    ALPHABETS,
    LETTERS,
    as_written,
    encode,
    looks_nucleic,
    reverse_complement,
)
from lsdbs.formats.fasta import Entry, check_records, identifier
from lsdbs.formats.files import PathLike, describe, to_bytes
from lsdbs.formats.wording import counted, either, some
from lsdbs.scoring.matrix import nucleotide_matrix

log = logging.getLogger("lsdbs")

LONGEST = 1_000_000

_SHORTEST_JUDGED = 20  # residues; a shorter peptide may look like DNA by chance
_U_AS_T = bytes.maketrans(encode("U"), encode("T"))


@dataclass(frozen=True, eq=False)
class Family:
    titles: list[str]
    letters: list[bytes]  # as the user wrote them
    sequences: Sequences  # with T for U, in nucleotides
    alphabet: str  # protein or dna

    @classmethod
    def of(cls, entries: Sequence[Entry], alphabet: str, source: str) -> Self:
        if alphabet not in ALPHABETS:
            raise UsageError(f"--alphabet must be {either(ALPHABETS)}, not {alphabet!r}")
        codes = [entry.codes for entry in entries]
        if alphabet == "auto":
            alphabet = "dna" if looks_nucleic(b"".join(codes)) else "protein"
            if alphabet == "protein":
                _warn_of_nucleotides(entries, source)
        if alphabet == "dna":
            _check_nucleotides(entries, source)
            codes = [each.translate(_U_AS_T) for each in codes]
        titles = [entry.header for entry in entries]
        if repeated := repeated_names(titles):
            count = counted(len(repeated), "name is", "names are")
            log.warning("%s: %s used more than once, first %s", source, count, repeated[0])
        letters = [as_written(entry.body) for entry in entries]
        return cls(titles, letters, Sequences.pack(codes), alphabet)

    def __len__(self) -> int:
        return len(self.titles)

    def turned(self, which: Iterable[int]) -> Self:
        """Returns the family with some sequences reverse-complemented, which their titles say."""
        titles, letters = self.titles.copy(), self.letters.copy()
        for k in which:
            titles[k] += " [reverse complement]"
            letters[k] = reverse_complement(letters[k].decode()).encode()
        codes = [encode(each.decode()).translate(_U_AS_T) for each in letters]
        return type(self)(titles, letters, Sequences.pack(codes), self.alphabet)

    @property
    def checksum(self) -> str:
        return xxhash.xxh3_128_hexdigest(b"\n".join([*map(to_bytes, self.titles), *self.letters]))

    @property
    def footprint(self) -> int:
        """Estimates the bytes of memory that the family takes, with the copies that jobs make."""
        return 6 * self.sequences.residues + 600 * len(self)

    def identity(self) -> dict[str, object]:
        """Returns what a checkpoint must share with this family to be resumed."""
        return {"set of sequences": self.checksum, "--alphabet": self.alphabet}


def read_entries(path: PathLike) -> list[Entry]:
    return list(check_records(read_records(path, LONGEST), describe(path), LONGEST))


def repeated_names(titles: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(map(identifier, titles)).items() if count > 1]


def _warn_of_nucleotides(entries: Sequence[Entry], source: str) -> None:
    long = (entry for entry in entries if len(entry.codes) >= _SHORTEST_JUDGED)
    if names := [identifier(entry.header) for entry in long if looks_nucleic(entry.codes)]:
        log.warning(
            "%s: all are taken as proteins, but %s like DNA or RNA: %s",
            source,
            counted(len(names), "looks", "look"),
            some(names),
        )


def _check_nucleotides(entries: Sequence[Entry], source: str) -> None:
    unscored = nucleotide_matrix().unscored
    known = bytes(code for code, letter in enumerate(LETTERS) if letter not in unscored)
    for entry in entries:
        if others := entry.codes.translate(None, known):
            raise LsdbsError(
                f"{source}: {identifier(entry.header)} has {LETTERS[others[0]]}, which is no"
                " nucleotide; if these are proteins, give --alphabet protein"
            )
