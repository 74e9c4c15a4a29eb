"""Holds many records at once, so that a database is written without a step for each in Python."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.formats.alphabet import END
from lsdbs.formats.fasta import Record
from lsdbs.formats.files import to_bytes, to_text

Integers = NDArray[np.int64]

NEWLINE = ord("\n")
NO_TAXA = np.empty((0, 2), np.int64)

_BATCH_BYTES = 1 << 18


@dataclass(frozen=True, eq=False)
class Packed:
    """Holds byte strings end to end. The last byte of each marks its end."""

    data: NDArray[np.uint8]
    offsets: Integers  # where each starts, from 0, and where the last ends

    @classmethod
    def of(cls, strings: Sequence[bytes], end: int) -> Self:
        sizes = np.fromiter(map(len, strings), np.int64, len(strings))
        return cls(np.frombuffer(bytes([end]).join([*strings, b""]), np.uint8), _offsets(sizes + 1))

    @classmethod
    def lines(cls, text: bytes) -> Self:
        data = np.frombuffer(text, np.uint8)
        return cls(data, np.append(0, np.flatnonzero(data == NEWLINE) + 1))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> bytes:
        return self.data[self.offsets[index] : self.offsets[index + 1] - 1].tobytes()

    @property
    def sizes(self) -> Integers:
        """Returns the sizes of the strings, with their ends."""
        return np.diff(self.offsets)

    def strings(self) -> list[bytes]:
        data = self.data.tobytes()
        return [data[start : stop - 1] for start, stop in pairwise(self.offsets.tolist())]

    def as_lines(self) -> list[str]:
        return to_text(self.data.data).split("\n")[:-1]

    def part(self, start: int, stop: int) -> Self:
        offsets = self.offsets[start : stop + 1]
        return type(self)(self.data[offsets[0] : offsets[-1]], offsets - offsets[0])

    def take(self, order: Integers) -> Self:
        """Returns a copy in another order. Neighbours of one size are copied in one step."""
        starts, sizes = self.offsets[order], self.offsets[order + 1] - self.offsets[order]
        taken = type(self)(np.empty(sizes.sum(), np.uint8), _offsets(sizes))
        blocks = taken.offsets[:-1] // _BATCH_BYTES  # so that each step needs little memory
        cuts = np.flatnonzero(np.diff(sizes, prepend=0) | np.diff(blocks, prepend=0))
        for first, last in pairwise([*cuts.tolist(), len(order)]):
            size = int(sizes[first])
            windows = np.ndarray((len(self.data) - size + 1, size), np.uint8, self.data, 0, (1, 1))
            place = taken.offsets[first]
            taken.data[place : place + (last - first) * size] = windows[starts[first:last]].ravel()
        return taken


@dataclass(frozen=True, eq=False)
class Batch:
    """`taxa` has those that a source keeps beside its headers, as rows of a place and a taxon.

    The rows are in the order of the records, and then of their titles.
    """

    headers: Packed  # a line each
    sequences: Packed  # their codes, each followed by END
    taxa: Integers = field(default_factory=NO_TAXA.copy)

    @classmethod
    def of(cls, headers: Sequence[bytes], codes: Sequence[bytes]) -> Self:
        return cls(Packed.of(headers, NEWLINE), Packed.of(codes, END))

    @classmethod
    def join(cls, parts: Iterable[Self]) -> Self:
        """Copies each part as it comes, so that its memory serves for the next."""
        headers, sequences, taxa, count = _Packer(), _Packer(), [], 0
        for part in parts:
            headers.add(part.headers)
            sequences.add(part.sequences)
            taxa.append(renumbered(part.taxa, count))
            count += len(part)
        return cls(headers.packed(), sequences.packed(), np.concatenate(taxa))

    def __len__(self) -> int:
        return len(self.headers)

    def part(self, start: int, stop: int) -> Self:
        taxa = renumbered(self.taxa[slice(*self.taxa[:, 0].searchsorted([start, stop]))], -start)
        return type(self)(self.headers.part(start, stop), self.sequences.part(start, stop), taxa)

    def without_empty(self) -> Self:
        """Returns the records that have residues, of a batch that has no taxa yet."""
        if (is_kept := self.sequences.sizes > 1).all():
            return self
        kept = np.flatnonzero(is_kept)
        return type(self)(self.headers.take(kept), self.sequences.take(kept))


class _Packer:
    def __init__(self) -> None:
        self._data, self._sizes = bytearray(), list[Integers]()

    def add(self, strings: Packed) -> None:
        self._data += strings.data.data
        self._sizes.append(strings.sizes)

    def packed(self) -> Packed:
        return Packed(np.frombuffer(self._data, np.uint8), _offsets(np.concatenate(self._sizes)))


def in_batches(records: Iterable[Record]) -> Iterator[Batch]:
    headers: list[bytes] = []
    sequences: list[bytes] = []
    size = 0
    for header, codes in records:
        headers.append(to_bytes(header))
        sequences.append(codes)
        if (size := size + len(header) + len(codes)) >= _BATCH_BYTES:
            yield Batch.of(headers, sequences)
            headers, sequences, size = [], [], 0
    yield Batch.of(headers, sequences)


def renumbered(rows: Integers, shift: int) -> Integers:
    """Returns rows of a place and a taxon, with a number added to each place."""
    return np.asarray(rows + np.array([shift, 0]))


def _offsets(sizes: Integers) -> Integers:
    return np.append(0, np.cumsum(sizes))
