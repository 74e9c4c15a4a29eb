"""Format 0: alignments for people to read, laid out as BLAST does."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np

from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.output.base import HitFormat
from lsdbs.analyses.search.pages import HitPage
from lsdbs.formats.alphabet import END, LETTERS
from lsdbs.formats.files import PathLike, to_bytes
from lsdbs.formats.outputs import Write, compression_of, write_bytes
from lsdbs.kernels.text import Column, Texts, alignment_blocks, join_rows
from lsdbs.results.provenance import Provenance
from lsdbs.results.table import Arrays
from lsdbs.results.writers import Rendering, Text, TextWriter, Writer

_TITLE_WIDTH = 66
_SUMMARY_HEADING = (
    f"{'':{_TITLE_WIDTH}}    Score     E\n"
    f"{'Sequences producing significant alignments:':{_TITLE_WIDTH}}   (Bits)  Value\n\n"
)
_NO_HITS = "\n***** No hits found *****\n\n"
_HELD_BYTES = 8 << 20  # of a query's alignments, which wait until its summary is whole


class Pairwise(HitFormat):
    def head(self, provenance: Provenance[Options]) -> str:
        database = provenance.facts["database"]
        return (
            f"lsdbs {provenance.version}\n\nDatabase: {database['name']}\n"
            f"           {database['sequences']:,} sequences;"
            f" {database['residues']:,} total letters\n\n"
        )

    def render(self, page: HitPage) -> Sequence[Text]:
        """Returns the three pieces that `_SummariesFirst` takes."""
        summaries, alignments = _summary_lines(page), describe_hits(page)
        before, after, waiting = list[Text](), list[Text](), list[Text]()
        for query in page.listings():
            heading = f"\nQuery= {query.title}\n\nLength={query.length}\n"
            heading += _SUMMARY_HEADING if query.hits else _NO_HITS
            summary = to_bytes(heading * query.opens), summaries.stretch(query.rows)
            (after if after else before).extend(summary)
            if query.closes:
                after += [alignments.stretch(query.rows), b"\n" * bool(query.hits)]
            else:
                waiting.append(alignments.stretch(query.rows))
        return [b"".join(pieces) for pieces in (before, after, waiting)]

    def tail(self, provenance: Provenance[Options]) -> str:
        scoring = provenance.options.scoring
        return (
            f"\nMatrix: {scoring.matrix.name}\n"
            f"Gap Penalties: Existence: {scoring.gap_open}, Extension: {scoring.gap_extend}\n"
        )

    @contextmanager
    def open(self, path: PathLike, provenance: Provenance[Options]) -> Iterator[Writer]:
        with write_bytes(path) as write, SpooledTemporaryFile(_HELD_BYTES) as spool:
            yield _SummariesFirst(write, Rendering(self, compression_of(path)), provenance, spool)


class _SummariesFirst(TextWriter):
    """Holds a query's alignments back until the page that ends its summary."""

    def __init__(
        self, write: Write, rendering: Rendering, provenance: Provenance[Options], spool: IO[bytes]
    ) -> None:
        super().__init__(write, rendering, provenance)
        self._spool, self._sizes = spool, list[int]()

    def put(self, arrays: Arrays) -> None:
        """Takes the text before the held alignments, that after them, and the next to hold."""
        before, after, waiting = (piece.data for piece in arrays)
        self._write(before)
        if after:
            self._spool.seek(0)
            for size in self._sizes:  # in whole pieces, which never split a character
                self._write(self._spool.read(size))
            self._spool.seek(0)
            self._sizes.clear()
            self._write(after)
        self._sizes.append(self._spool.write(waiting))


def describe_hits(page: HitPage) -> Texts:
    """Returns each hit's title, scores and alignment."""
    codes, marks = np.frombuffer(LETTERS.encode(), np.uint8), np.full((256, 256), ord(" "), "u1")
    options = page.provenance.options
    scores = options.scoring.matrix.scores[:END, :END]
    marks[np.ix_(codes, codes)] = np.where(scores > 0, ord("+"), ord(" "))
    marks[codes, codes] = codes
    starts, ends = (np.array([page[f"q{end}"], page[f"s{end}"]]) for end in ("start", "end"))
    return join_rows(
        [
            *("\n\n> ", page["stitle"], "\nLength=", page["slen"], "\n\n"),
            *(" Score = ", page.shown("bitscore"), " bits (", page["score"], "),"),
            *("  Expect = ", page.shown("evalue"), "\n"),
            *(" Identities = ", *_fraction(page, "nident")),
            *(", Positives = ", *_fraction(page, "positive")),
            *(", Gaps = ", *_fraction(page, "gaps"), "\n"),
            *([" Global score = ", page.shown("global_score"), "\n"] * (options.mode == "hybrid")),
            alignment_blocks((page["qseq"], page["sseq"]), starts, ends, marks),
        ]
    )


def _summary_lines(page: HitPage) -> Texts:
    def fitted(title: str) -> str:
        is_long = len(title) > _TITLE_WIDTH
        return title[: _TITLE_WIDTH - 3] + "..." if is_long else title.ljust(_TITLE_WIDTH)

    bits = page.shown("bitscore")
    padding = Texts.repeated(" ", 6 - bits.lengths())
    titles = page["stitle"].map(fitted)
    return join_rows([titles, "    ", bits, padding, "  ", page.shown("evalue"), "\n"])


def _fraction(page: HitPage, name: str) -> list[Column]:
    """Returns the columns of `7/9 (78%)`. Only the whole is 100%."""
    part, whole = page[name].astype(np.int64), page["length"]
    percent = np.minimum((100 * part / whole.clip(1) + 0.5).astype(np.int64), 99)
    return [part, "/", whole, " (", np.where((part > 0) & (part == whole), 100, percent), "%)"]
