"""Adds segments to a database's index of ids."""

import tempfile

import numpy as np

from lsdbs.database.data_files import DataFiles
from lsdbs.database.id_sorter import IdSorter
from lsdbs.formats.batches import Batch

_HEADERS_AT_ONCE = 1 << 13  # that Python holds as objects
_SEGMENT_SEQUENCES = 1 << 24  # a kill loses the work on one segment


class IdWriter:
    def __init__(self, files: DataFiles, ordinal: int) -> None:
        """Takes the headers from `ordinal` on, and passes over those that the index has."""
        self._files, self._ordinal = files, ordinal
        self._indexed = int(files.read_whole("id_segments", np.int64)[::2].max(initial=0))
        self._scratch = tempfile.TemporaryFile(dir=files.folder)  # noqa: SIM115
        self._sorter = IdSorter(self._scratch)

    def add(self, headers: list[str]) -> None:
        known = max(self._indexed - self._ordinal, 0)
        self._ordinal, headers = self._ordinal + len(headers), headers[known:]
        while headers:
            room = _SEGMENT_SEQUENCES - self._sorter.count
            self._sorter.add(headers[:room])
            if self._sorter.count == _SEGMENT_SEQUENCES:
                self.end_segment()
            headers = headers[room:]

    def add_batch(self, batch: Batch) -> Batch:
        """Returns the batch, so that it can pass through here on its way to be stored."""
        for start in range(0, len(batch), _HEADERS_AT_ONCE):
            self.add(batch.headers.part(start, start + _HEADERS_AT_ONCE).as_lines())
        return batch

    def end_segment(self) -> None:
        if self._sorter.count:
            self._indexed += self._sorter.count
            for entries in self._sorter.drain():
                self._files.append("ids", entries)
            ends = self._indexed, self._files.size("ids") // 8
            self._files.append("id_segments", np.array(ends, np.int64))

    def close(self) -> None:
        self._scratch.close()
