"""The memory on a card: buffers by name, and the segments of a database."""

from bisect import bisect_left
from collections import deque
from typing import Any, NamedTuple

import numpy as np
import pycuda.driver as cuda
from numpy.typing import DTypeLike, NDArray

from lsdbs.database.sequences import Sequences
from lsdbs.kernels.gpu import tuning

_START_BYTES = 4


class Buffer:
    """Memory that only grows, since freeing it waits for the kernel that runs."""

    def __init__(self) -> None:
        self._memory: Any = None
        self.size = 0
        self.holds: object = None

    def reserve(self, size: int) -> int:
        """Returns the address of at least so many bytes."""
        if size > self.size or self._memory is None:
            self._memory = self.holds = None  # PyCUDA frees it
            self.size = size + size // 16 + 1
            self._memory = cuda.mem_alloc(self.size)
        return int(self._memory)

    def put(self, array: NDArray[Any]) -> int:
        """Copies an array to the card, unless it was the last to go here. Returns its address."""
        address = self.reserve(array.nbytes)
        if array.size and self.holds is not array:
            cuda.memcpy_htod(address, _bytes(np.ascontiguousarray(array)))
            self.holds = array
        return address


def download(address: int, count: int, dtype: DTypeLike) -> NDArray[Any]:
    array = np.empty(count, dtype)
    if count:
        cuda.memcpy_dtoh(_bytes(array), address)
    return array


class Resident(NamedTuple):
    """The addresses of a segment's residues, and of where each subject starts among them."""

    codes: int
    starts: int


class Segments:
    """Keeps as much of a database on the card as fits in `room` bytes."""

    def __init__(self, room: int, stream: Any) -> None:
        self._stream = stream
        self._segment_bytes = min(room // tuning.LEAST_SEGMENTS, tuning.LONGEST_SEGMENT)
        self._most = room // self._segment_bytes
        self._subjects: Sequences | None = None
        self._buffers: dict[range, Buffer] = {}  # with the last used last
        # What the copies that may be under way read: a launch's own, and the one made ahead.
        self._copied_from: deque[NDArray[np.uint32]] = deque(maxlen=2)

    def around(self, subjects: Sequences, subject: int) -> range:
        """Returns the subjects that go to the card together with this one."""

        def bytes_before(index: int) -> int:
            return int(subjects.offsets[index]) + _START_BYTES * index

        start, all_ = bytes_before(subject), range(len(subjects))
        start -= start % self._segment_bytes
        ends = start, start + self._segment_bytes
        return range(*(bisect_left(all_, end, key=bytes_before) for end in ends))

    def load(self, subjects: Sequences, segment: range) -> Resident:
        """Starts to copy a segment, unless it is there. The copy may run beside a kernel.

        Scans go round the database, so when the card is full, the segment that is needed last is
        the one that was used last. That may still be in use, and so the one before it makes way.
        """
        buffers = self._buffers
        if self._subjects is not subjects:
            self._subjects = subjects
            buffers.clear()
        if segment not in buffers and len(buffers) == self._most:
            buffers[segment] = buffers.pop(list(buffers)[-2])
        buffer = buffers[segment] = buffers.pop(segment, Buffer())

        first, last = subjects.offsets[[segment.start, segment.stop]].tolist()
        address = buffer.reserve(_START_BYTES * len(segment) + last - first)
        resident = Resident(address + _START_BYTES * len(segment), address)
        if buffer.holds != segment:
            starts = (subjects.offsets[segment.start : segment.stop] - first).astype(np.uint32)
            self._copied_from.append(starts)
            cuda.memcpy_htod_async(resident.starts, _bytes(starts), self._stream)
            cuda.memcpy_htod_async(resident.codes, subjects.codes[first:last], self._stream)
            buffer.holds = segment
        return resident


def _bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    return array.reshape(-1).view(np.uint8)
