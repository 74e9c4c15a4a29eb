"""Streams records into a database's files."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from itertools import count, groupby, pairwise
from operator import itemgetter
from pathlib import Path

import numpy as np
import xxhash

from lsdbs.database.id_sorter import IdSorter
from lsdbs.database.manifest import (
    BLOCK_BYTES,
    CHECKSUM_DIGITS,
    INDEX_FILES,
    DataFile,
    Manifest,
    checksum_blocks,
)
from lsdbs.database.originals import Originals
from lsdbs.database.sequences import Sequences
from lsdbs.database.taxa import by_subject, taxa_of_records
from lsdbs.formats.batches import Batch, Integers, renumbered
from lsdbs.formats.headers import NO_TAXON
from lsdbs.formats.locks import confirm_locks

# Lanes stay full if their subjects are of one length, and a run this large has enough of each.
# Sorting it takes less than the least --memory, so a database is stored alike wherever it is made.
RUN_BYTES = 80 << 20
_RECORD_OVERHEAD = 298  # bytes that are allowed for sorting and indexing a record
_HEADERS_AT_ONCE = 1 << 13  # that Python holds as objects
_SEGMENT_SEQUENCES = 1 << 32  # that an entry of the index can tell apart


def write_records(
    folder: Path,
    manifest: Manifest,
    batches: Iterable[Batch],
    run_bytes: int,
    durable: bool,
    index: "IndexWriter | None" = None,
    is_encoded: bool = False,
    originals: Originals | None = None,
) -> None:
    """Adds records after those that the manifest has, in runs that are each sorted by length.

    The database that is on disk does not change until the last step, which saves the manifest.
    If the headers are BLAST's encoded deflines, they give no taxa, and the checksum is the files'.
    """
    files, originals = _DataFiles(folder, manifest, durable), originals or Originals(0)
    if not manifest.sequences:
        files.append("offsets", np.zeros(1, "<i8").data)
        files.append("header_offsets", np.zeros(1, "<i8").data)
    for run in _runs(batches, run_bytes):
        if not is_encoded:
            manifest.checksum = _add_to_checksum(manifest, run)
        taxa = run.taxa if is_encoded else taxa_of_records(run.headers, run.taxa)
        _write_run(files, manifest, run, taxa, originals)
        _write_originals(files, originals)
        if index:
            for start in range(0, len(run), _HEADERS_AT_ONCE):
                index.add(run.headers.part(start, start + _HEADERS_AT_ONCE).as_lines())
        del run  # to make room for the next
    _write_originals(files, originals)
    if index:
        index.end_segment()
    if is_encoded:
        manifest.checksum = manifest.fingerprint()
    manifest.save(folder, durable)


class IndexWriter:
    """Adds segments to the index of ids, for the sequences that follow those that it has."""

    def __init__(self, folder: Path, manifest: Manifest, indexed: int) -> None:
        self._files, self._indexed = _DataFiles(folder, manifest, durable=True), indexed
        for name in INDEX_FILES:
            self._files.add(name)
        self._scratch = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._sorter = IdSorter(self._scratch)

    def add(self, headers: list[str]) -> None:
        if self._sorter.count + len(headers) > _SEGMENT_SEQUENCES:
            self.end_segment()
        self._sorter.add(headers)

    def end_segment(self) -> None:
        if self._sorter.count:
            self._indexed += self._sorter.count
            for entries in self._sorter.drain():
                self._files.append("ids", entries.data)
            ends = np.array([self._indexed, self._files.size("ids") // 8], "<i8")
            self._files.append("id_segments", ends.data)

    def close(self) -> None:
        self._scratch.close()


class _DataFiles:
    def __init__(self, folder: Path, manifest: Manifest, durable: bool) -> None:
        self._folder, self._stored, self._durable = folder, manifest.files, durable

    def size(self, name: str) -> int:
        return self._stored.get(name, DataFile()).size

    def add(self, name: str) -> None:
        """Gives the database one of the optional files, unless it has that."""
        if name not in self._stored:
            (self._folder / name).unlink(missing_ok=True)  # a killed run may have left it
            self._stored[name] = DataFile()

    def append_rows(self, name: str, rows: Integers, first: int) -> None:
        """Appends rows to an optional file. Their first column counts from `first`."""
        if len(rows):
            self.add(name)
            self.append(name, renumbered(rows, first).astype("<i8").ravel().data)

    def append(self, name: str, data: memoryview) -> None:
        stored, data = self._stored[name], data.cast("B")
        whole_blocks, left_over = divmod(stored.size, BLOCK_BYTES)
        confirm_locks()
        with (self._folder / name).open("a+b") as file:
            if file.tell() != stored.size:  # ext4 writes out at once a file that was truncated to 0
                file.truncate(stored.size)
            file.seek(whole_blocks * BLOCK_BYTES)
            open_block = file.read(left_over) + data[: BLOCK_BYTES - left_over]
            file.write(data)
            if self._durable:
                file.flush()
                os.fsync(file.fileno())
        stored.size += len(data)
        stored.checksums = (
            stored.checksums[: whole_blocks * CHECKSUM_DIGITS]
            + checksum_blocks(memoryview(open_block))
            + checksum_blocks(data[BLOCK_BYTES - left_over :])
        )


def _runs(batches: Iterable[Batch], run_bytes: int) -> Iterator[Batch]:
    for _, numbered in groupby(_parts_of_runs(batches, run_bytes), itemgetter(0)):
        yield Batch.join(part for _, part in numbered)


def _parts_of_runs(batches: Iterable[Batch], run_bytes: int) -> Iterator[tuple[int, Batch]]:
    """Yields each part with its run's number. A run ends with the record that fills it."""
    run, room = 0, run_bytes
    for batch in batches:
        overheads = _RECORD_OVERHEAD * np.arange(len(batch) + 1)
        places, start = batch.headers.offsets + batch.sequences.offsets + overheads, 0
        while start < len(batch):
            stop = min(int(places.searchsorted(places[start] + room)), len(batch))
            yield run, batch.part(start, stop)
            room, start = room - int(places[stop] - places[start]), stop
            if room <= 0:
                run, room = run + 1, run_bytes


