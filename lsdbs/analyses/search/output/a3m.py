"""Each query's hits, aligned to it. A letter that the query has no position for is lower case."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.output.base import HitFormat
from lsdbs.analyses.search.pages import HitPage
from lsdbs.errors import UsageError
from lsdbs.formats.fasta import identifier
from lsdbs.formats.files import PathLike, to_bytes, to_text
from lsdbs.formats.folders import Starter, anchor, file_for_each
from lsdbs.formats.wording import counted
from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.text import Texts, join_rows
from lsdbs.kernels.thinning import Thinning, effective_depth
from lsdbs.results.provenance import Provenance
from lsdbs.results.table import Arrays
from lsdbs.results.writers import Rendering, Text, Writer

log = logging.getLogger("lsdbs")

_LOWER_CASE = ord("a") - ord("A")


def a3m_rows(
    query_rows: Texts,
    subject_rows: Texts,
    starts: NDArray[np.integer],
    lengths: NDArray[np.integer] | int,
) -> Texts:
    """Returns the subjects of pairwise alignments, laid out along their queries."""
    own, other = join_rows([query_rows]), join_rows([subject_rows])
    is_inserted = own.data == ord("-")
    letters = np.where(other.data == ord("*"), ord("X"), other.data)  # readers know no stop
    letters[is_inserted] += _LOWER_CASE
    positions = np.append(0, np.cumsum(~is_inserted))
    before = (starts - 1).clip(0)
    after = lengths - before - (positions[own.stops] - positions[own.starts])
    middle = Texts(letters, own.starts, own.stops)
    return join_rows([Texts.repeated("-", before), middle, Texts.repeated("-", after)])


class A3m(HitFormat):
    @classmethod
    def check(cls, options: Options) -> None:
        if options.is_translated:
            raise UsageError("an a3m aligns hits to a protein, but the queries are DNA")

    def render(self, page: HitPage) -> Sequence[Text]:
        """Returns the rest of the query that an earlier page began, and then each other's text."""
        rows = a3m_rows(page["qseq"], page["sseq"], page["qstart"], page["qlen"])
        records = join_rows([">", page["stitle"], "\n", rows, "\n"])
        cut = page.provenance.facts["options"].get("a3m_evalue", math.inf)
        records = join_rows([records.where(~(page["evalue"] > cut))])

        pieces: list[Text] = [b""]
        for query, sequence in zip(page.listings(), page.queries["sequence"].tolist(), strict=True):
            if query.opens:
                first = to_bytes(f">{query.title}\n{sequence.replace('*', 'X')}\n")
                pieces.append(first + records.stretch(query.rows))
            else:
                pieces[0] = records.stretch(query.rows)
        return pieces

    def anchor(self, path: PathLike) -> PathLike:
        return anchor(path, ".a3m")

    @contextmanager
    def open(self, path: PathLike, provenance: Provenance[Options]) -> Iterator[Writer]:
        with file_for_each(path, self.queries, ".a3m", self.inputs) as start:
            if (thinning := provenance.options.thinning) == Thinning():
                yield _FileForEach(start, Rendering(self, None))
            else:
                thinner = _Thinner(start, thinning)
                yield _FileForEach(thinner.start, Rendering(self, None))
                thinner.flush()


class _FileForEach(Writer):
    _add: Callable[[str], object]

    def __init__(self, start: Starter, rendering: Rendering) -> None:
        self._start, self.encode = start, rendering

    def put(self, arrays: Arrays) -> None:
        rest, *others = (to_text(piece.data) for piece in arrays)
        if rest:
            self._add(rest)
        for text in others:
            self._add = self._start(text[1 : text.index("\n")])
            self._add(text)


class _Thinner:
    """Holds each query's text until it is whole, and then writes the rows that are kept."""

    def __init__(self, start: Starter, thinning: Thinning) -> None:
        self._start, self._thinning, self._pieces = start, thinning, list[bytes]()

    def start(self, title: str) -> Callable[[str], object]:
        self.flush()
        return lambda text: self._pieces.append(to_bytes(text))

    def flush(self) -> None:
        if not self._pieces:
            return
        header, query, *lines = b"".join(self._pieces).splitlines()
        self._pieces, cpu, title = [], Cpu.choose(), to_text(header[1:])
        headers, rows = lines[::2], lines[1::2]
        kept = self._thinning.choose(cpu, query, rows)
        records = [(header, query), *((headers[k], rows[k]) for k in kept)]
        self._start(title)(to_text(b"".join(b"%s\n%s\n" % each for each in records)))
        effective = effective_depth(cpu, query, [rows[k] for k in kept])
        counts = f"{len(records):,} of {counted(1 + len(rows), 'row')}"
        log.info("%s: %s, %s effective", identifier(title), counts, f"{effective:,}")
