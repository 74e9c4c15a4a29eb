from dataclasses import asdict
from pathlib import Path
from typing import Any

from lsdbs.analyses.distances.origin import Origin as DistancesOrigin
from lsdbs.analyses.epistasis.report import Origin as StudyOrigin
from lsdbs.analyses.epistasis.report import Totals as StudyTotals
from lsdbs.analyses.msa.origin import Origin as AlignmentOrigin
from lsdbs.analyses.msa.rows import Rows
from lsdbs.analyses.reads.report import Origin as ReadsOrigin
from lsdbs.analyses.reads.report import Totals as ReadTotals
from lsdbs.analyses.search.report import Origin as SearchOrigin
from lsdbs.analyses.search.report import Totals
from lsdbs.database.manifest import Manifest
from lsdbs.database.reader import Database
from lsdbs.formats.files import PathLike
from lsdbs.kernels.gpu.discovery import find_gpus
from lsdbs.kernels.simd import instruction_sets
from lsdbs.master.cluster import run_on_leader
from lsdbs.master.hardware import usable_cores
from lsdbs.master.launch import describe_mpi
from lsdbs.master.memory import job_memory
from lsdbs.master.records import Run
from lsdbs.scoring.scheme import Scoring
from lsdbs.version import VERSION


def info(path: PathLike | None = None) -> dict[str, Any]:
    """Describes a database, which it verifies, or a results file, or else this machine."""

    def describe() -> dict[str, Any]:
        if path is None:
            return _describe_machine()
        if not Path(path).is_dir():
            return _describe_results(path)
        database = Database(Path(path))
        database.verify()
        return describe_database(database.manifest)

    return run_on_leader(describe)


def describe_database(manifest: Manifest) -> dict[str, Any]:
    return {
        "kind": "database",
        "sequences": manifest.sequences,
        "residues": manifest.residues,
        "longest": manifest.longest,
        "bytes": sum(stored.size for stored in manifest.files.values()),
        "checksum": manifest.checksum,
    }


def _describe_machine() -> dict[str, Any]:
    gpus, obstacles = found = find_gpus()
    return {
        "kind": "machine",
        "version": VERSION,
        "cores": len(usable_cores()),
        "memory": job_memory(),
        "simd": instruction_sets(),
        "gpus": [gpu.name for gpu in gpus],
        **({} if gpus else {"why_no_gpu": found.why_none}),
        **({"unused_gpus": obstacles} if gpus and obstacles else {}),
        "mpi": describe_mpi(),
    }


def _describe_results(path: PathLike) -> dict[str, Any]:
    from lsdbs.analyses.distances import stored as distances  # h5py is slow to import
    from lsdbs.analyses.epistasis import stored as pairs
    from lsdbs.analyses.msa.output import stored as alignment
    from lsdbs.analyses.reads.output import stored as reads
    from lsdbs.analyses.search.output import stored as hits
    from lsdbs.results.hdf5 import kind_of

    match kind_of(path):
        case distances.KIND:
            return _describe_distances(*distances.read_summary(path))
        case alignment.KIND:
            return _describe_alignment(*alignment.read(path))
        case reads.KIND:
            return _describe_read_hits(*reads.read_summary(path))
        case pairs.KIND:
            return _describe_interactions(*pairs.read_summary(path))
    return _describe_hits(*hits.read_summary(path))


def _describe_distances(origin: DistancesOrigin, run: Run) -> dict[str, Any]:
    return {
        "kind": "distances",
        "version": origin.version,
        "sequences": len(origin.titles),
        "alphabet": origin.alphabet,
        **_describe_scoring(origin.scoring),
        **_describe_run(run),
    }


def _describe_alignment(rows: Rows, origin: AlignmentOrigin, run: Run) -> dict[str, Any]:
    return {
        "kind": "alignment",
        "version": origin.version,
        "sequences": len(rows),
        "columns": rows.layout.width,
        "alphabet": rows.alphabet,
        "method": origin.method,
        "guide_tree": origin.guided,
        "added": origin.added,
        **_describe_run(run),
    }


def _describe_hits(origin: SearchOrigin, totals: Totals, run: Run) -> dict[str, Any]:
    options = origin.options
    return {
        "kind": "search results",
        "version": origin.version,
        "queries": totals.queries,
        "hits": totals.hits,
        "cut_short": totals.cut_short,
        "database": origin.database,
        "database_sequences": origin.database_sequences,
        "database_residues": origin.database_residues,
        "database_checksum": origin.database_checksum,
        **_describe_scoring(options.scoring),
        **options.settings(),
        "filters": origin.filters,
        **_describe_run(run),
    }


def _describe_read_hits(origin: ReadsOrigin, totals: ReadTotals, run: Run) -> dict[str, Any]:
    return {
        "kind": "read hits",
        "version": origin.version,
        "reads": totals.reads,
        "aligned": totals.aligned,
        "hits": totals.hits,
        "references": len(origin.references),
        **_describe_scoring(origin.options.scoring),
        **{"most_hits" if k == "hits" else k: v for k, v in origin.options.settings().items()},
        **_describe_run(run),
    }


def _describe_interactions(origin: StudyOrigin, totals: StudyTotals, run: Run) -> dict[str, Any]:
    return {
        "kind": "interactions",
        "version": origin.version,
        **totals._asdict(),
        "bonferroni": totals.bonferroni,
        "snps": len(origin.snps),
        "cases": origin.cases,
        "controls": origin.controls,
        "phenotype": origin.phenotype,
        "covariates": origin.covariates,
        "choice": origin.choice,
        **{f"dropped_{reason}": count for reason, count in origin.dropped.items()},
        **asdict(origin.options),
        **_describe_run(run),
    }


def _describe_scoring(scoring: Scoring) -> dict[str, Any]:
    return {
        "matrix": scoring.matrix.name,
        "gap_open": scoring.gap_open,
        "gap_extend": scoring.gap_extend,
    }


def _describe_run(run: Run) -> dict[str, Any]:
    work = sum(rank.work for rank in run.ranks) or 1
    ranks = [
        {
            "restarts": rank.restarts,
            "rank": rank.rank,
            "host": rank.host,
            "gcups": rank.power / 1e9,
            "share": rank.share,
            "done": rank.work / work,
            "seconds": rank.seconds,
            "lost": rank.lost,
        }
        for rank in run.ranks
    ]
    devices = [
        {
            "restarts": rank.restarts,
            "rank": rank.rank,
            "device": usage.device,
            "gcups": usage.work / usage.busy_seconds / 1e9 if usage.work else 0.0,
            "done": usage.work / work,
            "busy_seconds": usage.busy_seconds,
            "failed": usage.failed,
        }
        for rank in run.ranks
        for usage in rank.usage
        if usage.work or usage.failed
    ]
    return {"seconds": run.seconds, "restarts": run.starts - 1, "ranks": ranks, "devices": devices}
