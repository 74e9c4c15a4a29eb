"""Reads FASTA as people really save it, and PIR, which looks much like it."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from lsdbs.errors import LsdbsError
from lsdbs.formats import alphabet
from lsdbs.formats.bare import HOW_TO_LIST, check_one_sequence
from lsdbs.formats.files import PathLike, describe, read_pieces, refuse_utf16
from lsdbs.formats.headers import join_titles
from lsdbs.formats.signatures import recognise
from lsdbs.formats.wording import quoted

log = logging.getLogger("lsdbs")

NAME_ALLOWANCE = 1 << 16  # letters that may be a description's, where residues are counted early

# Files that were joined keep their byte order marks.
_HEADER = re.compile(r"\n[ \t\xa0\ufeff]*>(.*)")
_NO_RESIDUES_YET = re.compile(r"\n[ \t\xa0\ufeff]*([>;#]|\Z)")
_COMMENT = re.compile(r"^[ \t]*[;#].*", re.MULTILINE)
_GENBANK_FRAME = re.compile(r"\A\s*ORIGIN\s*\n(?=\s*\d)|\n//\s*\Z")
_PIR_HEADER = re.compile(r"(P1|F1|D1|DL|DC|RL|RC|N1|N3|XX);")
_ANNOTATION = re.compile(r"(ss_(pred|conf|dssp)|sa_dssp|aa_(pred|dssp))\b")  # HH-suite's
_PLACEHOLDER = re.compile(r"\s*(Sequence unavailable|No UTR is annotated for this transcript)\s*")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_MOST_WARNINGS = 20
_AS_ALIGNMENT = "search takes it with --query-format alignment, and msa turns it into FASTA"
_ADVICE = {
    "PHYLIP": f": it starts with two numbers, as PHYLIP does; {_AS_ALIGNMENT}",
    "a profile HMM": (
        " but a profile HMM; give it first, as in `lsdbs search MODELS.hmm PROTEINS`,"
        " with --query-format hmm if it has another extension"
    ),
    "a PSSM": " but a matrix; search takes it with --query-format pssm",
} | {kind: f" but {kind}; {_AS_ALIGNMENT}" for kind in ("Clustal", "MSF", "Stockholm")}


class Record(NamedTuple):
    header: str  # without the `>`; its first word is the id
    codes: bytes


class Entry(NamedTuple):
    number: int  # among the file's records, from 1
    header: str
    body: str  # the lines below the header
    codes: bytes


# Is told each record's header as written and as cleaned, its body, and whether it is kept.
Witness = Callable[[str, str, str, bool], None]


def identifier(header: str) -> str:
    return header.split(maxsplit=1)[0]


def clean_header(header: str) -> str:
    """Replaces control characters with blanks, since a tab would add a column to a table.

    Ctrl-A, which joins the titles of identical sequences, becomes ` >`, as blastdbcmd shows it.
    """
    if header.isprintable():
        return header.strip()
    return join_titles(_CONTROL.sub(" ", title) for title in header.split("\x01"))


def clean_read_header(header: str) -> str:
    """Does as `clean_header`, but keeps the tabs, which separate a read's SAM tags."""
    if header.isprintable():
        return header.strip()
    return "\t".join(map(clean_header, header.split("\t"))).strip()


def is_annotation(header: str) -> bool:
    """Tells whether the row is one in which HH-suite keeps secondary structure."""
    return "_" in header[:3] and bool(_ANNOTATION.match(header))


def is_placeholder(body: str) -> bool:
    """Tells whether the text is what BioMart writes where it has no sequence."""
    return len(body) < 60 and bool(_PLACEHOLDER.fullmatch(body))


def read_fasta(
    path: PathLike, longest: int, first_number: int = 1, witness: Witness | None = None
) -> Iterator[Record]:
    """Yields the proteins that pass `check_records`, and warns if one looks like DNA."""
    check = ProteinCheck(name := describe(path), longest, first_number, witness)
    yield from check.proteins(split_records(read_pieces(path), name, longest))
    check.finish()


