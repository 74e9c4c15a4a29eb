"""The queries of a search: checked at the start, and then read again a batch at a time."""

import math
import pickle
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from tempfile import SpooledTemporaryFile, gettempdir
from typing import NamedTuple, Self

import numpy as np
import xxhash
from numpy.typing import NDArray

from lsdbs.analyses.search.profiles.estimate import Stack
from lsdbs.analyses.search.profiles.profile import Profile
from lsdbs.database.sequences import Sequences
from lsdbs.formats.alphabet import CODES
from lsdbs.formats.files import writing
from lsdbs.kernels.pairwise import Problem
from lsdbs.kernels.text import Texts
from lsdbs.scoring.scheme import Scoring

_BATCH_RESIDUES = 1 << 18  # enough that starting and ending a pass on many ranks costs little
_PROFILE_WEIGHT = 4  # a position with scores of its own counts as this many residues...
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
class PackedQueries:
    """Queries as the kernels need them. If any has a PSSM, all get one."""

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
        """Returns some of the queries. They hold nothing of the others, and so pickle small."""
        offsets = self.sequences.offsets[queries.start : queries.stop + 1]
        rows = slice(offsets[0], offsets[-1])
        sequences = Sequences(self.sequences.codes[rows], offsets - offsets[0])
        return type(self)(sequences, None if self.positions is None else self.positions[rows])

    def problem(self, scoring: Scoring, subjects: Sequences, is_global: bool = False) -> Problem:
        return Problem(scoring, self.sequences, subjects, 1, self.positions, is_global)


@dataclass(frozen=True, eq=False)
class Batch:
    """Queries that pass over the database together. Plain ones need no object each."""

    titles: Texts
    sequences: Sequences
    profiled: dict[int, Query]  # those that have a PSSM, by their place

    @classmethod
    def of(cls, queries: Sequence[Query]) -> Self:
        titles, codes, *_ = zip(*queries, strict=True)
        profiled = {k: query for k, query in enumerate(queries) if query.profile}
        return cls(Texts.of(titles), Sequences.pack(codes), profiled)

    def __len__(self) -> int:
        return len(self.titles)

    def __iter__(self) -> Iterator[Query]:
        for k, title in enumerate(self.titles.tolist()):
            yield self.profiled.get(k) or Query(title, self.sequences[k])

    def packed(self, scoring: Scoring) -> PackedQueries:
        return (
            PackedQueries.of([*self], scoring) if self.profiled else PackedQueries(self.sequences)
        )

    def split(self, most: int) -> Iterator[Self]:
        """Yields the fewest batches, of about one size, that have at most so many queries."""
        count = math.ceil(len(self) / max(most, 1))
        for first, last in pairwise(k * len(self) // count for k in range(count + 1)):
            sequences = PackedQueries(self.sequences).part(range(first, last)).sequences
            own = {k - first: self.profiled[k] for k in self.profiled.keys() & range(first, last)}
            yield type(self)(self.titles[first:last], sequences, own)


class Queries:
    """A copy of all queries, since a pipe can be read only once, and a file may change."""

    def __init__(self, queries: Iterable[Query], iterated: bool, scratch: Path | None) -> None:
        folder = str(scratch or gettempdir())
        self._copy = SpooledTemporaryFile(_HELD_BYTES, dir=folder)  # noqa: SIM115
        self.count = self.residues = self._batches = 0
        self.letters: set[str] = set()
        digest = xxhash.xxh3_128()
        with writing(folder):
            for batch in _gather(queries, iterated):
                pickle.dump(batch, self._copy)
                self._batches += 1
                self.count += len(batch)
                self.residues += batch.sequences.residues
                self.letters |= batch.sequences.letters()
                digest.update(batch.titles.as_lines().data)
                digest.update(batch.sequences.codes.data)
                for query in batch.profiled.values():
                    for array in query.profile and query.profile.scores, query.seed:
                        digest.update(b"" if array is None else array.tobytes())
            self._copy.flush()
        self.checksum = digest.hexdigest()

    def batches(self, most_queries: int) -> Iterator[Batch]:
        """Yields the batches. They can be gone through only once."""
        with self._copy:
            self._copy.seek(0)
            for _ in range(self._batches):
                yield from pickle.load(self._copy).split(most_queries)


def _gather(queries: Iterable[Query], iterated: bool) -> Iterator[Batch]:
    batch: list[Query] = []
    size = 0
    for query in queries:
        batch.append(query)
        size += len(query.codes) * (_PROFILE_WEIGHT if iterated or query.profile else 1)
        size += 0 if query.seed is None else query.seed.size // _SEED_CELLS
        if size >= _BATCH_RESIDUES:
            yield Batch.of(batch)
            batch, size = [], 0
    if batch:
        yield Batch.of(batch)
