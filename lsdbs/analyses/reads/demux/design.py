"""A design holds the primers and tags of an experiment, and how many errors each may have."""

import logging
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import xxhash
from numpy.typing import NDArray

from lsdbs.analyses.reads.batch import Batch, ReadFile
from lsdbs.analyses.reads.demux.table import read_tags
from lsdbs.analyses.reads.letters import encode, relation
from lsdbs.errors import LsdbsError, UsageError
from lsdbs.formats.files import PathLike, describe, to_bytes
from lsdbs.formats.wording import counted
from lsdbs.kernels.reads import TagReader

log = logging.getLogger("lsdbs")

LONGEST_PRIMER = 500
MOST_TAGS = 10_000
_BASES_PER_ERROR = 5  # by default


@dataclass(frozen=True, eq=False)
class Design:
    samples: list[str]
    owners: NDArray[np.int64]  # each tag's sample
    reader: TagReader
    tagged: int  # how many of the primers, from the first, may have a tag

    @classmethod
    def read(
        cls,
        primers: PathLike | None,
        reverse_primers: PathLike | None,
        tags: PathLike,
        primer_errors: int | None,
        tag_errors: int | None,
    ) -> Self:
        table, name = read_tags(tags), describe(tags)
        if len(table.tags) > MOST_TAGS:
            raise LsdbsError(f"{name}: has over {MOST_TAGS:,} tags")
        if primers is None and not table.primers:
            raise UsageError(f"{name}: has no column of primers, so give --primers")
        forward = _primers(primers, table.primers, name)
        reverse = _primers(reverse_primers, table.reverse_primers * (primers is None), name)
        given = _batch(forward + reverse)
        reader = TagReader(
            relation(lambda own, read: read <= own),
            encode(given, "dna", name),
            _primer_errors(given, primer_errors),
            encode(_batch(table.tags), "dna", name),
            0,
        )
        samples = {sample: k for k, sample in enumerate(dict.fromkeys(table.samples))}
        owners = np.array([samples[sample] for sample in table.samples])
        errors = _tag_errors(reader, table.tags, given.letters[0], owners, tag_errors)
        return cls(list(samples), owners, reader._replace(tag_errors=errors), len(forward))

    def identity(self) -> dict[str, object]:
        """Returns what a checkpoint must share with this design to be resumed."""
        reader, digest = self.reader, xxhash.xxh3_128_hexdigest
        return {
            "set of primers": (digest(reader.primers.codes.tobytes()), self.tagged),
            "table of tags": digest(to_bytes(repr([reader.tags.codes.tobytes(), *self.owners]))),
            "--primer-errors": reader.primer_errors.tolist(),
            "--tag-errors": reader.tag_errors,
        }


def _primers(path: PathLike | None, in_table: list[str], table_name: str) -> list[str]:
    """Returns the primers of a file, or else of the table, with N for inosine."""
    if path is None and any(len(primer) > LONGEST_PRIMER for primer in in_table):
        raise LsdbsError(f"{table_name}: a primer has over {LONGEST_PRIMER} letters")
    given = _batch(in_table) if path is None else ReadFile(path, LONGEST_PRIMER).whole()
    letters = [primer.upper().replace("I", "N") for primer in given.letters]
    encode(replace(given, letters=letters), "dna", table_name if path is None else describe(path))
    return letters


def _batch(letters: list[str]) -> Batch:
    return Batch(0, letters, letters, None)


def _primer_errors(primers: Batch, asked: int | None) -> NDArray[np.int64]:
    known: NDArray[np.int64] = np.array(
        [len(each) - each.upper().count("N") for each in primers.letters]
    )
    if not known.all():
        raise LsdbsError(f"the primer {primers.names[int(known.argmin())]} has nothing but N")
    if asked is None:
        return known // _BASES_PER_ERROR
    if asked not in range(limit := min((known.min() + 1) // 2, 100)):
        raise UsageError(f"--primer-errors must be from 0 to {limit - 1} here, not {asked}")
    return np.full(len(known), asked)


def _tag_errors(
    reader: TagReader, tags: list[str], primer: str, owners: NDArray[np.int64], asked: int | None
) -> int:
    """Returns the errors allowed in a tag, and warns if reads could then fit a wrong tag."""
    shortest = min(map(len, tags))
    if asked is not None and asked not in range(limit := (shortest + 1) // 2):
        raise UsageError(f"--tag-errors must be from 0 to {limit - 1} here, not {asked}")
    errors = max(shortest // _BASES_PER_ERROR, shortest > 2) if asked is None else asked
    # Matching every tag against a perfect read of each gives their distances.
    reads = encode(_batch([tag + primer for tag in tags]), "dna", "")
    sites = np.stack([np.arange(len(tags)), 0 * owners, reads.lengths()], axis=1)
    apart = reader._replace(tag_errors=2 * errors).read(reads, sites).tag_errors
    apart[owners[:, None] == owners] = 255
    a, b = np.unravel_index(apart.argmin(), apart.shape)
    if (least := int(apart[a, b])) < 2 * errors or least <= min(2 * errors, 2):
        log.warning(
            "the tags %s and %s are %s apart, too close for --tag-errors %d:"
            " some reads may go to the wrong sample, or fit both",
            *(tags[a], tags[b], counted(least, "error"), errors),
        )
    return int(errors)
