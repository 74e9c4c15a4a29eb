"""The queries of a search: checked at the start, and then read again a batch at a time."""

import math
import pickle
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from pathlib import Path
from tempfile import SpooledTemporaryFile, gettempdir
from typing import NamedTuple, Self

import numpy as np
import xxhash
from numpy.typing import NDArray

from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.profiles.estimate import Stack
from lsdbs.analyses.search.profiles.profile import Profile
from lsdbs.database.sequences import Sequences
from lsdbs.formats.alphabet import CODES
from lsdbs.formats.fasta import identifier
from lsdbs.formats.files import writing
from lsdbs.formats.translation import FRAMES, six_frames
from lsdbs.kernels.pairwise import Problem
from lsdbs.kernels.text import Texts
from lsdbs.master.progress import Progress, stage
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
    """Queries as the kernels need them. If any has a PSSM, all get one.

    To the kernels, each frame of a translated query is a query of its own.
    """

    sequences: Sequences
    positions: NDArray[np.int8] | None = None
    bases: Sequences | None = None  # if `sequences` are their frames
    names: Sequence[str] | None = None  # if the scan needs their ids

    @classmethod
    def of(cls, queries: Sequence[Query], scoring: Scoring) -> Self:
        sequences, end = Sequences.pack([q.codes for q in queries]), np.zeros((1, CODES), np.int8)
        if not any(query.profile for query in queries):
            return cls(sequences)
        rows = [part for query in queries for part in (query.profile_under(scoring).scores, end)]
        return cls(sequences, np.vstack(rows))

    @property
    def frames(self) -> int:
        return 1 if self.bases is None else FRAMES

    @property
    def as_given(self) -> Sequences:
        return self.sequences if self.bases is None else self.bases

    def part(self, queries: range) -> Self:
        """Returns some of the queries. They hold nothing of the others, and so pickle small."""
        first, last = self.frames * queries.start, self.frames * queries.stop
        rows = slice(self.sequences.offsets[first], self.sequences.offsets[last])
        return type(self)(
            _compact(self.sequences.part(first, last)),
            None if self.positions is None else self.positions[rows],
            None if self.bases is None else _compact(self.bases.part(queries.start, queries.stop)),
            None if self.names is None else self.names[queries.start : queries.stop],
        )

    def rows_of(self, hits: NDArray[np.void]) -> NDArray[np.int32]:
        """Returns the place in `sequences` of each hit's query, or of its frame."""
        return np.asarray(self.frames * hits["query"] + hits["frame"])

    def pairs(self, hits: NDArray[np.void]) -> NDArray[np.void]:
        """Returns a copy of hits as the kernels take them, with those places as their queries."""
        pairs = hits.copy()
        pairs["query"] = self.rows_of(hits)
        return pairs

    def has_codons(self) -> NDArray[np.bool_]:
        """Marks the `sequences` that do not merely stand in for a frame that is empty."""
        if self.bases is None:
            return np.ones(len(self.sequences), bool)
        return np.asarray(self.bases.lengths()[:, None] - np.arange(FRAMES) % 3 >= 3).ravel()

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

    def packed(self, options: Options) -> PackedQueries:
        names = list(map(identifier, self.titles.tolist())) if options.no_self else None
        if options.is_translated:
            each_query = np.split(self.sequences.codes, self.sequences.offsets[1:-1])
            frames = (six_frames(bases[:-1], options.genetic_code) for bases in each_query)
            return PackedQueries(Sequences.pack([*chain(*frames)]), None, self.sequences, names)
        if self.profiled:
            return replace(PackedQueries.of([*self], options.scoring), names=names)
        return PackedQueries(self.sequences, names=names)

    def split(self, most: int) -> Iterator[Self]:
        """Yields the fewest batches, of about one size, that have at most so many queries."""
        count = math.ceil(len(self) / max(most, 1))
        for first, last in pairwise(k * len(self) // count for k in range(count + 1)):
            sequences = _compact(self.sequences.part(first, last))
            own = {k - first: self.profiled[k] for k in self.profiled.keys() & range(first, last)}
            yield type(self)(self.titles[first:last], sequences, own)


class Queries:
    """A copy of all queries, since a pipe can be read only once, and a file may change."""

    def __init__(self, queries: Iterable[Query], iterated: bool, scratch: Path | None) -> None:
        folder = str(scratch or gettempdir())
        self._copy = SpooledTemporaryFile(_HELD_BYTES, dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._copy.close)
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
        """Yields the batches. One pass through them must end before another starts."""
        self._copy.seek(0)
        for _ in range(self._batches):
            yield from pickle.load(self._copy).split(most_queries)

    def in_stages(self, most_queries: int, progress: Progress) -> Iterator[tuple[Batch, Progress]]:
        """Yields each batch with its part of the progress, in proportion to its residues."""
        done = 0
        for batch in self.batches(most_queries):
            before, done = done, done + batch.sequences.residues
            yield batch, stage(progress, before / self.residues, done / self.residues)


def _compact(sequences: Sequences) -> Sequences:
    offsets = sequences.offsets
    return Sequences(sequences.codes[offsets[0] : offsets[-1]], offsets - offsets[0])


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
