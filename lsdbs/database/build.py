"""Makes a database from FASTA files and BLAST's databases, or appends to one.

It reads the records and stages them in sorted runs, and then merges those and finds the groups.
"""

import os
import shutil
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from lsdbs.database import runs
from lsdbs.database.blocks import Block
from lsdbs.database.draft import Draft
from lsdbs.database.id_writer import IdWriter
from lsdbs.database.manifest import DATA_FILES, MANIFEST, OPTIONAL_FILES, SOURCE, Manifest
from lsdbs.database.originals import Originals
from lsdbs.database.reader import Database
from lsdbs.database.sources import Sources
from lsdbs.database.staging import Merge, stage
from lsdbs.database.writer import Writer
from lsdbs.errors import LsdbsError, UsageError
from lsdbs.formats.batches import Integers
from lsdbs.formats.files import PathLike, writing
from lsdbs.formats.locks import confirm_locks
from lsdbs.formats.outputs import claim, flush_to_disk, temporary_beside
from lsdbs.threads import map_ahead

THREAD_BYTES = 4 * runs.RUN_BYTES  # for the largest block and its sorted copy, and one that waits


def build_database(
    paths: Sequence[PathLike], output: PathLike, threads: int = 1, checkpoint_every: float = 0
) -> Manifest:
    """Writes a database whole or not at all. It may replace an older one, but nothing else."""
    with claim(output), writing(output):
        target, sources = Path(output).resolve(), Sources(paths)
        if target.exists() and target.samefile("."):
            raise UsageError(f"{output}: makedb would replace the current folder; name a new one")
        if target.exists() and not _holds_only_a_database(target):
            raise LsdbsError(f"{output}: exists, and is not a database that makedb may replace")
        draft, old = (
            Draft(target, None, sources.identity, checkpoint_every),
            temporary_beside(target),
        )
        with draft.kept_if_stopped():
            _write(draft, sources, None, threads)
            try:
                confirm_locks()
                if target.exists():
                    target.rename(old)
                draft.files.folder.rename(target)
            finally:
                if old.exists() and not target.exists():
                    old.rename(target)
                shutil.rmtree(old, ignore_errors=True)
    return draft.progress.manifest


def extend_database(
    paths: Sequence[PathLike], output: PathLike, threads: int = 1, checkpoint_every: float = 0
) -> Manifest:
    """Appends records, and indexes all ids that are not yet in the index.

    No stored byte changes, so neither a kill nor a running search suffers.
    """
    folder = Path(output)
    if not folder.is_dir():
        raise LsdbsError(f"{output}: there is no such database to append to")
    with claim(folder), writing(output):
        base, sources = Database(folder), Sources(paths)
        base.verify_ends()
        for name, stored in base.manifest.files.items():
            if (status := (folder / name).stat()).st_nlink > 1 and status.st_size > stored.size:
                raise LsdbsError(f"{output}: is hard-linked to a longer database; append to a copy")
        draft = Draft(folder.resolve(), base.manifest, sources.identity, checkpoint_every)
        try:
            with draft.kept_if_stopped():
                _write(draft, sources, base, threads)
        finally:
            if not draft.is_saved:
                _cut_to_manifest(folder)
    return draft.progress.manifest


def _write(draft: Draft, sources: Sources, base: Database | None, threads: int) -> None:
    writer = Writer(draft.files.folder, draft.progress.manifest)
    if not draft.progress.is_read:
        with closing(IdWriter(writer.files, base.indexed if base else 0)) as index:
            if base:
                writer.catch_up(base)
                for ordinals in base.stretches(base.indexed):
                    index.add(base.headers_in(ordinals))
            _stage(draft, writer, index, sources, base.manifest.sequences if base else 0, threads)
            index.end_segment()
        draft.progress.is_read = True
    if draft.progress.runs:
        _merge(draft, writer, threads)
    writer.files.flush()
    draft.progress.manifest.save(writer.files.folder)
    flush_to_disk(writer.files.folder)


def _stage(
    draft: Draft, writer: Writer, index: IdWriter, sources: Sources, ordinal: int, threads: int
) -> None:
    """Reads the sources from their start, but only indexes the runs that an earlier try staged."""
    originals = Originals(ordinal)
    with closing(sources.read(originals, threads)) as batches:
        for number, parts in enumerate(runs.in_runs(batches)):
            indexed = map(index.add_batch, parts)
            if number < draft.progress.runs:
                originals.take(ordinal := ordinal + sum(map(len, indexed)))
            else:
                stage(draft.staged, writer.add_records(indexed, originals), number)
                draft.progress.runs += 1
                draft.save_if_due()
    writer.add_originals(originals, originals.ordinal + 1)


def _merge(draft: Draft, writer: Writer, threads: int) -> None:
    merge = Merge(draft.staged)

    def group(pieces: slice) -> tuple[Block, Integers]:
        return merge.read(pieces).grouped()

    with closing(map_ahead(group, merge.blocks_left(), threads)) as blocks:
        for block, places in blocks:
            merge.note_moves(block.facts["ordinal"][places], writer.stored + places)
            writer.add_subjects(block)
            del block  # to make room for the next
            draft.save_if_due()
    for places in merge.places():
        writer.add_places(places)


def _cut_to_manifest(folder: Path) -> None:
    kept = Manifest.load(folder).files
    for name, stored in kept.items():
        confirm_locks()
        os.truncate(folder / name, stored.size)
    for name in {*OPTIONAL_FILES} - {*kept}:
        (folder / name).unlink(missing_ok=True)


def _holds_only_a_database(folder: Path) -> bool:
    if not folder.is_dir():
        return False
    names = {path.name for path in folder.iterdir() if not path.match(f".{MANIFEST}.*.part")}
    own = {MANIFEST, *DATA_FILES}
    lacking = len(own - names)  # a damaged one may lack a file
    return not names or (names <= {*own, *OPTIONAL_FILES, SOURCE} and lacking <= 1)
