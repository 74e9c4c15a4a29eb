"""Format 0: alignments for people to read, laid out as BLAST does."""

import shutil
from collections.abc import Iterator
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import TextIO

from lsdbs.analyses.search.output.columns import texts
from lsdbs.analyses.search.report import Detail, Origin, Report
from lsdbs.formats.alphabet import LETTERS
from lsdbs.formats.files import UNDECODABLE
from lsdbs.master.records import Run

_WIDTH = 60
_TITLE_WIDTH = 66
_FIELDS = (
    *("stitle", "slen", "score", "bitscore", "evalue", "length", "nident", "positive", "gaps"),
    *("qstart", "qend", "sstart", "send", "qseq", "sseq", "global_score"),
)
_SUMMARY_HEADING = (
    f"{'':{_TITLE_WIDTH}}    Score     E\n"
    f"{'Sequences producing significant alignments:':{_TITLE_WIDTH}}   (Bits)  Value\n\n"
)
_NO_HITS = "\n***** No hits found *****\n\n"
_HELD_BYTES = 8 << 20  # of a query's alignments, which wait until its summary is whole

Hit = dict[str, str]


class Pairwise:
    detail = Detail.ROWS

    def __init__(self, file: TextIO) -> None:
        self._file = file

    def begin(self, origin: Origin) -> None:
        self._scoring, self._hybrid = origin.options.scoring, origin.options.mode == "hybrid"
        scores = self._scoring.matrix.scores
        self._marks = {
            (a, b): a if a == b else "+" if scores[i, j] > 0 else " "
            for i, a in enumerate(LETTERS)
            for j, b in enumerate(LETTERS)
        }
        self._file.write(
            f"lsdbs {origin.version}\n\nDatabase: {origin.database}\n"
            f"           {origin.database_sequences:,} sequences;"
            f" {origin.database_residues:,} total letters\n\n"
        )

    def write(self, report: Report) -> None:
        rows = zip(*(texts(report, name) for name in _FIELDS), strict=True)
        hits = (dict(zip(_FIELDS, row, strict=True)) for row in rows)
        for query in report.queries:
            if query.opens:
                self._file.write(f"\nQuery= {query.title}\n\nLength={query.length}\n")
                self._file.write(_SUMMARY_HEADING if query.hits else _NO_HITS)
                self._alignments = SpooledTemporaryFile(  # noqa: SIM115
                    _HELD_BYTES, "w+", encoding="utf-8", errors=UNDECODABLE
                )
            for hit in islice(hits, len(query.places)):
                self._file.write(_summary_line(hit))
                self._alignments.write("".join(line + "\n" for line in self._describe(hit)))
            if query.closes:
                with self._alignments as alignments:
                    alignments.seek(0)
                    shutil.copyfileobj(alignments, self._file)
                self._file.write("\n" if query.hits else "")

    def end(self, run: Run) -> None:
        scoring = self._scoring
        self._file.write(
            f"\nMatrix: {scoring.matrix.name}\n"
            f"Gap Penalties: Existence: {scoring.gap_open}, Extension: {scoring.gap_extend}\n"
        )

    def _describe(self, hit: Hit) -> Iterator[str]:
        yield f"\n\n> {hit['stitle']}\nLength={hit['slen']}\n"
        yield f" Score = {hit['bitscore']} bits ({hit['score']}),  Expect = {hit['evalue']}"
        yield (
            f" Identities = {_fraction(hit, 'nident')},"
            f" Positives = {_fraction(hit, 'positive')}, Gaps = {_fraction(hit, 'gaps')}"
        )
        if self._hybrid:
            yield f" Global score = {hit['global_score']}"
        digits = max(len(hit["qend"]), len(hit["send"]))
        query_lines = _lines("Query", hit["qseq"], int(hit["qstart"]), digits)
        subject_lines = _lines("Sbjct", hit["sseq"], int(hit["sstart"]), digits)
        marks = "".join(self._marks.get(p, " ") for p in zip(hit["qseq"], hit["sseq"], strict=True))
        for start in range(0, len(marks), _WIDTH):
            yield "\n" + next(query_lines)
            yield " " * (digits + 9) + marks[start : start + _WIDTH]
            yield next(subject_lines)


def _summary_line(hit: Hit) -> str:
    title = hit["stitle"]
    title = title if len(title) <= _TITLE_WIDTH else title[: _TITLE_WIDTH - 3] + "..."
    return f"{title:{_TITLE_WIDTH}}    {hit['bitscore']:6}  {hit['evalue']}\n"


def _lines(name: str, row: str, position: int, digits: int) -> Iterator[str]:
    for start in range(0, len(row), _WIDTH):
        letters = row[start : start + _WIDTH]
        residues = len(letters) - letters.count("-")
        first, last = (position, position + residues - 1) if residues else ("", "")
        yield f"{name}  {first:<{digits}}  {letters}  {last}"
        position += residues


def _fraction(hit: Hit, name: str) -> str:
    part, whole = int(hit[name]), int(hit["length"])
    percent = 100 if 0 < part == whole else min(int(100 * part / max(whole, 1) + 0.5), 99)
    return f"{part}/{whole} ({percent}%)"
