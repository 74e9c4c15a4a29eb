"""Appends to a database's files: headers in the input's order, and subjects in any other."""

from collections.abc import Iterable
from itertools import count, pairwise
from pathlib import Path

import numpy as np
import xxhash

from lsdbs.database.blocks import Block
from lsdbs.database.data_files import DataFiles
from lsdbs.database.manifest import Manifest
from lsdbs.database.originals import Originals
from lsdbs.database.reader import Database
from lsdbs.database.sequences import Sequences
from lsdbs.database.taxa import taxa_of_records
from lsdbs.formats.batches import Batch, Integers, renumbered
from lsdbs.formats.headers import NO_TAXON


class Writer:
    """The database that is on disk does not change until the manifest is saved."""

    def __init__(self, folder: Path, manifest: Manifest, is_encoded: bool = False) -> None:
        """Encoded headers are BLAST's deflines, which give neither taxa nor a checksum."""
        self.files = DataFiles(folder, manifest.files)
        self._manifest, self._is_encoded = manifest, is_encoded
        for name in "offsets", "header_offsets":
            if not self.files.size(name):
                self.files.append(name, np.zeros(1, np.int64))

    @property
    def stored(self) -> int:
        """Counts the subjects that have been added."""
        return self.files.size("ordinals") // 8

    def add_records(self, parts: Iterable[Batch], originals: Originals) -> Block:
        """Adds all that is kept by ordinal of a run's records, and returns the rest."""
        files, first = self.files, self._manifest.sequences
        run = Batch.join(map(self._count, parts))
        files.append("header_offsets", run.headers.offsets[1:] + files.size("headers"))
        files.append("headers", run.headers.data)
        files.append("taxon_lists", renumbered(run.taxa[run.taxa[:, 1] != NO_TAXON], first))
        taxa = run.taxa if self._is_encoded else taxa_of_records(run.headers, run.taxa)
        stops = self.add_originals(originals, first + len(run))
        return Block.of(run.sequences, first, taxa, stops)

    def add_originals(self, originals: Originals, before: int) -> Integers:
        """Adds those up to an ordinal, but for the stops, whose ordinals it returns."""
        stops, empty_records, ordinals, headers = originals.take(before)
        ends = self.files.size("raw_headers") + np.cumsum([*map(len, headers)], dtype=np.int64)
        self.files.append("empty_records", empty_records)
        self.files.append("raw_header_ends", np.column_stack([ordinals, ends]))
        self.files.append("raw_headers", np.frombuffer(b"".join(headers), np.uint8))
        return stops

    def add_subjects(self, block: Block) -> None:
        files, facts, subjects = self.files, block.facts, self.stored + np.arange(len(block))
        # Each subject that an older lsdbs stored is a group of its own.
        files.append("kinship", np.zeros(self.stored - files.size("kinship"), np.uint8))
        files.append("offsets", np.cumsum(facts["size"]) + files.size("residues"))
        files.append("residues", block.codes)
        files.append("ordinals", facts["ordinal"])
        files.append("kinship", facts["kinship"])
        files.append("taxa", facts["taxon"])
        owners = np.repeat(subjects, facts["more_taxa"])
        files.append("more_taxa", np.column_stack([owners, block.more_taxa]))
        files.append("stops", subjects[facts["has_stop"]])

    def add_places(self, places: Integers) -> None:
        self.files.append("places", places)

    def catch_up(self, database: Database) -> None:
        """Gives the subjects that an older lsdbs stored their places."""
        for ordinals in database.stretches(self.files.size("places") // 8):
            places = database.subjects_of(np.arange(ordinals.start, ordinals.stop))
            self.add_places(places[np.argsort(database.ordinals[places])])

    def _count(self, batch: Batch) -> Batch:
        manifest, sequences = (
            self._manifest,
            Sequences(batch.sequences.data, batch.sequences.offsets),
        )
        if not self._is_encoded:
            manifest.checksum = _add_to_checksum(manifest, batch)
        manifest.sequences += len(sequences)
        manifest.residues += sequences.residues
        manifest.longest = max(manifest.longest, int(sequences.lengths().max()))
        manifest.letters = "".join(sorted(sequences.letters().union(manifest.letters)))
        return batch


def _add_to_checksum(manifest: Manifest, batch: Batch) -> str:
    """Adds a hash of each record to the checksum. A sum does not depend on where runs were cut."""
    text, codes = batch.headers.data.tobytes(), batch.sequences.data.tobytes()
    spans = pairwise(batch.headers.offsets.tolist()), pairwise(batch.sequences.offsets.tolist())
    records = (text[a:b] + codes[c : d - 1] for (a, b), (c, d) in zip(*spans, strict=True))
    hashes = map(xxhash.xxh3_128_intdigest, records, count(manifest.sequences))
    return f"{sum(hashes, int(manifest.checksum, 16)) % 2**128:032x}"
