"""The manifest says what a database holds. docs/formats.md describes the format."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import xxhash

from lsdbs.errors import LsdbsError
from lsdbs.formats.files import reading
from lsdbs.formats.locks import confirm_locks
from lsdbs.formats.outputs import flush_to_disk, temporary_beside

MANIFEST = "manifest.json"
DATA_FILES = ("residues", "offsets", "ordinals", "taxa", "headers", "header_offsets")
INDEX_FILES = ("ids", "id_segments")  # a database may lack both
TAXON_FILES = ("more_taxa", "taxon_lists")  # each is there only if it has rows
ORIGINAL_FILES = ("stops", "empty_records", "raw_headers", "raw_header_ends")  # likewise
GROUP_FILES = ("kinship", "places")  # they may lack the subjects that an older lsdbs stored
OPTIONAL_FILES = (*INDEX_FILES, *GROUP_FILES, *TAXON_FILES, *ORIGINAL_FILES)
SOURCE = "source.json"  # says which FASTA file a database stands for, and is no part of it
BLOCK_BYTES = 1 << 20  # each has a checksum, so that a rank checks only what it reads
CHECKSUM_DIGITS = 16  # of a block's checksum

_FORMAT = "lsdbs database"
_VERSION = 1


@dataclass
class DataFile:
    """The manifest's entry for a data file. Bytes past `size` are not part of the database."""

    size: int = 0
    checksums: str = ""  # of its blocks, end to end

    @classmethod
    def each_of(cls, entries: Mapping[str, Any]) -> dict[str, Self]:
        return {name: cls(**fields) for name, fields in entries.items()}

    def verify(self, path: Path, block: int, data: memoryview) -> None:
        """Raises unless these are the bytes of that block."""
        stored = self.checksums[block * CHECKSUM_DIGITS : (block + 1) * CHECKSUM_DIGITS]
        if checksum_blocks(data) != stored:
            raise damaged(path, f"the block at byte {block * BLOCK_BYTES:,} fails its checksum")


@dataclass
class Manifest:
    sequences: int = 0
    residues: int = 0
    longest: int = 0
    letters: str = ""  # those that occur
    checksum: str = "0" * 32  # of the records and their order, however they are laid out
    files: dict[str, DataFile] = field(default_factory=lambda: {n: DataFile() for n in DATA_FILES})

    @classmethod
    def of(cls, fields: dict[str, Any]) -> Self:
        return replace(cls(**fields), files=DataFile.each_of(fields["files"]))

    def fingerprint(self) -> str:
        """Returns a hash that two databases share only if both records and layout agree."""
        return xxhash.xxh3_128_hexdigest(json.dumps(self, default=vars, sort_keys=True).encode())

    def without_index(self) -> Self:
        """Returns the manifest without the files that only speed up lookups.

        The groups stay, since ranks and checkpoints must agree on where the work may be cut.
        """
        left_out = (*INDEX_FILES, "places")
        return replace(self, files={n: f for n, f in self.files.items() if n not in left_out})

    def save(self, folder: Path, durable: bool = True) -> None:
        fields = {"format": _FORMAT, "version": _VERSION, "fingerprint": self.fingerprint()}
        draft = temporary_beside(folder / MANIFEST)
        draft.write_text(json.dumps(fields | vars(self), default=vars, indent=1) + "\n")
        if durable:
            flush_to_disk(draft)
        confirm_locks()
        draft.replace(folder / MANIFEST)

    @classmethod
    def load(cls, folder: Path) -> Self:
        with reading(folder):
            if not (folder / MANIFEST).exists():
                raise LsdbsError(f"{folder}: is not an lsdbs database: it has no {MANIFEST}")
            text = (folder / MANIFEST).read_bytes()
        try:
            fields = json.loads(text)
            if fields["format"] != _FORMAT:
                raise ValueError
            if fields["version"] > _VERSION:
                raise LsdbsError(f"{folder}: needs a newer lsdbs, for format {fields['version']}")
            del fields["format"], fields["version"]
            fingerprint = fields.pop("fingerprint")
            manifest = cls.of(fields)
            if manifest.fingerprint() != fingerprint:
                raise ValueError
        except (ValueError, TypeError, KeyError, AttributeError):
            raise damaged(folder / MANIFEST, "it is not as makedb wrote it") from None
        return manifest


def damaged(path: Path, why: str) -> LsdbsError:
    return LsdbsError(f"{path}: the database is damaged: {why}; make it again with makedb")


def checksum_blocks(data: memoryview) -> str:
    starts = range(0, len(data), BLOCK_BYTES)
    return "".join(xxhash.xxh3_64_hexdigest(data[s : s + BLOCK_BYTES]) for s in starts)
