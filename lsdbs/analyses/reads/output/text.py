"""The table of hits, their profiles, and the table of their mutations."""

from collections.abc import Callable

import numpy as np

from lsdbs.analyses.reads.letters import codes_of, matching
from lsdbs.analyses.reads.report import COLUMNS, DECIMALS, STRAND_SIGNS, Origin, Report
from lsdbs.formats.alphabet import END
from lsdbs.formats.wording import table_cell
from lsdbs.kernels.text import Bytes, Column, Fixed, Integers, Texts, join_columns, table_lines
from lsdbs.master.records import Run

Write = Callable[[str], object]

_GAP = ord("-")


class Text:
    def __init__(self, write: Write, origin: Origin) -> None:
        self._write, self._origin = write, origin
        self._reference_names = Texts.of(list(map(self._shown, origin.references.names)))
        self._begin()

    def write(self, report: Report) -> None:
        for page in report.pages():
            self._write(self._lines(page))

    def end(self, run: Run) -> None:
        pass

    def _shown(self, name: str) -> str:
        return table_cell(name)

    def _begin(self) -> None:
        raise NotImplementedError

    def _lines(self, report: Report) -> str:
        raise NotImplementedError

    def _column(self, report: Report, name: str) -> Column:
        match name:
            case "read":
                names = Texts.of(list(map(self._shown, report.reads.names)))
                return names.take(report.numbers(name))
            case "reference":
                return self._reference_names.take(report.numbers(name))
            case "strand":
                return STRAND_SIGNS.take(report.numbers("minus"))
            case "cigar":
                return report.hits.alignments().cigars()
        numbers = report.numbers(name)
        return Fixed(numbers, DECIMALS[name]) if name in DECIMALS else numbers


class Table(Text):
    def _begin(self) -> None:
        self._write("\t".join(COLUMNS) + "\n")

    def _lines(self, report: Report) -> str:
        return table_lines([self._column(report, name) for name in COLUMNS])


class Spelled(Text):
    """Shows the letters as the user wrote them."""

    def _begin(self) -> None:
        self._references = Texts.of(self._origin.references.letters)

    def _marked_rows(self, report: Report) -> tuple[Texts, Texts, Bytes]:
        """The read's, the reference's, and for each column `|`, `.` or `-`."""
        rows, alphabet = (
            report.rows(Texts.of(report.stranded), self._references),
            self._origin.options.alphabet,
        )
        marks = np.where(matching(alphabet), ord("|"), ord(".")).astype(np.uint8)
        marks[END] = marks[:, END] = _GAP
        read, reference = (np.minimum(codes_of(row.data.tobytes(), alphabet), END) for row in rows)
        return *rows, marks[read, reference]


class Profiles(Spelled):
    def _shown(self, name: str) -> str:
        return name

    def _lines(self, report: Report) -> str:
        reads, references, marks = self._marked_rows(report)
        heading = [">", self._column(report, "read"), " ", self._column(report, "reference")]
        for name in COLUMNS[2:-1]:
            heading += [f" {name}=", self._column(report, name)]
        rows = references, "\n", reads._replace(data=marks), "\n", reads
        return join_columns([*heading, "\n", *rows, "\n\n"])


class Mutations(Spelled):
    """A row for each substituted letter, and for each whole gap."""

    _HEADING = (
        *("read", "reference", "strand", "hit", "kind"),
        *("reference_position", "reference_letters", "read_position", "read_letters"),
    )
    _KINDS = Texts.of(["substitution", "insertion", "deletion"])

    def _begin(self) -> None:
        super()._begin()
        self._write("\t".join(self._HEADING) + "\n")

    def _lines(self, report: Report) -> str:
        reads, references, marks = self._marked_rows(report)
        kinds = np.select([references.data == _GAP, reads.data == _GAP], [1, 2]).astype(np.int8)
        continues = (kinds > 0) & (kinds == np.roll(kinds, 1))  # a hit ends with a pair
        firsts = np.flatnonzero((marks != ord("|")) & ~continues)
        stops = np.flatnonzero((marks != ord("|")) & ~np.roll(continues, -1)) + 1
        hit = reads.stops.searchsorted(firsts, "right")
        records, owners = report.hits.records.take(hit), report.numbers("read")

        def side(rows: Texts, name: str) -> tuple[Integers, Texts]:
            """The first letter's position, or for a gap that of the letter before it."""
            letters = np.cumsum(rows.data != _GAP, dtype=np.int32)
            position = letters[firsts] - letters[rows.starts[hit]] + records[f"{name}_start"]
            return position, Texts(
                rows.data, firsts, np.where(rows.data[firsts] == _GAP, firsts, stops)
            )

        position, letters = side(reads, "read")
        mirrored = report.reads.lengths[records["read"]] + 1 - position
        named = (self._column(report, name) for name in ("read", "reference", "strand"))
        return table_lines(
            [
                *(column.take(hit) for column in named if isinstance(column, Texts)),
                hit - owners.searchsorted(records["read"]) + 1,
                self._KINDS.take(kinds[firsts]),
                *side(references, "reference"),
                np.where(records["minus"], mirrored, position),
                letters,
            ]
        )
