"""The memory on a card: buffers by name, and the segments of a database."""

from bisect import bisect_left
from collections import deque
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsdbs.database.sequences import Sequences
from lsdbs.kernels.gpu import tuning

if TYPE_CHECKING:
    from lsdbs.kernels.gpu.context import Context

_START_BYTES = 4


class Buffer:
    """Memory that only grows, since freeing it waits for the kernel that runs."""

    def __init__(self, context: "Context") -> None:
        self._context = context
        self._memory: Any = None
        self.size = 0
        self.holds: object = None

    def reserve(self, size: int) -> int:
        """Returns the address of at least so many bytes."""
        if size > self.size or self._memory is None:
            self._memory = self.holds = None  # this frees it
            self.size = size + size // 16 + 1
            self._memory = self._context.allocate(self.size)
        return int(self._memory)

    def put(self, array: NDArray[Any]) -> int:
        """Copies an array to the card, unless it was the last to go here. Returns its address."""
        address = self.reserve(array.nbytes)
        if array.size and self.holds is not array:
            self._context.upload(address, array)
            self.holds = array
        return address


class Resident(NamedTuple):
    """The addresses of a segment's residues, and of where each subject starts among them."""

    codes: int
    starts: int


class Segments:
    """Keeps as much of a database on the card as fits in `room` bytes."""

    def __init__(self, context: "Context", room: int) -> None:
        self._context = context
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
        buffer = buffers[segment] = buffers.pop(segment, Buffer(self._context))

        first, last = subjects.offsets[[segment.start, segment.stop]].tolist()
        address = buffer.reserve(_START_BYTES * len(segment) + last - first)
        resident = Resident(address + _START_BYTES * len(segment), address)
        if buffer.holds != segment:
            starts = (subjects.offsets[segment.start : segment.stop] - first).astype(np.uint32)
            self._copied_from.append(starts)
            self._context.start_upload(resident.starts, starts)
            self._context.start_upload(resident.codes, subjects.codes[first:last])
            buffer.holds = segment
        return resident
