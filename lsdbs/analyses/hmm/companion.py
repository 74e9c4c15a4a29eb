"""Finds the database that makedb has made of a FASTA file, if it still gives HMMER's view of it.

It is called as the file, with `.lsdbs` added, and lies beside it or in $LSDBS_DATABASES.
"""

import json
import logging
import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from lsdbs.analyses.hmm.fasta_file import FastaFile
from lsdbs.database.manifest import SOURCE, Manifest
from lsdbs.database.reader import Database
from lsdbs.errors import LsdbsError
from lsdbs.formats.files import PathLike, writing

log = logging.getLogger("lsdbs")

SUFFIX = ".lsdbs"


def state_of(fasta: PathLike) -> dict[str, object]:
    status = Path(fasta).stat()
    return {"bytes": status.st_size, "modified_ns": status.st_mtime_ns}


def vouch_for(folder: Path, fasta: PathLike, state: dict[str, object]) -> None:
    """Notes the file's `state` in a database, if HMMER reads the same records in that file."""
    database, found = Database(folder), np.zeros(2, np.int64)
    stored = np.add(database.empty_records(), (len(database.subjects), database.manifest.residues))
    stored[1] += len(database.with_final_stops(range(len(database.subjects))))
    try:
        file = FastaFile(fasta)
        for _, records in file.stretches(0, file.size):
            found += len(records.sequences), records.sequences.residues
        if (found != stored).any():
            raise LsdbsError(
                f"{fasta}: has dots, comments or other text that HMMER takes as residues"
            )
    except LsdbsError as error:
        log.warning("%s; lsdbs-jackhmmer and its kin will not use %s for it", error, folder)
        return
    with writing(folder):
        facts = state | {"database": database.fingerprint}
        (folder / SOURCE).write_text(json.dumps(facts, indent=1) + "\n")


def find_companion(fasta: PathLike) -> Path | None:
    path = Path(fasta)
    if not path.is_file():
        return None
    elsewhere = filter(None, os.environ.get("LSDBS_DATABASES", "").split(os.pathsep))
    names = [f"{each}{SUFFIX}" for each in (path, path.resolve())]
    for folder in [*map(Path, names), *(Path(each, path.name + SUFFIX) for each in elsewhere)]:
        if not folder.is_dir():
            continue
        with suppress(OSError, ValueError, LsdbsError):
            fingerprint = Manifest.load(folder).without_index().fingerprint()
            if json.loads((folder / SOURCE).read_text()) == state_of(path) | {
                "database": fingerprint
            }:
                return folder
        log.warning("%s: does not match %s, which is read instead; run makedb again", folder, fasta)
        return None
    return None
