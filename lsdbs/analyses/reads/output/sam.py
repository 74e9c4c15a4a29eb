"""SAM and BAM, as version 1.6 of their specification has them."""

import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.reads.letters import PLAIN_DNA
from lsdbs.analyses.reads.output.text import Text, Write
from lsdbs.analyses.reads.report import Origin, Report
from lsdbs.database.family import repeated_names
from lsdbs.errors import LsdbsError, UsageError
from lsdbs.formats.files import STANDARD, PathLike, writing
from lsdbs.formats.outputs import whole_or_nothing
from lsdbs.kernels.text import Column, Texts, differences, join_columns

_UNMAPPED, _REVERSED, _SECONDARY = 4, 16, 256
_READ_NAME = re.compile(r"[!-?A-~]{1,254}")
_REFERENCE_NAME = re.compile(r"(?![*=])[0-9A-Za-z!#$%&*+./:;=?@^_|~-]+")


class Sam(Text):
    """A read's first hit is its primary one. A mapping quality of 255 says that there is none."""

    def _shown(self, name: str) -> str:
        return name

    def _begin(self) -> None:
        self._write(_header(self._origin))
        self._references = _plain(self._origin.references.letters)

    def _lines(self, report: Report) -> str:
        reads, records = report.reads, report.hits.records
        for index, name in enumerate(reads.names):
            if not _READ_NAME.fullmatch(name):
                raise LsdbsError(
                    f"SAM cannot hold the name of read {reads.record(index)}:"
                    " it takes up to 254 characters of ASCII, without '@'"
                )
        stranded = _plain(report.stranded)
        written = reads.qualities or [""] * len(reads)
        qualities = Texts.of([q or "*" for q in (*written, *(q[::-1] for q in written))])
        md, nm = differences(*report.rows(stranded, self._references))
        is_first = np.diff(records["read"], prepend=-1) > 0
        mapped: list[Column] = [
            *(self._column(report, "read"), "\t"),
            *(_REVERSED * records["minus"] + _SECONDARY * ~is_first, "\t"),
            *(self._column(report, "reference"), "\t", records["reference_start"], "\t255\t"),
            _clips(records["read_start"] - 1),
            self._column(report, "cigar"),
            _clips(report.numbers("read_length") - records["read_end"]),
            *("\t*\t0\t0\t", stranded.take(report.strand_indices)),
            *("\t", qualities.take(report.strand_indices)),
            *("\tNM:i:", nm, "\tMD:Z:", md, "\tAS:i:", records["score"], "\n"),
        ]
        others = np.setdiff1d(np.arange(len(reads)), records["read"])
        unmapped: list[Column] = [
            *(Texts.of(reads.names).take(others), f"\t{_UNMAPPED}\t*\t0\t0\t*\t*\t0\t0\t"),
            *(
                _plain([reads.letters[k] or "*" for k in others]),
                "\t",
                qualities.take(others),
                "\n",
            ),
        ]
        lines = Texts.lines((join_columns(mapped) + join_columns(unmapped)).encode())
        order = np.argsort(np.append(records["read"], others), kind="stable")
        return join_columns([lines.take(order), "\n"])


@contextmanager
def open_bam(path: PathLike, origin: Origin) -> Iterator[Write]:
    """Gives what takes the lines of SAM."""
    import pysam  # slow to import

    header = pysam.AlignmentHeader.from_text(_header(origin))
    if path == STANDARD and sys.stdout.isatty():
        raise UsageError("BAM is not text; give -o FILE.bam, or a pipe")
    with ExitStack() as stack:
        draft = path if path == STANDARD else stack.enter_context(whole_or_nothing(path))
        stack.callback(pysam.set_verbosity, pysam.set_verbosity(0))  # a failure gets one line
        with (
            writing(path),
            _seeing_closed_pipes(path),
            pysam.AlignmentFile(str(draft), "wb", header=header) as file,
        ):

            def write(text: str) -> None:
                for line in [] if text.startswith("@") else text.splitlines():
                    file.write(pysam.AlignedSegment.fromstring(line, header))

            yield write


@contextmanager
def _seeing_closed_pipes(path: PathLike) -> Iterator[None]:
    """pysam does not say why a write has failed."""
    try:
        yield
    except OSError:
        if Path("/dev/stdout" if path == STANDARD else path).is_fifo():
            raise BrokenPipeError from None
        raise


def _header(origin: Origin) -> str:
    references = origin.references
    if origin.options.alphabet != "dna":
        raise UsageError("SAM and BAM hold nucleotides, but the references are proteins")
    if repeated := repeated_names(references.titles):
        raise LsdbsError(f"SAM cannot hold two references that are both called {repeated[0]}")
    lines = ["@HD\tVN:1.6\tSO:unsorted\tGO:query"]
    for name, length in zip(references.names, references.lengths, strict=True):
        if not _REFERENCE_NAME.fullmatch(name):
            raise LsdbsError(
                f"SAM cannot hold the reference name {name}: it takes ASCII without commas,"
                " quotes, brackets or backslashes, and no '*' or '=' at the start"
            )
        lines.append(f"@SQ\tSN:{name}\tLN:{length}")
    return "\n".join([*lines, f"@PG\tID:lsdbs\tPN:lsdbs\tVN:{origin.version}\n"])


def _plain(letters: list[str]) -> Texts:
    """BAM has no case, no U and no X."""
    return Texts.lines("\n".join([*letters, ""]).upper().translate(PLAIN_DNA).encode())


def _clips(lengths: NDArray[np.int64]) -> Texts:
    distinct, places = np.unique(lengths, return_inverse=True)
    return Texts.of([f"{n}S" if n else "" for n in distinct.tolist()]).take(places)
