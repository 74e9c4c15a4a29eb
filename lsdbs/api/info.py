from pathlib import Path
from typing import Any

import numpy as np

from lsdbs.api.calls import run_alone
from lsdbs.database.blast import find_blast
from lsdbs.database.reader import Database
from lsdbs.database.sequences import Kinship
from lsdbs.formats.blast.aliases import BlastDatabase
from lsdbs.formats.files import PathLike
from lsdbs.kernels.gpu.discovery import find_gpus
from lsdbs.kernels.mappings import guarded
from lsdbs.kernels.simd import instruction_sets
from lsdbs.master.hardware import Resources, allot, survey
from lsdbs.master.launch import describe_mpi
from lsdbs.results.run import describe_run
from lsdbs.version import VERSION


def info(path: PathLike | None = None) -> dict[str, Any]:
    """Describes a database, which it verifies unless it is BLAST's, or results, or this machine."""

    def describe() -> dict[str, Any]:
        if path is None:
            return _describe_machine()
        if blast := find_blast(path):
            return _describe_blast(blast)
        if not Path(path).is_dir():
            return _describe_results(path)
        database = guarded(Database(Path(path)))
        database.verify()
        return describe_database(database)

    return run_alone(describe, {"path": path})


def describe_database(database: Database) -> dict[str, Any]:
    """Returns its facts. Only the savings depend on whether it was made at once or by appends."""
    manifest, saved = database.manifest, np.zeros(len(Kinship))
    for subjects in database.stretches():
        database.verify_offsets(subjects.start, subjects.stop)
        lengths = database.subjects.part(subjects.start, subjects.stop).lengths()
        saved += np.bincount(database.kinship(subjects), lengths, len(Kinship))
    _, by_relatives, by_copies = (saved / manifest.residues).tolist()
    return {
        "kind": "database",
        "sequences": manifest.sequences,
        "residues": manifest.residues,
        "longest": manifest.longest,
        "bytes": sum(each.size for name, each in manifest.files.items() if name != "id_segments"),
        "checksum": manifest.checksum,
        "has_index": "ids" in manifest.files,
        "saved_by_copies": by_copies,
        "saved_by_groups": by_copies + by_relatives,
    }


def _describe_blast(database: BlastDatabase) -> dict[str, Any]:
    volumes = database.volumes
    return {
        "kind": "BLAST database",
        "volumes": len(volumes),
        "sequences": sum(volume.sequences for volume in volumes),
        "residues": sum(volume.residues for volume in volumes),
        "longest": max(volume.longest for volume in volumes),
        "has_parsed_ids": database.has_parsed_ids(),
    }


def _describe_machine() -> dict[str, Any]:
    gpus, obstacles = found = find_gpus()
    (own,) = allot([survey(Resources(device="cpu"))])
    return {
        "kind": "machine",
        "version": VERSION,
        "cores": own.cores,
        "memory": own.memory,
        "simd": instruction_sets(),
        "gpus": [gpu.name for gpu in gpus],
        **({} if gpus else {"why_no_gpu": found.why_none}),
        **({"unused_gpus": obstacles} if gpus and obstacles else {}),
        "mpi": describe_mpi(),
    }


def _describe_results(path: PathLike) -> dict[str, Any]:
    from lsdbs.api.export import read_results  # it imports every analysis

    results = read_results(path)
    return {
        "kind": results._KIND.name.removeprefix("lsdbs "),
        "version": results._provenance.version,
        **results._describe(),
        **describe_run(results._run),
    }
