"""Makes a database from FASTA files and BLAST's databases, either to keep or as a temporary one."""

import logging
import os
import shlex
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from lsdbs.database.blast import AsInBlastp, find_blast
from lsdbs.database.blast_copy import BlastCopy
from lsdbs.database.manifest import DATA_FILES, MANIFEST, OPTIONAL_FILES, SOURCE, Manifest
from lsdbs.database.originals import Originals
from lsdbs.database.reader import Database
from lsdbs.database.writer import RUN_BYTES, IndexWriter, write_records
from lsdbs.errors import LsdbsError, UsageError
from lsdbs.formats.batches import Batch, in_batches
from lsdbs.formats.blast.aliases import BlastDatabase
from lsdbs.formats.fasta import read_fasta
from lsdbs.formats.files import STANDARD, MemoryFile, PathLike, reading, writing
from lsdbs.formats.locks import confirm_locks
from lsdbs.formats.outputs import claim, flush_to_disk, temporary_beside

log = logging.getLogger("lsdbs")

LONGEST_SUBJECT = 2_000_000_000  # positions are 32-bit
_SLOW_TO_CONVERT = 2 * 10**9  # bytes of a BLAST database


def build_database(sources: Sequence[PathLike], output: PathLike) -> Manifest:
    """Writes a database whole or not at all. It may replace an older one, but nothing else."""
    with claim(output), writing(output):
        target = Path(output).resolve()
        if target.exists() and target.samefile("."):
            raise UsageError(f"{output}: makedb would replace the current folder; name a new one")
        if target.exists() and not _holds_only_a_database(target):
            raise LsdbsError(f"{output}: exists, and is not a database that makedb may replace")
        draft, old = temporary_beside(target), temporary_beside(target)
        draft.mkdir()
        try:
            if target.exists():
                shutil.copymode(target, draft)
            manifest, originals = Manifest(), Originals(0)
            with closing(IndexWriter(draft, manifest, 0)) as index:
                batches = _batches(sources, originals)
                write_records(draft, manifest, batches, RUN_BYTES, True, index, originals=originals)
            flush_to_disk(draft)
            confirm_locks()
            if target.exists():
                target.rename(old)
            draft.rename(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)
            shutil.rmtree(draft, ignore_errors=True)
            shutil.rmtree(old, ignore_errors=True)
    return manifest


def extend_database(sources: Sequence[PathLike], output: PathLike) -> Manifest:
    """Appends records, and indexes all ids that are not yet in the index.

    No stored byte changes, so neither a kill nor a running search suffers.
    """
    folder = Path(output)
    if not folder.is_dir():
        raise LsdbsError(f"{output}: there is no such database to append to")
    with claim(folder), writing(output):
        database = Database(folder)
        database.verify_ends()
        manifest = database.manifest
        for name, stored in manifest.files.items():
            if (status := (folder / name).stat()).st_nlink > 1 and status.st_size > stored.size:
                raise LsdbsError(f"{output}: is hard-linked to a longer database; append to a copy")
        try:
            batches = _batches(sources, originals := Originals(manifest.sequences))
            with closing(IndexWriter(folder, manifest, database.indexed)) as index:
                for ordinals in database.stretches(database.indexed):
                    index.add(database.headers_in(ordinals))
                write_records(
                    folder, manifest, batches, RUN_BYTES, True, index, originals=originals
                )
            flush_to_disk(folder)
        finally:
            kept = Manifest.load(folder).files
            for name, stored in kept.items():
                confirm_locks()
                os.truncate(folder / name, stored.size)
            for name in {*OPTIONAL_FILES} - {*kept}:
                (folder / name).unlink(missing_ok=True)
    return manifest


def open_database(path: PathLike, memory: int) -> Database:
    """Opens a database, or makes a temporary one without an index, from FASTA or from BLAST's."""
    if blast := find_blast(path):
        _check_room(blast)
        with _temporary(blast.read_encoded(), None) as folder:
            return BlastCopy(folder, memory, blast.name, isinstance(path, AsInBlastp))
    if path != STANDARD and Path(path).is_dir():
        return Database(Path(path), memory)
    with _temporary(_batches([path], originals := Originals(0)), originals) as folder:
        return Database(folder, memory)


@contextmanager
def _temporary(batches: Iterable[Batch], originals: Originals | None) -> Iterator[Path]:
    """Yields the folder of a database, whose mappings will outlive its files.

    Without `originals`, the records are BLAST's, with encoded headers.
    """
    with tempfile.TemporaryDirectory(prefix="lsdbs-", ignore_cleanup_errors=True) as name:
        with writing(name):
            write_records(
                Path(name), Manifest(), batches, RUN_BYTES, False, None, not originals, originals
            )
        yield Path(name)


def _check_room(blast: BlastDatabase) -> None:
    """Refuses a database whose temporary copy would not fit, which is about as large as it."""
    folder, advice = tempfile.gettempdir(), f"`lsdbs makedb {shlex.quote(blast.name)} -o DB`"
    with reading(blast.name):
        size = sum(file.stat().st_size for file in blast.files)
    with writing(folder):
        free = shutil.disk_usage(folder).free
    if size > free:
        raise LsdbsError(
            f"{blast.name}: needs about {size / 1e9:,.1f} GB for a temporary copy, and {folder} has"
            f" {free / 1e9:,.1f} GB; convert it once with {advice}, or set TMPDIR"
        )
    if size > _SLOW_TO_CONVERT:
        log.info(
            "%s: is converted each time that it is opened; %s does it once", blast.name, advice
        )


def _batches(sources: Sequence[PathLike], originals: Originals) -> Iterator[Batch]:
    """Yields the records of all sources, from the ordinal that `originals` has reached."""
    count = originals.ordinal
    found = [_find(source) for source in sources]  # a mistyped last name should not wait
    for source, blast in zip(sources, found, strict=True):
        if blast:
            batches = blast.read(count, isinstance(source, AsInBlastp))
        else:
            originals.ordinal = count
            batches = in_batches(read_fasta(source, LONGEST_SUBJECT, count + 1, originals))
        for batch in batches:
            count += len(batch)
            yield batch


def _find(source: PathLike) -> BlastDatabase | None:
    """Returns a source's BLAST database, or None for FASTA. Raises if it is neither."""
    blast = find_blast(source)
    if not blast and source != STANDARD and not isinstance(source, MemoryFile):
        with reading(source):
            Path(source).stat()
    return blast


def _holds_only_a_database(folder: Path) -> bool:
    if not folder.is_dir():
        return False
    names = {path.name for path in folder.iterdir() if not path.match(f".{MANIFEST}.*.part")}
    own = {MANIFEST, *DATA_FILES}
    lacking = len(own - names)  # a damaged one may lack a file
    return not names or (names <= {*own, *OPTIONAL_FILES, SOURCE} and lacking <= 1)
