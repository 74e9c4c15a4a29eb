"""Aligns a file of reads, as rank 0 leads the work."""

import logging
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

from lsdbs.analyses.reads.batch import Batch, ReadFile
from lsdbs.analyses.reads.hits import Hits, HitStatistics, ranked
from lsdbs.analyses.reads.job import AlignJob
from lsdbs.analyses.reads.letters import encode, guess_alphabet
from lsdbs.analyses.reads.options import Options
from lsdbs.analyses.reads.pages import ReadPage, Totals, batch_size, page_edges, rows_per_read
from lsdbs.analyses.reads.stream import run_batches
from lsdbs.database.family import repeated_names
from lsdbs.database.sequences import Sequences
from lsdbs.formats.alphabet import looks_nucleic
from lsdbs.formats.files import PathLike, describe, to_bytes
from lsdbs.formats.wording import some
from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.text import Texts
from lsdbs.master.master import Master
from lsdbs.master.memory import require_memory
from lsdbs.master.progress import Progress
from lsdbs.results.provenance import Provenance
from lsdbs.results.table import Arrays
from lsdbs.results.writers import Writer
from lsdbs.scoring.matrix import is_built_in

log = logging.getLogger("lsdbs")

LONGEST_REFERENCE = 250_000_000  # a run's length has 28 bits

_PAGE_SECONDS = 0.02  # roughly, to format and compress one
_ROW_BYTES = 400  # of a hit, with its runs and its text


def read_references(path: PathLike, alphabet: str, matrix: PathLike | None) -> tuple[Batch, str]:
    """Returns the references, and their alphabet."""
    references = ReadFile(path, LONGEST_REFERENCE).whole()
    if repeated := repeated_names(references.titles):
        log.warning("%s: these names are used more than once: %s", describe(path), some(repeated))
    if alphabet == "auto":
        alphabet = "protein" if is_built_in(matrix) else guess_alphabet(references)
    return references, alphabet


class ReadAlignment:
    def __init__(self, master: Master, options: Options, references: Batch, name: str) -> None:
        """Checks that the references fit in memory, and encodes them."""
        self._master, self._options, self._references = master, options, references
        count, letters = len(references), int(references.lengths.sum())
        self._batch_size, rows = batch_size(options, count), rows_per_read(options, count)
        require_memory(
            master.memory,
            6 * letters + 400 * count + _ROW_BYTES * rows * self._batch_size,
            f"aligning with {count:,} references of {letters:,} letters",
            "" if options.best else "give --best",
        )
        self._encoded = self._encode(references, name, False)
        table = {"title": Texts.of(references.titles), "sequence": references.letter_texts}
        inputs = {"references": table | {"length": references.lengths}}
        self.provenance = Provenance(options, inputs=inputs)

    def identity(self) -> dict[str, object]:
        text = to_bytes("\n".join([*self._references.titles, *self._references.letters]))
        return {"set of references": xxhash.xxh3_128_hexdigest(text)} | self._options.identity()

    def run(self, source: ReadFile, writer: Writer, progress: Progress) -> Totals:
        options, totals = self._options, Totals()

        def job_for(batch: Batch) -> Callable[[References], AlignJob]:
            reads = self._encode(batch, source.name, any(options.strands))
            is_first_protein = options.alphabet == "protein" and not batch.first
            if is_first_protein and looks_nucleic(reads[0][:200]):
                log.warning("%s: looks like DNA or RNA, but is aligned as protein", source.name)
            return partial(_align_job, reads, options)

        def deliver(batch: Batch, pieces: list[Hits]) -> None:
            nonlocal totals
            hits = Hits.join(pieces)
            figures = HitStatistics(hits.records, batch.lengths, self._references.lengths)
            hits = hits.take(ranked(hits.records, figures.of(options.rank_by), options.best))
            counts = np.bincount(hits.records["read"], minlength=len(batch))
            self._write(batch, hits, counts, writer)
            totals = totals.plus(batch.lengths, counts)

        self._master.share(References(self._references, self._encoded))
        run_batches(self._master, source, self._batch_size, job_for, deliver, progress)
        return totals

    def _write(self, reads: Batch, hits: Hits, counts: NDArray[np.int64], writer: Writer) -> None:
        """Has the ranks format a batch's ranked hits, ahead of their work on the next batch."""
        edges, starts = page_edges(reads.lengths, counts), np.append(0, np.cumsum(counts))

        def parcel(number: int) -> tuple[Batch, Hits]:
            first, last = edges[number : number + 2]
            own = hits.take(np.arange(starts[first], starts[last])).compacted()
            own.records["read"] -= first
            return reads.part(first, last), own

        work, seconds = partial(_encode_page, self._options, writer.encode), [_PAGE_SECONDS]
        seconds *= len(edges) - 1
        self._master.map(work, parcel, seconds, lambda _, got: writer.put(got), priority=1).wait()

    def _encode(self, batch: Batch, name: str, both_strands: bool) -> Sequences:
        sequences = encode(batch, self._options.alphabet, name, both_strands)
        self._options.scoring.check_letters(sequences.letters(), name)
        return sequences


class References(NamedTuple):
    """What every rank keeps for the whole run."""

    as_written: Batch
    encoded: Sequences


def _align_job(reads: Sequences, options: Options, references: References) -> AlignJob:
    return AlignJob(references.encoded, reads, options)


def _encode_page(
    options: Options,
    encode: Callable[[ReadPage], Arrays],
    references: References,
    cpu: Cpu,
    parcel: tuple[Batch, Hits],
) -> Arrays:
    return encode(ReadPage(options, references.as_written, *parcel))
