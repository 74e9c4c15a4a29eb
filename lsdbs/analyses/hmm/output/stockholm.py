"""Writes the alignment of a query's included domains, as HMMER's Stockholm or as a3m."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from lsdbs.analyses.hmm.alignment import Alignment, Letters, Page, included_rows
from lsdbs.analyses.hmm.hits import Domain, HitList, Label
from lsdbs.analyses.hmm.output.credit import VERSION
from lsdbs.formats.files import to_bytes
from lsdbs.formats.outputs import Write
from lsdbs.formats.spool import Spool

BLOCK_COLUMNS = 200

_REPEATS = '# WARNING: seq names have been made unique by adding a prefix of "<seq#>|"\n'


def write_stockholm(
    write: Write, alignment: Alignment, program: str, is_wrapped: bool, scratch: Path | None
) -> None:
    """Writes one alignment, in blocks if it `is_wrapped`."""
    query, summary = alignment.summary.query, alignment.summary
    name = f"{query.name}-i{summary.round}" if program == "jackhmmer" else query.name
    author = f"{program} (HMMER {VERSION})"
    facts = {"ID": name, "AC": query.accession, "DE": query.description, "AU": author}
    lines = (f"#=GF {tag} {text}\n" for tag, text in facts.items() if text)
    write(to_bytes(f"# STOCKHOLM 1.0\n{_REPEATS * alignment.has_repeated_names}{''.join(lines)}\n"))

    names = _Names(alignment)
    remarks: list[tuple[bytes, Callable[[Label], str]]] = [(b"DE", lambda label: label.description)]
    if query.accession and program == "jackhmmer":  # a target from FASTA has none
        remarks.insert(0, (b"AC", lambda label: label.accession))
    for tag, text_of in remarks:
        has_any = False
        for number, label in enumerate(alignment.labels()):
            if text := text_of(label):
                write(b"#=GS %s %s %s\n" % (names.padded(number, label), tag, to_bytes(text)))
                has_any = True
        write(b"\n" * has_any)
    _write_blocks(
        write, alignment, names, BLOCK_COLUMNS if is_wrapped else alignment.width, scratch
    )
    write(b"//\n")


class _Names:
    """Makes what stands before a row. All of those have one length."""

    def __init__(self, alignment: Alignment) -> None:
        self._digits = len(str(alignment.rows)) * alignment.has_repeated_names
        self._width = alignment.name_width + self._digits + bool(self._digits)
        self.margin = max(self._width + 9, 13) if alignment.has_domains else max(self._width + 1, 8)

    def padded(self, number: int, label: Label) -> bytes:
        prefix = b"%0*d|" % (self._digits, number) if self._digits else b""
        return (prefix + to_bytes(label.name)).ljust(self._width)

    def lines(self, first: int, page: Page) -> tuple[Letters, Letters]:
        """Returns the margin and the whole row of each of a page's lines."""
        names = [self.padded(number, label) for number, label in enumerate(page.labels, first)]
        rows = page.letters
        if page.posteriors is not None:
            names = [each for name in names for each in (name, b"#=GR %s PP" % name)]
            rows = np.stack([rows, page.posteriors], axis=1).reshape(len(names), -1)
        return self.margins(names), rows

    def margins(self, names: list[bytes]) -> Letters:
        text = b"".join(name.ljust(self.margin) for name in names)
        return np.frombuffer(text, np.uint8).reshape(len(names), self.margin)


def _write_blocks(
    write: Write, alignment: Alignment, names: _Names, columns: int, scratch: Path | None
) -> None:
    """Cuts each page into blocks, which wait in a temporary file until all pages are made."""
    firsts = range(0, alignment.width, columns)
    pieces: list[list[tuple[int, int]]] = [[] for _ in firsts]  # the place and size of each
    spool = Spool(scratch)
    for margins, rows in _lines(alignment, names):
        ends = np.full((len(rows), 1), ord("\n"), np.uint8)
        for first, own in zip(firsts, pieces, strict=True):
            text = np.hstack([margins, rows[:, first : first + columns], ends]).tobytes()
            own.append((spool.append(text), len(text)))
    for first, own in zip(firsts, pieces, strict=True):
        write(b"\n" * bool(first))
        for piece in own:
            write(spool.read(*piece))


def _lines(alignment: Alignment, names: _Names) -> Iterator[tuple[Letters, Letters]]:
    done = 0
    for page in alignment.pages():
        yield names.lines(done, page)
        done += len(page.labels)
    if alignment.has_domains:
        yield names.margins([b"#=GC PP_cons"]), alignment.mean_posteriors[None]
    yield names.margins([b"#=GC RF"]), alignment.reference[None]


def a3m_records(hit_list: HitList) -> Iterator[str]:
    """Yields the query's consensus, and then each included domain."""
    query = hit_list.summary.query
    yield f">{query.title}\n{hit_list.summary.letters}\n"
    for label, domain in included_rows(hit_list):
        yield f">{label.title}\n{a3m_row(domain, query.length)}\n"


def a3m_row(domain: Domain, nodes: int) -> str:
    row = "-" * (domain.model_from - 1) + domain.sequence_row + "-" * (nodes - domain.model_to)
    pairs = zip(domain.model_row, domain.sequence_row, strict=True) if "*" in row else ()
    for model, letter in pairs:  # readers know no stop
        row = row.replace("*", "x" if model == "." else "X", letter == "*")
    return row