def check_records(records: Iterable[tuple[str, str]], name: str, longest: int) -> Iterator[Entry]:
    """Yields the records that have residues. One with more than `longest` is an error."""
    check = ProteinCheck(name, longest)
    yield from check.entries(records)
    check.finish()


class ProteinCheck:
    """Checks the records of one file, which may come in several lots."""

    def __init__(
        self, name: str, longest: int, first_number: int = 1, witness: Witness | None = None
    ) -> None:
        """A record without a header is called `unnamed_N`, counting from `first_number`."""
        self._name, self._longest = name, longest
        self._first_number, self._witness = first_number, witness
        self.seen = self._kept = self._empty = 0
        self.has_met_dna = False

    def entries(self, records: Iterable[tuple[str, str]]) -> Iterator[Entry]:
        for written, body in records:
            self.seen += 1
            if is_annotation(written):
                continue
            header = clean_header(written) or f"unnamed_{self._first_number + self._kept}"
            codes = alphabet.encode(body)
            if alphabet.FOREIGN in codes:
                where = name_record(self.seen, header)
                raise LsdbsError(f"{self._name}: {where}: {_find_foreign(body)}")
            if len(codes) > self._longest:
                raise too_long(self._name, name_record(self.seen, header), self._longest)
            is_empty = not codes or is_placeholder(body)
            if self._witness:
                self._witness(written, header, body, not is_empty)
            if is_empty:
                self._skip(header, f"says {body.strip()!r}" if codes else "is empty")
            else:
                self._kept += 1
                yield Entry(self.seen, header, body, codes)

    def proteins(self, records: Iterable[tuple[str, str]]) -> Iterator[Record]:
        for number, header, _, codes in self.entries(records):
            self.warn_of_dna(number, header, codes)
            yield Record(header, codes)

    def warn_of_dna(self, number: int, header: str, codes: bytes) -> None:
        """Warns of the first record that looks like DNA."""
        if not self.has_met_dna and alphabet.looks_nucleic(codes[:200]):
            self.has_met_dna, where = True, name_record(number, header)
            log.warning("%s: %s looks like DNA or RNA, but is read as protein", self._name, where)

    def count_clean(self, count: int) -> None:
        """Counts records that were read elsewhere, and need no check."""
        self.seen, self._kept = self.seen + count, self._kept + count

    def finish(self) -> None:
        if (unnamed := self._empty - _MOST_WARNINGS) > 0:
            log.warning("%s: %d more empty records are skipped", self._name, unnamed)
        if not self._kept:
            raise LsdbsError(f"{self._name}: holds no sequences")

    def _skip(self, header: str, state: str) -> None:
        self._empty += 1
        if self._empty <= _MOST_WARNINGS:
            where = name_record(self.seen, header)
            log.warning("%s: %s %s, and is skipped", self._name, where, state)


def too_long(name: str, what: str, longest: int) -> LsdbsError:
    return LsdbsError(f"{name}: {what} has over {longest:,} residues")


def split_records(pieces: Iterable[str], name: str, longest: int) -> Iterator[tuple[str, str]]:
    """Yields each record's header, and the lines below it, each with the newline before it.

    A record that runs far past `longest` residues is refused before the rest of it is read.
    """
    records = split_further_records(pieces, name, longest, 0)
    for first in records:
        whole = chain([first], records)
        yield from _read_as_pir(whole, name) if _is_pir(*first) else whole


def starts_plainly(text: str) -> bool:
    """Tells whether a file starts with a header that is surely FASTA's, and not PIR's."""
    return text.startswith(">") and not _PIR_HEADER.match(text, 1)


def _whole_headers(pieces: Iterable[str]) -> Iterator[str]:
    """Recuts text, so that a header or a comment is in one piece with the newline before it."""
    held = "\n"
    for piece in pieces:
        text, held = held + piece, ""
        if (last := text.rfind("\n")) >= 0 and _NO_RESIDUES_YET.match(text, last):
            text, held = text[:last], text[last:]
        yield text
    yield held


