"""The queries of a search: checked at the start, and then read again a batch at a time."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import SpooledTemporaryFile, gettempdir
from typing import NamedTuple, Self

import numpy as np
import xxhash
from numpy.typing import NDArray

from lsdbs.analyses.search.profiles.estimate import Stack
from lsdbs.analyses.search.profiles.profile import Profile
from lsdbs.database.sequences import Sequences
from lsdbs.formats.alphabet import CODES, LETTERS
from lsdbs.formats.files import to_bytes, writing
from lsdbs.kernels.pairwise import Problem
from lsdbs.scoring.scheme import Scoring

_BATCH_RESIDUES = 1 << 18  # enough that starting and ending a pass on many ranks costs little
_MATRIX_WEIGHT = 4  # a position with scores of its own counts as this many residues...
_SEED_CELLS = 32  # ...and this many cells of an alignment as one
_HELD_BYTES = 4 << 20  # more go to a temporary file


class Query(NamedTuple):
    title: str
    codes: bytes
    profile: Profile | None = None
    seed: Stack | None = None  # the alignment that it came with

    def profile_under(self, scoring: Scoring) -> Profile:
        return self.profile or Profile.plain(scoring.matrix, self.codes)


@dataclass(frozen=True, eq=False)
class Probes:
    """Queries as the kernels need them. If any has a matrix, all get one."""

    sequences: Sequences
    positions: NDArray[np.int8] | None = None

    @classmethod
    def of(cls, queries: Sequence[Query], scoring: Scoring) -> Self:
        sequences, end = Sequences.pack([q.codes for q in queries]), np.zeros((1, CODES), np.int8)
        if not any(query.profile for query in queries):
            return cls(sequences)
        rows = [part for query in queries for part in (query.profile_under(scoring).scores, end)]
        return cls(sequences, np.vstack(rows))

    def part(self, queries: range) -> Self:
        return type(self)(self.sequences.part(queries.start, queries.stop), self.positions)

    def problem(self, scoring: Scoring, subjects: Sequences, is_global: bool = False) -> Problem:
        return Problem(scoring, self.sequences, subjects, 1, self.positions, is_global)


class Queries:
    def __init__(self, queries: Iterable[Query], scratch: Path | None) -> None:
        """Keeps a copy, since a pipe can be read only once, and a file may change."""
        folder = str(scratch or gettempdir())
        self._copy = SpooledTemporaryFile(_HELD_BYTES, dir=folder)  # noqa: SIM115
        self.count = self.residues = 0
        digest, codes = xxhash.xxh3_128(), set[int]()
        with writing(folder):
            for query in queries:
                pickle.dump(tuple(query), self._copy)
                digest.update(to_bytes(f"{len(query.codes)} {query.title}\n") + query.codes)
                for array in query.profile and query.profile.scores, query.seed:
                    digest.update(b"" if array is None else array.tobytes())
                codes.update(query.codes)
                self.count += 1
                self.residues += len(query.codes)
            self._copy.flush()
        self.checksum = digest.hexdigest()
        self.letters = {LETTERS[code] for code in codes}

    def batches(self, most_queries: int, iterated: bool) -> Iterator[list[Query]]:
        """The queries that pass over the database together. They can be gone through once."""
        batch: list[Query] = []
        size = 0
        with self._copy:
            self._copy.seek(0)
            for left in reversed(range(self.count)):
                batch.append(query := Query(*pickle.load(self._copy)))
                size += len(query.codes) * (_MATRIX_WEIGHT if iterated or query.profile else 1)
                size += 0 if query.seed is None else query.seed.size // _SEED_CELLS
                if not left or size >= _BATCH_RESIDUES or len(batch) >= most_queries:
                    yield batch
                    batch, size = [], 0
