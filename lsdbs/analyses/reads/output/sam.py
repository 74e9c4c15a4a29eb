"""SAM, as version 1.6 of its specification has it, and the fields that BAM shares with it."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lsdbs.analyses.reads.hits import HIT, Hits
from lsdbs.analyses.reads.letters import PLAIN_DNA
from lsdbs.analyses.reads.options import Options
from lsdbs.analyses.reads.output.chimeras import chimeric_parts
from lsdbs.analyses.reads.pages import ReadPage, references_of
from lsdbs.database.family import repeated_names
from lsdbs.errors import LsdbsError, UsageError
from lsdbs.formats.alphabet import reverse_complement
from lsdbs.formats.sam_tags import encode_tags, header_tags
from lsdbs.kernels.text import Texts, differences, join_rows, table_lines
from lsdbs.results.provenance import Provenance
from lsdbs.results.writers import Text, TextFormat

_UNMAPPED, _REVERSED, _SECONDARY, _SUPPLEMENTARY = 4, 16, 256, 2048
# These standard tags describe an earlier alignment of the read or its mate, so they are not copied.
_OF_AN_ALIGNMENT = re.compile("AM|AS|BQ|CC|CG|CP|H[012I]|IH|MC|MD|MQ|NH|NM|PQ|SA|SM|TS|UQ")
_NO_MAPPING_QUALITY = 255
_READ_NAME = re.compile(r"[!-?A-~]{1,254}")
_REFERENCE_NAME = re.compile(r"(?![*=])[0-9A-Za-z!#$%&*+./:;=?@^_|~-]+")
_PLAIN = bytes(PLAIN_DNA.get(k, k) for k in bytes(range(256)).upper())  # no case, U or X


class SamRecords:
    """A record for each hit of a page, and for each read that has none.

    A read's first hit is its primary one. The fields of an unmapped read's hit are all 0.
    """

    def __init__(self, page: ReadPage) -> None:
        reads, hits = page.reads, page.hits
        if not all(map(_READ_NAME.fullmatch, reads.names)):
            index = next(k for k, name in enumerate(reads.names) if not _READ_NAME.fullmatch(name))
            raise LsdbsError(
                f"SAM cannot hold the name of read {reads.record(index)}:"
                " it takes up to 254 characters of ASCII, without '@'"
            )
        counts = page.values("reads", "hits")
        owners = np.arange(len(reads)).repeat(np.maximum(counts, 1))
        self.is_mapped = counts[owners] > 0
        rows = np.where(self.is_mapped, np.cumsum(self.is_mapped) - 1, len(page))
        blank = Hits(np.zeros(1, HIT), np.zeros(1, np.int64), hits.runs[:0])
        self.hits = Hits.join([hits, blank]).take(rows)

        records, is_later = self.hits.records, np.diff(owners, prepend=-1) == 0
        self.names = reads.name_texts[owners]
        self.flags = (
            _UNMAPPED * ~self.is_mapped + _REVERSED * records["minus"] + _SECONDARY * is_later
        )
        self.mapping_qualities = _NO_MAPPING_QUALITY * self.is_mapped
        after = (reads.lengths[owners] - records["read_end"]) * self.is_mapped
        self.clips = (records["read_start"] - 1).clip(0), after

        letters = (
            reads.letter_texts.data.tobytes().translate(_PLAIN).decode()
        )  # no case, no U and no X
        stranded = _both_strands(Texts.lines(letters), reverse_complement(letters).encode())
        qualities = Texts.of(page.values("reads", "qualities"))
        strands = owners + len(reads) * records["minus"]
        self.letters = stranded[strands]
        self.qualities = _both_strands(qualities, qualities.data[::-1].tobytes())[strands]

        own, others = page.rows(stranded, page.references.letter_texts)
        plain = np.frombuffer(others.data.tobytes().translate(_PLAIN), np.uint8)
        md, nm = differences(own, Texts(plain, others.starts, others.stops))
        self.md, self.nm = Texts.concatenate([md, Texts.of([""])])[rows], np.append(nm, 0)[rows]

        self._page, self._owners = page, owners
        self.other_parts = Texts.of([""])[0 * owners]  # the value of SA
        if page.options.supplementary:
            self._mark_chimeras()

    def reference_names(self) -> Texts:
        return self._page.references.name_texts[self.hits.records["reference"]]

    def cigars(self) -> Texts:
        before, after = (join_rows([clip, "S"]).where(clip > 0) for clip in self.clips)
        return join_rows([before, self.hits.alignments().cigars(), after])

    def copied_tags(self, encode: Callable[[list[str]], bytes]) -> Texts:
        """Returns the encoded tags that each record takes from its read's header."""
        reads, encoded = self._page.reads, []
        if not self._page.options.copy_tags:
            return Texts.of([""])[0 * self._owners]
        for index, title in enumerate(reads.titles):
            try:
                tags = header_tags(title)
                encoded.append(encode([tags[k] for k in tags if not _OF_AN_ALIGNMENT.match(k)]))
            except ValueError as error:
                raise LsdbsError(f"--copy-tags: read {reads.record(index)}: {error}") from None
        return Texts.of(encoded)[self._owners]

    def _mark_chimeras(self) -> None:
        records, row_of_hit = self.hits.records, np.flatnonzero(self.is_mapped)
        strands = Texts.of("+-")[records["minus"]]
        place = join_rows([self.reference_names(), ",", records["reference_start"], ",", strands])
        entries = join_rows([place, ",", self.cigars(), f",{_NO_MAPPING_QUALITY},", self.nm, ";"])
        others = [""] * len(records)
        for parts in chimeric_parts(self._page):
            rows = row_of_hit[parts]
            self.flags[rows[1:]] += _SUPPLEMENTARY - _SECONDARY
            own = entries[rows].tolist()
            for k, row in enumerate(rows):
                others[row] = "".join(own[:k] + own[k + 1 :])
        self.other_parts = Texts.of(others)


