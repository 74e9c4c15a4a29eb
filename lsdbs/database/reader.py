"""Reads a database by memory mapping."""

import errno
import mmap
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.database.manifest import (
    BLOCK_BYTES,
    CHECKSUM_DIGITS,
    DataFile,
    Manifest,
    damaged,
)
from lsdbs.database.sequences import Sequences
from lsdbs.errors import LsdbsError
from lsdbs.formats import headers
from lsdbs.formats.batches import Packed
from lsdbs.formats.files import reading, to_text

_QUICK_BYTES = 1 << 30
_VERIFIED_AT_ONCE = 16 * BLOCK_BYTES
_WORTH_UNMAPPING = 16 << 20
_STRETCH = 1 << 16
_SCATTERED_READS = 16  # between calls of `trim`, since each may map a huge page


class Database:
    """Reads subjects by their stored order. An ordinal is a subject's place in the input.

    `subjects` and `ordinals` can be trusted where they have been verified.
    """

    def __init__(self, folder: Path, memory: int = 0) -> None:
        """Maps the files. `memory` is the process's limit, which mapped pages count against."""
        self.manifest = Manifest.load(folder)
        self.fingerprint = self.manifest.without_index().fingerprint()  # it changes no result
        self._files = {n: _MappedFile(folder / n, each) for n, each in self.manifest.files.items()}
        codes = np.frombuffer(self._files["residues"].data, np.uint8)
        self.subjects = Sequences(codes, self._integers("offsets"))
        self.ordinals = self._integers("ordinals")
        self._bytes, self.memory = sum(len(file.data) for file in self._files.values()), memory
        self.is_large = self._bytes > memory // 4
        self._trim_above = memory // 2

    def mappings(self) -> list[tuple[mmap.mmap, LsdbsError]]:
        """Returns each file's mapping, with the error that says why reading it has failed."""
        return [(file.mapping, file.cut_short()) for file in self._files.values()]

    def check_sizes(self) -> None:
        """Raises if a file has shrunk. Its last page then ends in zeros, and the rest is gone.

        A file that has been written to, as by `cp`, is verified again as it is read.
        """
        for file in self._files.values():
            file.check_size()

    def trim(self) -> None:
        """Unmaps the pages that were read, if memory is short. The system may still cache them."""
        if self.is_large and _resident_bytes() > self._trim_above:
            for file in self._files.values():
                file.unmap_pages()
            self._trim_above = max(self.memory // 2, _resident_bytes() + _WORTH_UNMAPPING)

    def verify(self) -> None:
        for file in self._files.values():
            for start in range(0, len(file.data), _VERIFIED_AT_ONCE):
                file.verify(start, start + _VERIFIED_AT_ONCE)
                self.trim()

    def verify_if_quick(self) -> None:
        if self._bytes <= _QUICK_BYTES:
            self.verify()

    def verify_ends(self) -> None:
        """Verifies the last block of each file, whose checksum an append computes again."""
        for file in self._files.values():
            file.verify(len(file.data) - 1, len(file.data))

    def verify_offsets(self, first: int, last: int) -> None:
        self._files["offsets"].verify(8 * first, 8 * (last + 1))

    def verify_index(self, first: int, last: int) -> None:
        for name in "ordinals", "taxa":
            self._files[name].verify(8 * first, 8 * last)
        self.verify_offsets(first, last)

    def verify_subjects(self, first: int, last: int) -> None:
        self.verify_index(first, last)
        self._files["residues"].verify(*self.subjects.offsets[[first, last]].tolist())

    def stretches(
        self, start: int = 0, holding: NDArray[np.int64] | None = None
    ) -> Iterator[range]:
        """Yields ranges of subjects or ordinals, and trims memory between them.

        They cover all from `start` on, or else are just those that hold the given ones.
        """
        firsts = range(start, len(self.subjects), _STRETCH)
        for first in (
            firsts if holding is None else np.unique(holding - holding % _STRETCH).tolist()
        ):
            yield range(first, min(first + _STRETCH, len(self.subjects)))
            self.trim()

    def distinct_taxa(self) -> NDArray[np.int64]:
        parts = []
        for stretch in self.stretches():
            first, more = self.taxa_of(stretch)
            parts.append(np.union1d(first, more[:, 1]))
            if sum(map(len, parts)) > 2 * len(parts[0]):
                parts = [np.unique(np.concatenate(parts))]
        return np.unique(np.concatenate(parts))

    def taxa_of(self, subjects: range) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Returns each subject's first taxon, and rows of a subject and a further taxon."""
        self.verify_index(subjects.start, subjects.stop)
        bounds = np.array([subjects.start]), np.array([subjects.stop - 1])
        rows, (start,), (stop,) = self._find_rows("more_taxa", *bounds)
        return self._integers("taxa")[subjects.start : subjects.stop], rows[start:stop]

    def taxon_lists(self, ordinals: NDArray[np.int64]) -> list[str]:
        """Returns each sequence's distinct taxa, joined by `;`: those stored, or its header's."""
        found: list[str] = []
        for part in self.scattered(len(ordinals)):
            own = ordinals[part]
            rows, starts, stops = self._find_rows("taxon_lists", own, own)
            unlisted, taxa = iter(self._read_headers(own[starts == stops])), rows[:, 1]
            for start, stop in zip(starts.tolist(), stops.tolist(), strict=True):
                listed = taxa[start:stop].tolist() if start < stop else headers.taxa(next(unlisted))
                found.append(";".join(map(str, listed)))
        return found

    def first_taxa(self, ordinals: NDArray[np.int64]) -> list[int]:
        """Returns the first of each sequence's taxa, or 0 if it has none."""
        return [int(taxa.partition(";")[0] or 0) for taxa in self.taxon_lists(ordinals)]

    def kinship(self, subjects: range) -> NDArray[np.uint8]:
        """Returns each subject's Kinship with the one before it."""
        found = np.zeros(len(subjects), np.uint8)
        if file := self._files.get("kinship"):
            file.verify(subjects.start, subjects.stop)
            stored = file.data[subjects.start : subjects.stop]
            found[: len(stored)] = stored
        return found

    def with_final_stops(self, subjects: range) -> NDArray[np.int64]:
        """Returns those of the subjects whose records ended with a `*`, which is not stored."""
        bounds = np.array([subjects.start]), np.array([subjects.stop - 1])
        rows, (start,), (stop,) = self._find_rows("stops", *bounds, width=1)
        return rows[start:stop, 0]

    def empty_records(self) -> tuple[int, int]:
        """Counts the records that were skipped for lack of residues, and the `*` among them."""
        rows = self._empty_records()
        return len(rows), int(rows[:, 1].sum())

    def record_numbers(self, ordinals: NDArray[np.int64]) -> NDArray[np.int64]:
        """Returns the places of some sequences among all records, with the empty ones."""
        return ordinals + self._empty_records()[:, 0].searchsorted(ordinals, "right")

    def headers_as_written(self, ordinals: NDArray[np.int64]) -> list[str]:
        """Returns headers with the blanks and controls that makedb has cleaned away."""
        found = self.headers(ordinals)
        rows, starts, stops = self._find_rows("raw_header_ends", ordinals, ordinals)
        for k in np.flatnonzero(starts < stops).tolist():
            text, row = self._files["raw_headers"], starts[k]
            text.verify(start := int(rows[row - 1, 1] if row else 0), stop := int(rows[row, 1]))
            found[k] = to_text(text.data[start:stop])
        return found

    def sequences(self, ordinals: NDArray[np.int64]) -> list[bytes]:
        """Returns the codes of the sequences that have some sorted and distinct ordinals."""
        subjects, found = self.subjects_of(ordinals), dict[int, bytes]()
        for part in self.scattered(len(subjects)):
            own = subjects[part]
            self._files["offsets"].verify_each(8 * own, 8 * (own + 2))
            self._files["residues"].verify_each(*self.subjects.offsets[[own, own + 1]])
            codes = map(self.subjects.__getitem__, own.tolist())
            found.update(zip(self.ordinals[own].tolist(), codes, strict=True))
        return [found[ordinal] for ordinal in ordinals.tolist()]

    def subjects_of(self, ordinals: NDArray[np.int64]) -> NDArray[np.int64]:
        """Returns, in rising order, the subjects that have some sorted and distinct ordinals."""
        known, found = int(ordinals.searchsorted(self._size("places") // 8)), []
        for part in self.scattered(known) if known else []:
            own = ordinals[:known][part]
            self._files["places"].verify_each(8 * own, 8 * (own + 1))
            found.append(self._integers("places")[own])
            self._files["ordinals"].verify_each(8 * found[-1], 8 * (found[-1] + 1))
        return np.sort(np.concatenate([*found, self._search_for(ordinals[known:])]))

    def _search_for(self, ordinals: NDArray[np.int64]) -> NDArray[np.int64]:
        """Finds subjects that have no entry in `places`, which an older lsdbs stored.

        It reordered only a run, so each is near its ordinal. The search spreads from there.
        """
        found, count = [np.empty(0, np.int64)], -(-len(self.subjects) // _STRETCH)
        lacking, seen, distance = ordinals, set[int](), 0
        while len(lacking) and distance < count:
            homes, met = np.unique(lacking // _STRETCH), [np.empty(0, np.int64)]
            near = np.concatenate([homes - distance, homes + distance]).clip(0, count - 1)
            for stretch in sorted({*near.tolist()} - seen):
                first, last = stretch * _STRETCH, (stretch + 1) * _STRETCH
                self._files["ordinals"].verify(8 * first, 8 * last)
                own = self.ordinals[first:last]
                bounds = lacking.searchsorted([own.min(), own.max() + 1])
                places = np.flatnonzero(np.isin(own, lacking[slice(*bounds)]))
                found.append(first + places)
                met.append(own[places])
                seen.add(stretch)
                self.trim()
            lacking, distance = np.setdiff1d(lacking, np.concatenate(met), True), distance + 1
        return np.concatenate(found)

    @property
    def indexed(self) -> int:
        """Counts the sequences, from the first ordinal on, whose ids are in the index."""
        return self._segment_ends()[-1][0]

    @property
    def id_entries(self) -> NDArray[np.uint64]:
        """Returns the index, which can be trusted where `find_id_entries` has pointed."""
        return np.frombuffer(self._files["ids"].data, "<u8")

    def id_segments(self) -> list[tuple[int, range]]:
        """Returns each segment's first ordinal, and the places of its sorted entries."""
        ends = pairwise(self._segment_ends())
        return [(first, range(start, stop)) for (first, start), (_, stop) in ends]

    def find_id_entries(
        self, places: range, lowest: NDArray[np.uint64], highest: NDArray[np.uint64]
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Returns where a segment's entries between each pair of sorted bounds start and stop."""
        entries = self.id_entries[places.start : places.stop]
        starts, stops = np.empty((2, len(lowest)), np.int64)
        for part in self.scattered(len(lowest)):
            starts[part] = places.start + entries.searchsorted(lowest[part])
            stops[part] = places.start + entries.searchsorted(highest[part], "right")
            # If the entries around them are sound, then damage elsewhere has not misled the search.
            self._files["ids"].verify_each(8 * (starts[part] - 1), 8 * (stops[part] + 1))
        return starts, stops

    def with_full_ids(self) -> Self:
        """Returns the database with all that it knows of its ids in its headers."""
        return self

    def headers_in(self, ordinals: range) -> list[str]:
        return self._read_headers(np.arange(ordinals.start, ordinals.stop))

    def headers(self, ordinals: NDArray[np.int64]) -> list[str]:
        """Returns the headers of some sequences. In rising order, each page is mapped once."""
        found: list[str] = []
        for part in self.scattered(len(ordinals)):
            found += self._read_headers(ordinals[part])
        return found

    def scattered(self, count: int) -> Iterator[slice]:
        """Cuts `count` random reads into slices, and trims memory between them."""
        step = _SCATTERED_READS if self.is_large else max(count, 1)
        for start in range(0, max(count, 1), step):
            yield slice(start, start + step)
            self.trim()

    def _read_headers(self, ordinals: NDArray[np.int64]) -> list[str]:
        return self._stored_headers(ordinals).as_lines()

    def _stored_headers(self, ordinals: NDArray[np.int64]) -> Packed:
        text, offsets = self._files["headers"], self._integers("header_offsets")
        self._files["header_offsets"].verify_each(8 * ordinals, 8 * (ordinals + 2))
        starts, stops = offsets[ordinals], offsets[ordinals + 1]
        text.verify_each(starts, stops)
        bounds = zip(starts.tolist(), stops.tolist(), strict=True)
        joined = b"".join([text.data[a:b] for a, b in bounds])
        return Packed(np.frombuffer(joined, np.uint8), np.append(0, np.cumsum(stops - starts)))

    def _empty_records(self) -> NDArray[np.int64]:
        if (file := self._files.get("empty_records")) is None:
            return np.empty((0, 2), np.int64)
        file.verify(0, len(file.data))
        return self._integers("empty_records").reshape(-1, 2)

    def _find_rows(
        self, name: str, lowest: NDArray[np.int64], highest: NDArray[np.int64], width: int = 2
    ) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
        """Returns the rows of an optional file, which are sorted by their first numbers.

        With them come the starts and the stops of those between each two bounds, all verified.
        """
        if name not in self._files:
            return np.empty((0, width), np.int64), np.zeros_like(lowest), np.zeros_like(lowest)
        rows = self._integers(name).reshape(-1, width)
        starts, stops = rows[:, 0].searchsorted(lowest), rows[:, 0].searchsorted(highest, "right")
        self._files[name].verify_each(8 * width * (starts - 1), 8 * width * (stops + 1))
        return rows, starts, stops

    def _segment_ends(self) -> list[list[int]]:
        """Returns the numbers of sequences and of entries before each segment, and after all."""
        if (file := self._files.get("id_segments")) is None:
            return [[0, 0]]
        file.verify(0, len(file.data))
        return [[0, 0], *self._integers("id_segments").reshape(-1, 2).tolist()]

    def _size(self, name: str) -> int:
        return len(self._files[name].data) if name in self._files else 0

    def _integers(self, name: str) -> NDArray[np.int64]:
        return np.frombuffer(self._files[name].data, "<i8")


class _MappedFile:
    def __init__(self, path: Path, stored: DataFile) -> None:
        self._path, self._stored = path, stored
        self._verified = np.zeros(len(stored.checksums) // CHECKSUM_DIGITS, bool)
        with reading(path):
            if not path.exists() or path.stat().st_size < stored.size:
                raise damaged(path, f"this file should have {stored.size:,} bytes")
            with path.open("rb") as file:
                try:
                    self.mapping = mmap.mmap(file.fileno(), stored.size, prot=mmap.PROT_READ)
                except OSError as error:
                    raise MemoryError() if error.errno == errno.ENOMEM else error from None
                self._modified = os.fstat(file.fileno()).st_mtime_ns
        self.data = memoryview(self.mapping)

    def cut_short(self) -> LsdbsError:
        return LsdbsError(
            f"{self._path}: the database was cut short, or became unreadable, while it was in use;"
            " restore it, or make it again with makedb"
        )

    def check_size(self) -> None:
        with reading(self._path):
            if self.mapping.size() < len(self.data):
                raise self.cut_short()
        with suppress(OSError):  # a temporary database has no files left
            if (modified := self._path.stat().st_mtime_ns) != self._modified:
                self._modified = modified
                self._verified[:] = False

    def unmap_pages(self) -> None:
        self.mapping.madvise(mmap.MADV_DONTNEED)

    def verify(self, start: int, stop: int) -> None:
        """Verifies the blocks that hold any of these bytes."""
        start, stop = max(start, 0), min(stop, len(self.data))
        for block in range(start // BLOCK_BYTES, -(-stop // BLOCK_BYTES)):
            if not self._verified[block]:
                data = self.data[block * BLOCK_BYTES : (block + 1) * BLOCK_BYTES]
                self._stored.verify(self._path, block, data)
                self._verified[block] = True

    def verify_each(self, starts: NDArray[np.int64], stops: NDArray[np.int64]) -> None:
        if not self._verified.all():
            for start, stop in zip(starts.tolist(), stops.tolist(), strict=True):
                self.verify(start, stop)


def _resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_bytes().split()[1]) * mmap.PAGESIZE
