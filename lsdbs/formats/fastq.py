"""Reads FASTQ. Unlike dnaio, it lets blank lines, wrapped records and any header through."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, count

from lsdbs.errors import LsdbsError
from lsdbs.formats.fasta import name_record
from lsdbs.formats.wording import counted, quoted

_NO_QUALITY = re.compile(r"[^!-~]")


def split_fastq(texts: Iterable[str], name: str) -> Iterator[tuple[str, str, str]]:
    """Yields each record's header, letters and qualities."""
    pieces = (text.removesuffix("\n").split("\n") for text in texts)
    lines = map(str.strip, chain.from_iterable(pieces))
    for number in count(1):
        if (header := next(filter(None, lines), None)) is None:
            return
        header = header.lstrip("\ufeff")  # files that were joined keep their byte order marks
        try:
            if not header.startswith("@"):
                raise ValueError(f"should start with '@', but starts with {header[:20]!r}")
            letters, qualities = _read_body(lines)
        except ValueError as error:
            where = name_record(number, header[1:]) if header[0] == "@" else f"record {number}"
            raise LsdbsError(f"{name}: {where} {error}") from None
        yield header[1:], letters, qualities


def _read_body(lines: Iterator[str]) -> tuple[str, str]:
    """Reads as many lines of qualities as of letters, since qualities may start with `@` too."""
    rows = []
    for line in lines:
        if line.startswith("+"):
            break
        if line.startswith("@"):
            raise ValueError("lacks its '+' line")
        if line:
            rows.append(line)
    else:
        raise ValueError("is cut off")
    letters = "".join(rows)
    qualities = "".join([next(filter(None, lines), "") for _ in rows])
    if len(qualities) != len(letters):
        found = counted(len(qualities), "quality", "qualities")
        cut = (
            "is cut off: it " if len(qualities) < len(letters) and next(lines, None) is None else ""
        )
        raise ValueError(f"{cut}has {counted(len(letters), 'letter')}, but {found}")
    if " " in qualities or not (qualities.isascii() and qualities.isprintable()):
        raise ValueError(f"has {quoted(_NO_QUALITY.findall(qualities)[0])} among its qualities")
    return letters, qualities