class Sam(TextFormat):
    def head(self, provenance: Provenance[Options]) -> str:
        return header(provenance)

    def render(self, page: ReadPage) -> Sequence[Text]:
        sam = SamRecords(page)
        records, is_mapped = sam.hits.records, sam.is_mapped
        parts = join_rows(["\tSA:Z:", sam.other_parts]).where(sam.other_parts.lengths() > 0)
        tags = join_rows(["\tNM:i:", sam.nm, "\tMD:Z:", sam.md, "\tAS:i:", records["score"]])
        copied = sam.copied_tags(_as_text)
        columns: list[Any] = [
            sam.names,
            sam.flags,
            _or_star(sam.reference_names().where(is_mapped)),
            records["reference_start"],
            sam.mapping_qualities,
            _or_star(sam.cigars()),
            "*\t0\t0",
            _or_star(sam.letters),
            join_rows([_or_star(sam.qualities), tags.where(is_mapped), parts, copied]),
        ]
        return [table_lines(columns).data.data]


def header(provenance: Provenance[Options]) -> str:
    references = references_of(provenance)
    if provenance.options.alphabet != "dna":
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
    return "\n".join([*lines, f"@PG\tID:lsdbs\tPN:lsdbs\tVN:{provenance.version}\n"])


def _as_text(tags: list[str]) -> bytes:
    encode_tags(tags)  # refuses the numbers that no reader of SAM takes
    return "\t".join(["", *tags]).encode()


def _both_strands(texts: Texts, turned: bytes) -> Texts:
    """Returns the texts, and then each as it stands in `turned`, which is their data backwards."""
    data, size = np.append(texts.data, np.frombuffer(turned, np.uint8)), 2 * len(texts.data)
    starts, stops = texts.starts, texts.stops
    return Texts(data, np.append(starts, size - stops), np.append(stops, size - starts))


def _or_star(texts: Texts) -> Texts:
    return join_rows([texts, Texts.repeated("*", texts.lengths() == 0)])
