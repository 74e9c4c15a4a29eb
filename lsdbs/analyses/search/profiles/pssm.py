"""Reads and writes PSSMs in PSI-BLAST's ASCII format."""

import logging
import re
from collections.abc import Iterator

import numpy as np

from lsdbs.analyses.search.profiles.profile import Profile
from lsdbs.errors import LsdbsError
from lsdbs.formats.alphabet import LETTERS, decode
from lsdbs.formats.files import PathLike, describe, read_lines
from lsdbs.scoring.background import AMINO_ACIDS, STANDARD_CODES
from lsdbs.scoring.matrix import parse_entry
from lsdbs.scoring.scheme import Scoring

log = logging.getLogger("lsdbs")

# Programs that read these files skip or match this line, so it is PSI-BLAST's own.
_CAPTION = (
    "Last position-specific scoring matrix computed, weighted observed percentages rounded down,"
    " information per position, and relative weight of gapless real matches to pseudocounts"
)
# Old files leave no room before a minus sign.
_SPACING = {",": " ", ";": " ", '"': " ", "-": " -", "\N{MINUS SIGN}": " -"}
_SCORE = re.compile(r"[+-]?[0-9]{1,3}")
_PARSED = {str(score): score for score in range(-99, 100)}  # far quicker than parsing
_ACIDS = len(AMINO_ACIDS)
_WIDTHS = 20, 40, 42  # scores, then percentages, then information and weight


def format_pssm(scoring: Scoring, query: bytes, profile: Profile) -> str:
    lines = ["", _CAPTION, " " * 9 + "".join(f"{letter:>4}" for letter in 2 * AMINO_ACIDS)]
    percentages = np.floor(100 * profile.shares + 0.5).astype(int)
    columns = (profile.scores[:, STANDARD_CODES], percentages, profile.information, profile.weights)
    rows = zip(decode(query), *(column.tolist() for column in columns), strict=True)
    for number, (letter, scores, shares, bits, weight) in enumerate(rows, 1):
        cells = ("".join(f"{value:4}" for value in part) for part in (scores, shares))
        lines.append(f"{number:5} {letter}  {' '.join(cells)} {max(bits, 0):5.2f} {weight:4.2f}")
    lines.append("")
    if (statistics := scoring.statistics) and (ungapped := scoring.ungapped()):
        lines.append(f"{'K':>23}{'Lambda':>15}")
        for kind in "Standard", "PSI":
            lines.append(f"{kind + ' Ungapped':21}{ungapped.k:.4f}     {ungapped.lambda_:.4f}")
            lines.append(f"{kind + ' Gapped':21}{statistics.k:.4f}     {statistics.lambda_:.4f}")
    return "\n".join(lines) + "\n"


def read_pssms(path: PathLike, scoring: Scoring) -> Iterator[tuple[bytes, Profile]]:
    """Yields each query of a file with its PSSM, which starts at a line of the 20 amino acids."""
    source, tables = describe(path), list[_PssmTable]()
    for number, line in read_lines(path):
        for mark, spaced in _SPACING.items():
            line = line.replace(mark, spaced)
        fields = line.upper().split()
        where = f"{source}: line {number}"
        if letters := _heading(fields, where):
            tables.append(_PssmTable(letters, where))
        elif tables and fields and _is_row(fields):
            tables[-1].add(fields, where)
        elif tables and fields[:2] == ["STANDARD", "GAPPED"]:
            tables[-1].stated_lambda = fields[-1]
    if not tables:
        raise LsdbsError(
            f"{source}: is not PSI-BLAST's ASCII matrix: no line names the 20 amino acids"
        )
    for table in tables:
        if not table.rows:
            raise LsdbsError(f"{table.where}: no scores follow this heading")
        table.check_footer(scoring, source)
        scores = np.array(table.rows)[:, [table.letters.index(letter) for letter in AMINO_ACIDS]]
        yield bytes(table.query), Profile.plain(scoring.matrix, bytes(table.query)).rescored(scores)


def _is_row(fields: list[str]) -> bool:
    """Tells whether a line is a row of scores, even a damaged one, and no caption or footer."""
    return fields[0].isdigit() or sum(map(bool, map(_SCORE.fullmatch, fields))) >= _ACIDS // 2


def _heading(fields: list[str], where: str) -> list[str]:
    if len(fields) < _ACIDS // 2 or not all(len(f) == 1 and f in LETTERS for f in fields):
        return []
    if sorted(fields[:_ACIDS]) != sorted(AMINO_ACIDS):
        raise LsdbsError(f"{where}: the first 20 columns must be those of the 20 amino acids")
    return fields[:_ACIDS]


class _PssmTable:
    def __init__(self, letters: list[str], where: str) -> None:
        self.letters, self.where = letters, where
        self.query, self.rows = bytearray(), list[list[int]]()
        self._width, self.stated_lambda = 0, ""

    def check_footer(self, scoring: Scoring, source: str) -> None:
        if not scoring.statistics:
            return
        if not self.stated_lambda and self._width - 2 == max(_WIDTHS):
            log.warning(
                "%s: has no footer after position %d; is it cut off?", source, len(self.rows)
            )
        if self.stated_lambda not in ("", f"{scoring.statistics.lambda_:.4f}"):
            log.warning("%s: was made for another --matrix, or other gap costs", source)

    def add(self, fields: list[str], where: str) -> None:
        if fields[0] != str(position := len(self.rows) + 1):
            raise LsdbsError(f"{where}: expected position {position}, found {fields[0][:20]!r}")
        letter = fields[1] if fields[1:] else ""
        if len(letter) != 1 or letter not in LETTERS:
            raise LsdbsError(f"{where}: expected the query's letter, found {letter[:20]!r}")
        self._width = self._width or len(fields)
        numbers = len(fields) - 2
        if numbers != self._width - 2 or numbers not in _WIDTHS:
            wanted = self._width - 2 if self.rows else "20, or 42 as PSI-BLAST writes"
            raise LsdbsError(f"{where}: has {numbers} numbers; expected {wanted}")
        self.query.append(LETTERS.index(letter))
        cells = fields[2 : 2 + _ACIDS]
        self.rows.append([_PARSED[f] if f in _PARSED else parse_entry(f, where) for f in cells])
