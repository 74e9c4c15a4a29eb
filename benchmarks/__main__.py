import os
from pathlib import Path

import click

from benchmarks import (
    accuracy,
    data,
    distances,
    endurance,
    genomes,
    heuristics,
    hmmer,
    homology,
    ids,
    modes,
    output,
    peers,
    predictors,
    projection,
    reads,
    redundancy,
    release,
    scaling,
    service,
    sieve,
    significance,
    snps,
    timing,
)

SUITES = {
    "peers": peers.compare,
    "blast": heuristics.beside_blast,
    "alternatives": heuristics.alternatives,
    "hmmer-results": hmmer.same_results,
    "hmmer": hmmer.speed,
    "a3m-depth": predictors.depth,
    "a3m-cost": predictors.cost,
    "modes": modes.compare,
    "matrices": modes.matrices,
    "evalues": significance.false_hits,
    "decoys": significance.decoys,
    "latency": scaling.latency,
    "session": output.session,
    "sieve": sieve.worst_cases,
    "growth": scaling.growth,
    "ids": ids.measure,
    "parallel": scaling.parallel,
    "balance": scaling.balance,
    "checkpoints": endurance.checkpoints,
    "straggler": endurance.straggler,
    "large": endurance.large,
    "projection": projection.project,
    "service": service.measure,
}
FAMILY_SUITES = "distances", "accuracy", "a3m-accuracy"
SIMULATED = {
    "genomes": genomes.compare,
    "long-reads": reads.long_reads,
    "demux": reads.recovery,
    "tags": reads.many_tags,
    "epistasis": snps.compare,
}
BESIDE_A_RELEASE = {
    "release": release.compare,
    "redundancy": redundancy.compare,
    "makedb": redundancy.makedb,
}
NAMES = [*SUITES, *FAMILY_SUITES, *SIMULATED, *BESIDE_A_RELEASE, "homology", "isotypes", "output"]


@click.command(epilog=f"Suites: {' '.join(NAMES)}")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.argument("suites", nargs=-1, type=click.Choice(NAMES), metavar="[SUITE]...")
@click.option("--repeats", default=3, help="Runs of each command, of which the fastest counts.")
@click.option(
    "--families",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="A folder with in/ and ref/, as in balifam, for the suites distances and accuracy.",
)
@click.option(
    "--aligner",
    "aligners",
    multiple=True,
    type=click.Choice(accuracy.ALIGNERS),
    help="One for the suite accuracy. [default: all that are installed, but lsdbs-homologues]",
)
@click.option(
    "--scop",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
    help="SCOP40 as FASTA, with ids such as d1dlwa_/a.1.1.1, for the suite homology.",
)
@click.option(
    "--isotypes",
    nargs=2,
    type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
    metavar="READS REFERENCES",
    help="The second case of PaSWAS, for the suites isotypes and output.",
)
@click.option(
    "--released",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
    help="The program lsdbs of an earlier version, for the suites that compare with one.",
)
def main(
    folder: Path,
    suites: tuple[str, ...],
    repeats: int,
    families: tuple[Path, ...],
    aligners: tuple[str, ...],
    scop: Path | None,
    isotypes: tuple[Path, Path] | None,
    released: Path | None,
) -> None:
    """Runs some suites, or all, on the data in FOLDER. What is missing there is made."""
    given = dict.fromkeys(FAMILY_SUITES, bool(families))
    given |= {"homology": bool(scop), "isotypes": bool(isotypes)}
    given |= dict.fromkeys([*BESIDE_A_RELEASE, "output"], bool(released))
    possible = [name for name in NAMES if given.get(name, True)]
    if not set(suites) <= set(possible):
        raise click.UsageError(
            "distances and the accuracies need --families, homology --scop, isotypes --isotypes,"
            " and release, redundancy, makedb and output --released"
        )
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    stopwatch = timing.Stopwatch(repeats)
    for name in suites or possible:
        print(f"\n## {name}", flush=True)
        if name == "distances":
            distances.compare(stopwatch, families)
        elif name == "accuracy":
            accuracy.compare(stopwatch, families, aligners, released)
        elif name == "a3m-accuracy":
            data.prepare()
            for each in families:
                predictors.accuracy(each)
        elif name in SIMULATED:
            SIMULATED[name](stopwatch)
        elif isotypes and name == "isotypes":
            reads.isotypes(stopwatch, *isotypes)
        elif scop and name == "homology":
            data.prepare()
            homology.sensitivity(scop)
        elif released and name in BESIDE_A_RELEASE:
            data.prepare()
            BESIDE_A_RELEASE[name](stopwatch, released)
        elif name == "service":
            data.prepare()
            service.measure(stopwatch, released)
        elif released and name == "output":
            data.prepare()
            output.compare(stopwatch, released, isotypes)
        else:
            data.prepare()
            SUITES[name](stopwatch)


main(prog_name="scripts/benchmark")