def _add_to_checksum(manifest: Manifest, run: Batch) -> str:
    """Adds a hash of each record to the checksum. A sum does not depend on where runs were cut."""
    text, codes = run.headers.data.tobytes(), run.sequences.data.data
    spans = pairwise(run.headers.offsets.tolist()), pairwise(run.sequences.offsets.tolist())
    records = (text[a:b] + codes[c : d - 1] for (a, b), (c, d) in zip(*spans, strict=True))
    hashes = map(xxhash.xxh3_128_intdigest, records, count(manifest.sequences))
    return f"{sum(hashes, int(manifest.checksum, 16)) % 2**128:032x}"


def _write_run(
    files: _DataFiles, manifest: Manifest, run: Batch, taxa: Integers, originals: Originals
) -> None:
    first = manifest.sequences
    order = np.argsort(-run.sequences.sizes, kind="stable")
    taken = run.sequences.take(order)
    subjects = Sequences(taken.data, taken.offsets)
    files.append("offsets", (subjects.offsets[1:] + files.size("residues")).data)
    files.append("residues", subjects.codes.data)
    files.append("ordinals", (order + first).data)
    files.append("header_offsets", (run.headers.offsets[1:] + files.size("headers")).data)
    files.append("headers", run.headers.data.data)
    first_taxa, more_taxa = by_subject(taxa, order)
    files.append("taxa", first_taxa.data)
    files.append_rows("more_taxa", more_taxa, first)
    files.append_rows("taxon_lists", run.taxa[run.taxa[:, 1] != NO_TAXON], first)
    if len(stops := originals.take_stops(first + len(run))):
        files.add("stops")
        files.append("stops", (first + np.flatnonzero(np.isin(order, stops - first))).data)

    manifest.sequences += len(subjects)
    manifest.residues += subjects.residues
    manifest.longest = max(manifest.longest, len(subjects[0]))
    manifest.letters = "".join(sorted(subjects.letters().union(manifest.letters)))


def _write_originals(files: _DataFiles, originals: Originals) -> None:
    files.append_rows("empty_records", originals.take_empty(), 0)
    ends, text = originals.take_headers(files.size("raw_headers"))
    if text:
        files.append_rows("raw_header_ends", ends, 0)
        files.add("raw_headers")
        files.append("raw_headers", memoryview(text))