def split_further_records(
    pieces: Iterable[str], name: str, longest: int, preceding: int
) -> Iterator[tuple[str, str]]:
    """Does as `split_records`, for text that follows some records and is not PIR."""
    header: str | None = None  # of the last record, which the next piece may continue
    body: list[str] = []
    number, residues = preceding, 0
    for text in _whole_headers(pieces):
        rest, *fields = _HEADER.split(text)
        if header is None:
            rest = _check_preamble(name, rest, bool(fields), is_opening=not residues)
        body.append(rest)
        if fields:
            if header is not None:
                yield header, "".join(body)
            elif "".join(body).strip():
                raise _text_above_header(name, "".join(body))
            yield from zip(fields[:-2:2], fields[1:-2:2], strict=True)
            header, body, residues = fields[-2], fields[-1:], 0
            number += len(fields) // 2
        residues += alphabet.count_residues(body[-1])
        if residues > longest + NAME_ALLOWANCE:
            raise too_long(name, name_record(number or 1, clean_header(header or "")), longest)
    if header is None and residues:
        check_one_sequence("".join(body), name)
    if header is not None or "".join(body).strip():
        yield header or "", "".join(body)


def _check_preamble(name: str, text: str, header_follows: bool, is_opening: bool) -> str:
    """Returns the text above the first header without comments, if it may be a bare sequence."""
    if is_opening and (kind := recognise(text + "\n")):
        advice = _ADVICE.get(kind, f" but {kind}; convert its sequences to FASTA")
        raise LsdbsError(f"{name}: is not FASTA{advice}")
    text = _GENBANK_FRAME.sub("", _COMMENT.sub("", text))
    if alphabet.FOREIGN not in alphabet.encode(text):
        if is_opening and not header_follows and len(text) > NAME_ALLOWANCE:
            check_one_sequence(text.rpartition("\n")[0], name, is_whole=False)
        return text
    refuse_utf16(text, name)
    if text.lstrip().startswith("@"):
        raise LsdbsError(f"{name}: is not FASTA: it starts with '@', as FASTQ and SAM do")
    if header_follows and "\0" not in text:
        raise _text_above_header(name, text)
    advice = "" if "\0" in text else f"; if it is a list or a table, {HOW_TO_LIST}"
    raise LsdbsError(
        f"{name}: is not FASTA: it starts with no '>', and {_find_foreign(text)}{advice}"
    )


def _is_pir(header: str, body: str) -> bool:
    """Tells PIR from FASTA with a name such as `F1;size=2`, by its description or its `*`."""
    if not _PIR_HEADER.match(header):
        return False
    description, _, rest = body[1:].partition("\n")
    return rest.rstrip().endswith("*") or (rest.isupper() and not description.isupper())


def _read_as_pir(records: Iterable[tuple[str, str]], name: str) -> Iterator[tuple[str, str]]:
    """Moves each record's description to its header, and drops the `*` that ends the record."""
    for number, (header, body) in enumerate(records, 1):
        description, _, rest = body[1:].partition("\n")
        residues, star, after = rest.rpartition("*")
        if not _PIR_HEADER.match(header) or not star or after.strip():
            raise LsdbsError(
                f"{name}: {name_record(number, clean_header(header))} cannot be read as PIR, which"
                " has a header such as '>P1;name', a line of description, and residues up to a '*'"
            )
        code, description = header[3:].strip(), description.strip()
        title = code if description in ("", code) else f"{code} {description}"
        yield title, f"\n\n{residues}{after}"


def _text_above_header(name: str, text: str) -> LsdbsError:
    line = text.strip().partition("\n")[0][:40]
    return LsdbsError(
        f"{name}: {line!r} stands above the first '>' header; remove it, or start it with '#'"
    )


def _find_foreign(body: str) -> str:
    character = next(c for c in body if alphabet.FOREIGN in alphabet.encode(c))
    before = len(alphabet.encode(body[: body.index(character)] + "*"))
    return f"{quoted(character)} at position {before + 1} is not an amino acid"


def name_record(number: int, header: str) -> str:
    return f"record {number} ({identifier(header)[:80]})" if header.strip() else f"record {number}"
