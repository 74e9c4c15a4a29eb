"""Reads a large FASTA file in batches. Native code reads the stretches that need no tidying."""

from collections.abc import Iterator
from contextlib import closing
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple, cast

from lsdbs.database import _records
from lsdbs.database.originals import Originals
from lsdbs.formats.batches import Batch, Integers, Packed, in_batches
from lsdbs.formats.fasta import ProteinCheck, split_further_records, split_records, starts_plainly
from lsdbs.formats.files import STANDARD, PathLike, describe, read_pieces, to_text
from lsdbs.threads import read_ahead

_PIECE_SIZE = 1 << 21


class _Clean(NamedTuple):
    batch: Batch
    stops: Integers
    suspects: Integers


def read_fasta_batches(
    path: PathLike, longest: int, originals: Originals, threads: int
) -> Iterator[Batch]:
    """Yields the records of `read_fasta`, and gives its warnings and errors."""
    name = describe(path)
    check = ProteinCheck(name, longest, originals.ordinal + 1, originals)
    # A thread that waits for a pipe could not be stopped.
    has_helper = threads > 1 and path != STANDARD and Path(path).is_file()
    stretches = _stretches(read_pieces(path, _PIECE_SIZE), longest)
    with closing(read_ahead(stretches, has_helper)) as ahead:
        for kind, alike in groupby(ahead, type):
            if kind is str:
                texts = cast(Iterator[str], alike)
                if check.seen:
                    records = split_further_records(texts, name, longest, check.seen)
                else:
                    records = split_records(texts, name, longest)
                yield from in_batches(check.proteins(records))
                continue
            for batch, stops, suspects in cast(Iterator[_Clean], alike):
                for k in [] if check.has_met_dna else suspects.tolist():
                    header = to_text(batch.headers[k])
                    check.warn_of_dna(check.seen + k + 1, header, batch.sequences[k])
                check.count_clean(len(batch))
                originals.count_clean(len(batch), stops)
                yield batch
    check.finish()


def _stretches(pieces: Iterator[str], longest: int) -> Iterator[str | _Clean]:
    """Yields the text, but the whole records within a piece as a batch, if all are clean."""
    opening = next(pieces, "")
    is_plain = starts_plainly(opening)
    for piece in chain([opening], pieces):
        start, stop = piece.find("\n>") + 1, piece.rfind("\n>") + 1
        may_be_clean = is_plain and start < stop and piece.isascii()
        if fields := may_be_clean and _records.read_clean_fasta(piece, start, stop, longest):
            headers, sequences = Packed(fields[0], fields[1]), Packed(fields[2], fields[3])
            yield piece[: start - 1]
            yield _Clean(Batch(headers, sequences), fields[4], fields[5])
            yield piece[stop:]
        else:
            yield piece
