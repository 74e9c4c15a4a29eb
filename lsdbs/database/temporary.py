"""Opens whatever a user names as a database. FASTA and BLAST's are copied to a temporary one."""

import logging
import shlex
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from lsdbs.database.blast import AsInBlastp, find_blast
from lsdbs.database.blast_copy import BlastCopy
from lsdbs.database.manifest import Manifest
from lsdbs.database.originals import Originals
from lsdbs.database.reader import Database
from lsdbs.database.runs import in_runs
from lsdbs.database.sources import Sources
from lsdbs.database.writer import Writer
from lsdbs.errors import LsdbsError
from lsdbs.formats.batches import Batch
from lsdbs.formats.blast.aliases import BlastDatabase
from lsdbs.formats.files import STANDARD, PathLike, reading, writing

log = logging.getLogger("lsdbs")

_SLOW_TO_CONVERT = 2 * 10**9  # bytes of a BLAST database


def open_database(path: PathLike, memory: int) -> Database:
    """Opens a database, or makes a temporary one without an index, from FASTA or from BLAST's."""
    originals = Originals(0)
    if blast := find_blast(path):
        _check_room(blast)
        with _temporary(blast.read_encoded(), originals, is_encoded=True) as folder:
            return BlastCopy(folder, memory, blast.name, isinstance(path, AsInBlastp))
    if path != STANDARD and Path(path).is_dir():
        return Database(Path(path), memory)
    with (
        closing(Sources([path]).read(originals, threads=1)) as batches,
        _temporary(batches, originals, is_encoded=False) as folder,
    ):
        return Database(folder, memory)


@contextmanager
def _temporary(batches: Iterable[Batch], originals: Originals, is_encoded: bool) -> Iterator[Path]:
    """Yields the folder of a database, whose mappings will outlive its files.

    It is written in one pass, so each run is sorted and grouped alone.
    """
    with tempfile.TemporaryDirectory(prefix="lsdbs-", ignore_cleanup_errors=True) as name:
        with writing(name):
            writer = Writer(Path(name), manifest := Manifest(), is_encoded)
            for parts in in_runs(batches):
                run, places = writer.add_records(parts, originals).grouped()
                writer.add_places(writer.stored + places)
                writer.add_subjects(run)
                del run  # to make room for the next
            writer.add_originals(originals, manifest.sequences + 1)
            if is_encoded:
                manifest.checksum = manifest.fingerprint()
            manifest.save(Path(name), durable=False)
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
