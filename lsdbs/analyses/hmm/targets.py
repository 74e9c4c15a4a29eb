"""Gives the sequences of a database or of a FASTA file to a search, as HMMER would read them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.hmm.fasta_file import FastaFile
from lsdbs.analyses.hmm.hits import Label
from lsdbs.database.reader import Database
from lsdbs.database.selection import Selection
from lsdbs.database.sequences import Kinship
from lsdbs.errors import LateRefusal
from lsdbs.formats.alphabet import STOP
from lsdbs.kernels.hmm_filters.problem import LONGEST, Pairs, Subjects

Integers = NDArray[np.int64]
Source = Database | FastaFile

# `key` says where a sequence is stored, and `size` in how many bytes. `record` counts from 0.
TARGET = np.dtype([("key", "i8"), ("record", "i8"), ("size", "i4"), ("length", "i4")])
Places = NDArray[np.void]

_TYPICAL_RECORD_BYTES = 400


class Block(NamedTuple):
    """Holds the sequences of a stretch of the source."""

    start: int
    records: int  # with the empty ones
    subjects: Subjects
    starts: Integers | None = None  # in a FASTA file, of each record and of the block's end
    originals: Integers | None = None  # the subjects that are not copies of the one before them

    def distinct(self) -> Subjects:
        if self.originals is None:
            return self.subjects
        sequences, indices, lengths = self.subjects
        return Subjects(sequences, indices[self.originals], lengths[self.originals])

    def with_copies(self, pairs: Pairs) -> tuple[Pairs, NDArray[np.intp]]:
        """Turns pairs with `distinct` subjects into those with all, and returns their sources."""
        sources = np.arange(len(pairs))
        if self.originals is None:
            return pairs, sources
        counts = np.diff(self.originals, append=len(self.subjects.indices))[pairs["subject"]]
        pairs, sources = pairs.repeat(counts), sources.repeat(counts)
        places = np.arange(len(sources)) - sources.searchsorted(sources)
        pairs["subject"] = self.originals[pairs["subject"]] + places
        return pairs, sources


class Targets(ABC):
    """Lays the sequences out on a line, from 0 to `size`."""

    size: int

    @abstractmethod
    def boundary(self, position: int) -> int: ...

    @abstractmethod
    def blocks(self, start: int, stop: int) -> Iterator[Block]: ...

    @abstractmethod
    def places(self, block: Block, subjects: NDArray[np.integer]) -> Places:
        """Returns a TARGET for some of a block's subjects."""

    @abstractmethod
    def codes(self, places: Places) -> list[bytes]: ...

    @abstractmethod
    def headers(self, places: Places) -> list[str]: ...

    def taxa(self, places: Places) -> list[int]:
        """Returns each one's taxon, or 0 if only its header can tell."""
        return [0] * len(places)

    @abstractmethod
    def check(self) -> None:
        """Raises if what has been read cannot be trusted."""

    def _refuse_long(self, block: Block, lengths: Integers) -> None:
        if len(lengths) and lengths.max() > LONGEST:
            (header,) = self.headers(self.places(block, lengths.argmax(0, keepdims=True)))
            name = Label.of_header(header, 0).name[:80]
            raise LateRefusal(f"{name} has over {LONGEST:,} residues, which HMMER refuses")


def targets_of(source: Source, selection: Selection) -> Targets:
    return _Streamed(source) if isinstance(source, FastaFile) else _Stored(source, selection)


def rough_count(source: Source) -> int:
    if isinstance(source, FastaFile):
        return source.size // _TYPICAL_RECORD_BYTES + 1
    return source.manifest.sequences


class _Streamed(Targets):
    """A record's number counts from its block's first, since earlier blocks may be unread."""

    def __init__(self, file: FastaFile) -> None:
        self._file, self.size = file, file.size

    def boundary(self, position: int) -> int:
        return self._file.boundary(position)

    def blocks(self, start: int, stop: int) -> Iterator[Block]:
        for first, (_, starts, sequences) in self._file.stretches(start, stop):
            block = Block(first, len(sequences), Subjects.all_of(sequences), first + starts)
            self._refuse_long(block, sequences.lengths(block.subjects.indices))
            yield block

    def places(self, block: Block, subjects: NDArray[np.integer]) -> Places:
        assert block.starts is not None
        places, records = np.empty(len(subjects), TARGET), block.subjects.indices[subjects]
        places["key"], places["record"] = block.starts[records], records
        places["size"] = block.starts[records + 1] - block.starts[records]
        places["length"] = block.subjects.lengths[subjects]
        return places

    def codes(self, places: Places) -> list[bytes]:
        return [
            self._file.records(key, key + size).sequences[0] for key, _, size, _ in places.tolist()
        ]

    def headers(self, places: Places) -> list[str]:
        return [
            self._file.records(key, key + size).header(0) for key, _, size, _ in places.tolist()
        ]

    def check(self) -> None:
        self._file.check_unchanged()


class _Stored(Targets):
    def __init__(self, database: Database, selection: Selection) -> None:
        self._database, self._selection = database, selection
        self._offsets, self.size = database.subjects.offsets, len(database.subjects.codes)

    def boundary(self, position: int) -> int:
        return int(self._offsets[self._subject_at(position)])

    def blocks(self, start: int, stop: int) -> Iterator[Block]:
        database, stretch = self._database, range(self._subject_at(start), self._subject_at(stop))
        admitted = np.flatnonzero(self._selection.admits(database, stretch))
        if len(admitted):
            database.verify_subjects(stretch.start, stretch.stop)
        lengths = database.subjects.part(stretch.start, stretch.stop).lengths()
        lengths[database.with_final_stops(stretch) - stretch.start] += 1
        subjects = Subjects(
            database.subjects, stretch.start + admitted, lengths[admitted].astype(np.int32)
        )
        # HMMER reads a final `*`, so only copies of one length are the same to it.
        is_new = (database.kinship(stretch) != Kinship.COPY) | (np.diff(lengths, prepend=0) != 0)
        originals = np.flatnonzero(np.diff(np.cumsum(is_new)[admitted], prepend=-1))
        block = Block(start, len(admitted), subjects, originals=originals)
        self._refuse_long(block, lengths[admitted])
        yield block

    def places(self, block: Block, subjects: NDArray[np.integer]) -> Places:
        places = np.empty(len(subjects), TARGET)
        places["key"] = keys = block.subjects.indices[subjects]
        places["record"] = self._database.record_numbers(self._database.ordinals[keys])
        places["size"] = self._database.subjects.lengths(keys)
        places["length"] = block.subjects.lengths[subjects]
        return places

    def codes(self, places: Places) -> list[bytes]:
        found = []
        for key, _, size, length in places.tolist():
            self._database.verify_subjects(key, key + 1)
            found.append(self._database.subjects[key] + bytes([STOP]) * (length - size))
        return found

    def headers(self, places: Places) -> list[str]:
        return self._database.headers_as_written(self._database.ordinals[places["key"]])

    def taxa(self, places: Places) -> list[int]:
        return self._database.first_taxa(self._database.ordinals[places["key"]])

    def check(self) -> None:
        self._database.check_sizes()
        self._database.trim()

    def _subject_at(self, position: int) -> int:
        subject = int(self._offsets.searchsorted(position))
        # If the offsets around it are sound, then damage elsewhere has not misled the search.
        self._database.verify_offsets(subject - 1, subject + 1)
        return subject
