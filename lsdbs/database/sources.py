"""Reads the FASTA files and BLAST databases that a database is made from, as one stream."""

from collections.abc import Generator, Sequence
from pathlib import Path

from lsdbs.database.blast import AsInBlastp, find_blast
from lsdbs.database.fasta_batches import read_fasta_batches
from lsdbs.database.originals import Originals
from lsdbs.formats.batches import Batch
from lsdbs.formats.files import STANDARD, MemoryFile, PathLike, reading

LONGEST_SUBJECT = 2_000_000_000  # positions are 32-bit


class Sources:
    def __init__(self, paths: Sequence[PathLike]) -> None:
        """Raises if one is missing, since a mistyped last name should not wait."""
        self._found = [(path, find_blast(path)) for path in paths]
        files = [f for path, blast in self._found for f in (blast.files if blast else [path])]
        states = list(map(_state_of, files))
        # What changes if their records do. There is none if one of them cannot be read twice.
        self.identity = states if all(states) else None

    def read(self, originals: Originals, threads: int) -> Generator[Batch]:
        """Yields their records, from the ordinal that `originals` has reached."""
        for path, blast in self._found:
            if not blast:
                yield from read_fasta_batches(path, LONGEST_SUBJECT, originals, threads)
                continue
            for batch in blast.read(originals.ordinal, isinstance(path, AsInBlastp)):
                originals.ordinal += len(batch)
                yield batch


def _state_of(file: PathLike) -> str | None:
    if file == STANDARD or isinstance(file, MemoryFile):
        return None
    with reading(file):
        path, status = Path(file), Path(file).stat()
        return f"{path.resolve()} {status.st_size} {status.st_mtime_ns}" if path.is_file() else None
