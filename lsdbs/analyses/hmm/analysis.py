"""Leads a search with profile HMMs from rank 0, as any of HMMER's four programs."""

import logging
from collections.abc import Iterator
from functools import partial

import numpy as np
import xxhash

from lsdbs.analyses.hmm.building import read_queries
from lsdbs.analyses.hmm.fasta_file import FastaFile, Streamed
from lsdbs.analyses.hmm.hits import HitList, Label
from lsdbs.analyses.hmm.models import Batch, Library
from lsdbs.analyses.hmm.options import Options
from lsdbs.analyses.hmm.passes import Passes
from lsdbs.analyses.hmm.ranking import Ranking
from lsdbs.analyses.hmm.rounds import search_with_sequences
from lsdbs.analyses.hmm.targets import Source, rough_count
from lsdbs.analyses.search.filters import Filters
from lsdbs.analyses.search.subjects import OpenDatabase, refuse_pipe, use_database
from lsdbs.database.selection import Selection
from lsdbs.formats.files import PathLike, describe, short_name, to_bytes
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress, stage
from lsdbs.results.provenance import Provenance

log = logging.getLogger("lsdbs")

NO_FILTERS = Filters([], [], None, None)

_BATCH_NODES = 1 << 16  # which take about 40 MB on each rank
_BATCH_SURVIVORS = 200_000  # by chance
_SURVIVING = 5  # times as many pass the Viterbi filter as F2 says, in real proteins


class HmmSearch:
    def __init__(
        self,
        master: Master,
        options: Options,
        queries: PathLike,
        sequences: PathLike | OpenDatabase | Streamed,
        filters: Filters = NO_FILTERS,
    ) -> None:
        """Reads the models, or the queries to build them from, and opens the sequences."""
        self._master, self._options = master, options
        if options.builds_models:
            self._queries = read_queries(queries, options.chosen["--qformat"])
            self.labels = [query.label for query in self._queries]
            self._checksum = xxhash.xxh3_128_hexdigest(to_bytes(ascii(self._queries)))
        else:
            self._library = Library(queries, options, master.scratch)
            self.labels = [model.label for model in self._library.models]
            self._checksum = self._library.checksum

        source: Source
        if isinstance(sequences, Streamed):
            refuse_pipe(master, path := sequences.path)
            source = master.load(partial(_open_fasta, path), describe(path))
            selection, checksum = Selection(), ""
        else:
            source, path = use_database(master, sequences)
            selection, checksum = filters.select(source, describe(path)), source.manifest.checksum
            if not selection.admits_all and not selection.measure(source)[0]:
                log.warning(
                    "%s: has no sequence that passes %s", describe(path), filters.describe()
                )
        self._passes = Passes(master, source, selection)
        facts: dict[str, dict[str, object]] = {
            "options": {
                "filters": filters.describe(),
                "query_file": short_name(queries),
                "queries": len(self.labels),
            },
            "database": {"name": short_name(path), "checksum": checksum},
        }
        self.provenance = Provenance(options, facts)

    def identity(self) -> dict[str, object]:
        _, source, selection = self._passes
        if isinstance(source, FastaFile):
            searched: dict[str, object] = {"database": source.identity()}
        else:
            searched = {"database": source.fingerprint, **selection.identity(source)}
        chosen = {"program": self._options.program, "choice of thresholds": self._options.flags}
        return {"set of queries": self._checksum, **searched, **chosen}

    def hit_lists(self, progress: Progress, keeps_models: bool = False) -> Iterator[HitList]:
        """Yields the list of each query, or of each of its rounds, in the queries' order."""
        if self._options.builds_models:
            for batch, part in self._batches(progress):
                own = self._queries[batch.start : batch.stop]
                yield from search_with_sequences(
                    self._passes, own, self._options, keeps_models, part
                )
        else:
            yield from (self._scan if self._options.scans else self._search)(progress)

    def _search(self, progress: Progress) -> Iterator[HitList]:
        for batch, part in self._batches(progress):
            models = self._library.models[batch.start : batch.stop]
            ranking = Ranking(self._options, models, np.arange(len(batch)), self._master.scratch)
            searched = self._pass(batch, ranking, 0, part)
            found = ranking.hit_lists([model.label for model in models], *searched)
            for (summary, hits), model in zip(found, models, strict=True):
                yield HitList(summary._replace(letters=model.consensus.upper()), hits)

    def _scan(self, progress: Progress) -> Iterator[HitList]:
        file, labels, keys = self._passes.source, list[Label](), []
        assert isinstance(file, FastaFile)
        for start, records in file.stretches(0, file.size):
            labels += map(records.label, range(len(records.sequences)))
            keys.append(start + records.starts[:-1])
        models, scratch = self._library.models, self._master.scratch
        ranking = Ranking(self._options, models, np.concatenate(keys), scratch)
        for batch, part in self._batches(progress):
            self._pass(batch, ranking, batch.start, part)
        nodes = sum(label.length for label in self.labels)
        yield from ranking.hit_lists(labels, len(models), nodes)

    def _pass(
        self, models: range, ranking: Ranking, first: int, progress: Progress
    ) -> tuple[int, int]:
        lengths = np.array([self.labels[k].length for k in models])
        batch = Batch(self._library.binary(models), int(lengths.sum()), self._options)
        return self._passes.run(batch, lengths, ranking, first, progress)

    def _batches(self, progress: Progress) -> Iterator[tuple[range, Progress]]:
        """Yields the models of each pass. As a checkpoint needs, only the inputs decide them."""
        f1, f2, _ = self._options.filter_thresholds
        survivors = rough_count(self._passes.source) * max(min(f1, _SURVIVING * f2), 1e-5)
        ends, first = np.cumsum([0, *(label.length for label in self.labels)]), 0
        while first < len(self.labels):
            stop = int(ends.searchsorted(ends[first] + _BATCH_NODES, "right")) - 1
            stop = max(min(stop, first + int(_BATCH_SURVIVORS / survivors)), first + 1)
            yield range(first, stop), stage(progress, *(ends[[first, stop]] / ends[-1]).tolist())
            first = stop


def read_labels(queries: PathLike, options: Options) -> list[Label]:
    """Checks the models, or the queries to build them from, and describes each."""
    if options.builds_models:
        return [query.label for query in read_queries(queries, options.chosen["--qformat"])]
    return [model.label for model in Library(queries, options, None).models]


def _open_fasta(path: PathLike, memory: int) -> FastaFile:
    return FastaFile(path)
