"""Reads Clustal, MSF and Stockholm, in which each line has a row's name and its next columns."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from statistics import mode
from typing import NamedTuple

from lsdbs.errors import LsdbsError
from lsdbs.formats import alphabet
from lsdbs.formats.alignments.rows import Line, Row, Source
from lsdbs.formats.fasta import NAME_ALLOWANCE, too_long

log = logging.getLogger("lsdbs")

_BETWEEN_BLOCKS = re.compile(r"(\s[\s\d*:.+]*)?")  # blank, a ruler, or marks of conservation
_MSF_NAME = re.compile(r"\s*Name:\s*(\S.*?)(?:\s+oo)?\s+Len:\s*(\d+)")
_STOCKHOLM_DESCRIPTION = re.compile(r"#=GS\s+(\S+)\s+DE\s+(.*)")


class _Segment(NamedTuple):
    line: int
    label: str
    columns: str


@dataclass
class _GrowingRow:
    segments: list[_Segment] = field(default_factory=list)
    width: int = 0
    residues: int = 0

    def add(self, segment: _Segment, source: Source) -> None:
        self.segments.append(segment)
        self.width += len(segment.columns)
        self.residues += alphabet.count_residues(segment.columns)
        if self.residues > source.longest + NAME_ALLOWANCE:
            raise too_long(source.name, segment.label[:80], source.longest)

    def finish(self, header: str, width: int) -> Row:
        text = "\n".join(segment.columns for segment in self.segments) + "-" * (width - self.width)
        return Row(header, text, [segment.line for segment in self.segments])


def read_clustal(source: Source) -> list[Row]:
    lines = source.lines()
    next(line for _, line in lines if line.strip())  # the title, which is each program's own
    labels: list[str] = []
    rows: list[_GrowingRow] = []
    for block in _blocks(lines):
        segments = [_split_clustal_line(*line) for line in block]
        if not rows:
            labels, rows = [s.label for s in segments], [_GrowingRow() for _ in segments]
        _check_widths(source, "Clustal", [(s.line, len(s.columns)) for s in segments])
        for label, row, segment in zip(labels, rows, segments, strict=False):
            if segment.label != label:
                why = f"{segment.label[:40]!r} stands where the first block has {label[:40]!r}"
                raise _fault(source, "Clustal", segment.line, why)
            row.add(segment, source)
        if len(segments) != len(rows):
            why = f"the first block has {len(rows):,} rows, but this one has {len(segments):,}"
            raise _fault(source, "Clustal", segments[0].line, why)
    return [row.finish(label, row.width) for label, row in zip(labels, rows, strict=True)]


def _split_clustal_line(number: int, line: str) -> _Segment:
    """Splits a line, whose label may have a description, and whose end may count its residues."""
    line = re.sub(r"\s\d+$", "", line.strip()).rstrip()
    *labels, columns = re.split(r"\s{2,}|\t", line)
    label, _, columns = (" ".join(labels), "", columns) if labels else line.partition(" ")
    return _Segment(number, label, "".join(columns.split()))


def read_msf(source: Source) -> list[Row]:
    lines = source.lines()
    stated: list[tuple[int, str, int]] = []  # each row's line, label and length
    for number, line in lines:
        if line.strip() == "//":
            break
        if match := _MSF_NAME.match(line):
            stated.append((number, match[1], int(match[2])))
    rows = [_GrowingRow() for _ in stated]
    places = defaultdict(list)  # a name may be used twice
    for place, (_, label, _) in enumerate(stated):
        places[label.split()[0]].append(place)
    for block in _blocks(lines):
        seen: Counter[str] = Counter()
        for number, line in block:
            name = line.split()[0]
            if not places[name] and line.replace(" ", "").isdigit():  # a ruler
                continue
            if not places[name]:
                raise _fault(source, "MSF", number, f"{name[:40]!r} is not among its names")
            place = places[name][seen[name] % len(places[name])]
            seen[name] += 1
            label = stated[place][1] if line.lstrip().startswith(stated[place][1]) else name
            columns = "".join(line.lstrip().removeprefix(label).split())
            rows[place].add(_Segment(number, name, columns), source)
    for (number, label, length), row in zip(stated, rows, strict=True):
        if row.width < length:  # it may be more, since Kalign states the width of one block
            why = f"{label[:40]} has {row.width:,} of the {length:,} columns that are stated here"
            raise _fault(source, "MSF", number, why)
    width = max((row.width for row in rows), default=0)
    return [row.finish(label, width) for (_, label, _), row in zip(stated, rows, strict=True)]


def read_stockholm(source: Source) -> list[Row]:
    rows: dict[str, _GrowingRow] = defaultdict(_GrowingRow)
    descriptions: dict[str, list[str]] = defaultdict(list)
    has_ended, last = False, (1, "")
    for number, line in source.lines():
        if not (line := line.strip()):
            continue
        last = number, line
        if has_ended:
            why = "more follows its '//'; give one alignment in each file"
            raise _fault(source, "Stockholm", number, why)
        if line == "//":
            has_ended = True
        elif match := _STOCKHOLM_DESCRIPTION.match(line):
            descriptions[match[1]].append(match[2])
        elif not line.startswith("#"):
            name, *columns = line.split()
            if len(columns) != 1:
                raise _fault(
                    source, "Stockholm", number, "it needs a name, and one word of residues"
                )
            rows[name].add(_Segment(number, name, columns[0].replace(".", "-")), source)
    _check_widths(source, "Stockholm", [(r.segments[-1].line, r.width) for r in rows.values()])
    if last[1].startswith("#"):
        raise _fault(source, "Stockholm", last[0], "it is cut off before its '//'")
    if not has_ended:  # as in a file that was typed
        log.warning("%s: lacks the '//' that ends Stockholm, so it may be cut off", source.name)
    return [row.finish(" ".join([n, *descriptions[n]]), row.width) for n, row in rows.items()]


def _blocks(lines: Iterable[Line]) -> Iterator[Iterable[Line]]:
    runs = groupby(lines, lambda line: not _BETWEEN_BLOCKS.fullmatch(line[1]))
    return (run for has_rows, run in runs if has_rows)


def _check_widths(source: Source, kind: str, widths: Sequence[tuple[int, int]]) -> None:
    """Raises for the first line whose width differs from the commonest."""
    usual = mode(width for _, width in widths) if widths else 0
    for line, width in widths:
        if width != usual:
            raise _fault(source, kind, line, f"this row has {width:,} columns, and not {usual:,}")


def _fault(source: Source, kind: str, line: int, why: str) -> LsdbsError:
    return source.fault(line, f"cannot be read as {kind}: {why}")
