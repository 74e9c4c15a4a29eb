"""Aligns a file of reads, as rank 0 leads the work."""

import logging
from collections.abc import Callable
from functools import partial

import xxhash

from lsdbs.analyses.reads.batch import MOST_READS, Batch, Source
from lsdbs.analyses.reads.hits import Figures, Hits, ranked
from lsdbs.analyses.reads.job import BUNDLE_LANES, AlignJob
from lsdbs.analyses.reads.letters import encode, guess_alphabet
from lsdbs.analyses.reads.report import Origin, Output, Report, Totals
from lsdbs.analyses.reads.stream import run_batches
from lsdbs.database.family import ALPHABETS, repeated_names
from lsdbs.database.sequences import Sequences
from lsdbs.errors import UsageError
from lsdbs.formats.alphabet import looks_nucleic
from lsdbs.formats.files import PathLike, describe, to_bytes
from lsdbs.formats.wording import either, some
from lsdbs.master.master import Master
from lsdbs.master.memory import require_memory
from lsdbs.master.progress import Progress
from lsdbs.scoring.matrix import is_built_in

log = logging.getLogger("lsdbs")

LONGEST_REFERENCE = 250_000_000  # a run's length has 28 bits

_BATCH_ROWS = 1 << 17
_BATCH_ITEMS = 1 << 20
_LEAST_READS = 16  # of a batch, however many hits each has
_ROW_BYTES = 400  # of a hit, with its runs and its text


def read_references(path: PathLike, alphabet: str, matrix: PathLike | None) -> tuple[Batch, str]:
    """With their alphabet."""
    if alphabet not in ALPHABETS:
        raise UsageError(f"--alphabet must be {either(ALPHABETS)}, not {alphabet!r}")
    references = Source(path, LONGEST_REFERENCE).whole()
    if repeated := repeated_names(references.titles):
        log.warning("%s: these names are used more than once: %s", describe(path), some(repeated))
    if alphabet == "auto":
        alphabet = "protein" if is_built_in(matrix) else guess_alphabet(references)
    return references, alphabet


class Analysis:
    def __init__(self, master: Master, origin: Origin, references_name: str) -> None:
        self._master, self._origin, self._options = master, origin, origin.options
        count, letters = len(origin.references), int(origin.references.lengths.sum())
        rows = 1 if self._options.best else count * len(self._options.strands)
        rows *= min(self._options.hits, 4)  # more are seldom asked for without a filter
        size = min(_BATCH_ROWS // rows, _BATCH_ITEMS // count * BUNDLE_LANES // 2)
        self._batch_size = min(max(size, _LEAST_READS), MOST_READS)
        require_memory(
            master.memory,
            6 * letters + 400 * count + _ROW_BYTES * rows * self._batch_size,
            f"aligning with {count:,} references of {letters:,} letters",
            "" if self._options.best else "give --best",
        )
        self._references = self._encode(origin.references, references_name, False)
        self.totals = Totals()

    def identity(self) -> dict[str, object]:
        references = self._origin.references
        text = to_bytes("\n".join([*references.titles, *references.letters]))
        return {"set of references": xxhash.xxh3_128_hexdigest(text)} | self._options.identity()

    def run(self, source: Source, output: Output, progress: Progress) -> None:
        def job_for(batch: Batch) -> Callable[[Sequences], AlignJob]:
            reads = self._encode(batch, source.name, any(self._options.strands))
            is_first_protein = self._options.alphabet == "protein" and not batch.first
            if is_first_protein and looks_nucleic(reads[0][:200]):
                log.warning("%s: looks like DNA or RNA, but is aligned as protein", source.name)
            return partial(AlignJob, reads=reads, options=self._options)

        def deliver(batch: Batch, pieces: list[Hits]) -> None:
            hits = Hits.join(pieces)
            figures = Figures(hits.records, batch.lengths, self._origin.references.lengths)
            order = ranked(hits.records, figures.of(self._options.rank_by), self._options.best)
            output.write(report := Report(self._origin, batch, hits.take(order)))
            self.totals = self.totals.plus(report)

        self._master.share(self._references)
        run_batches(self._master, source, self._batch_size, job_for, deliver, progress)

    def _encode(self, batch: Batch, name: str, both_strands: bool) -> Sequences:
        sequences = encode(batch, self._options.alphabet, name, both_strands)
        self._options.scoring.check_letters(sequences.letters(), name)
        return sequences
