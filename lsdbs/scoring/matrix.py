"""Substitution matrices: the built-in ones, and files in NCBI's text form."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lsdbs.errors import LsdbsError
from lsdbs.formats.alphabet import BASES, CODES, LETTERS
from lsdbs.formats.files import MemoryFile, PathLike, describe, read_text, short_name
from lsdbs.scoring.background import STANDARD_CODES

BUILT_IN = ("BLOSUM45", "BLOSUM50", "BLOSUM62", "BLOSUM80", "BLOSUM90", "PAM30", "PAM70", "PAM250")
HIGHEST_ENTRY = 127

_SUBSTITUTES = {"protein": {"U": "C", "O": "K"}, "dna": {"U": "T", "T": "U"}}
_FIELD = re.compile(r"""[^\s,;|"']+""")


@dataclass(frozen=True, eq=False)
class Matrix:
    name: str
    scores: NDArray[np.int8]  # [query's code, subject's code]; 0 where a code is not a letter
    unscored: frozenset[str] = frozenset()  # letters that the file lacks, when it has no X either

    @property
    def is_symmetric(self) -> bool:
        return np.array_equal(self.scores, self.scores.T)

    def equivalent_built_in(self) -> str | None:
        """Returns the name of the built-in matrix that has the same 20 x 20 standard scores."""
        if self.name in BUILT_IN and self.scores is _built_in(self.name).scores:
            return self.name
        standard = np.ix_(STANDARD_CODES, STANDARD_CODES)
        for name in BUILT_IN:
            if np.array_equal(_built_in(name).scores[standard], self.scores[standard]):
                return name
        return None


def is_built_in(source: object) -> bool:
    return isinstance(source, str) and source.upper() in BUILT_IN


def load_matrix(source: PathLike, alphabet: str = "protein") -> Matrix:
    """Loads a built-in substitution matrix by its name, in any case, or else a file."""
    if is_built_in(source):
        return _built_in(str(source).upper())
    if not isinstance(source, MemoryFile) and not Path(source).exists():
        raise LsdbsError(f"{source}: no such matrix file; built in are {', '.join(BUILT_IN)}")
    return _read_matrix(source, alphabet)


def nucleotide_matrix(match: int = 5, mismatch: int = -4) -> Matrix:
    """Returns a DNA matrix, in which an ambiguity code scores the rounded mean of its bases."""
    scores = np.zeros((CODES, CODES), np.int8)
    for (a, these), (b, those) in product(BASES.items(), repeat=2):
        mean = np.mean([match if x == y else mismatch for x, y in product(these, those)])
        scores[LETTERS.index(a), LETTERS.index(b)] = round(mean)
    return Matrix(f"DNA{match:+}{mismatch:+}", scores, frozenset(LETTERS) - set(BASES))


@cache
def _built_in(name: str) -> Matrix:
    return _read_matrix(Path(__file__).with_name("matrices") / name)


def _read_matrix(path: PathLike, alphabet: str = "protein") -> Matrix:
    rows = _read_rows(path)
    scored_as: dict[str, str] = {}
    for letter in LETTERS:
        for choice in (letter, _SUBSTITUTES[alphabet].get(letter), "X"):
            if choice in rows:
                scored_as.setdefault(letter, choice)
    scores = np.zeros((CODES, CODES), np.int8)
    for a, row in scored_as.items():
        for b, column in scored_as.items():
            scores[LETTERS.index(a), LETTERS.index(b)] = rows[row][column]
    return Matrix(short_name(path), scores, frozenset(LETTERS) - set(scored_as))


def _read_rows(path: PathLike) -> dict[str, dict[str, int]]:
    columns: list[str] = []
    rows: dict[str, dict[str, int]] = {}
    for number, line in enumerate(next(read_text(path), "").upper().split("\n"), 1):
        where = f"{describe(path)}: line {number}"
        fields = _FIELD.findall(line.partition("#")[0].replace("\N{MINUS SIGN}", "-"))
        if not columns:
            columns = _column_letters(fields)
            if len(set(columns)) < len(columns):
                raise LsdbsError(f"{where}: a letter heads two columns")
        elif fields:
            letter, *entries = fields
            if letter not in columns or letter in rows:
                raise LsdbsError(f"{where}: expected a row's letter, once, but found {letter!r}")
            if len(entries) != len(columns):
                raise LsdbsError(f"{where}: expected {len(columns)} scores, found {len(entries)}")
            rows[letter] = {c: parse_entry(e, where) for c, e in zip(columns, entries, strict=True)}
    if not columns:
        raise LsdbsError(f"{path}: is not a matrix: no line names the columns' letters")
    if missing := [letter for letter in columns if letter not in rows]:
        raise LsdbsError(f"{path}: has no row for {', '.join(missing)}")
    return rows


def _column_letters(fields: list[str]) -> list[str]:
    """Returns the letters of a line that heads the columns, without a corner label, or else []."""
    letters = fields[1:] if fields and len(fields[0]) > 1 else fields
    is_heading = len(letters) > 1 and all(len(f) == 1 and f in LETTERS + "-" for f in letters)
    return letters if is_heading else []


def parse_entry(text: str, where: str) -> int:
    if not re.fullmatch(r"[+-]?[0-9]{1,9}(\.0*)?", text) or abs(float(text)) > HIGHEST_ENTRY:
        raise LsdbsError(
            f"{where}: {text!r} is not a whole number from -{HIGHEST_ENTRY} to {HIGHEST_ENTRY}"
        )
    return int(float(text))
