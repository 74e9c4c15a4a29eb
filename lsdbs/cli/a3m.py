from statistics import median_low
from typing import Any

import click

from lsdbs.analyses.a3m.options import Options
from lsdbs.api.a3m import a3m
from lsdbs.cli.common import (
    checkpoint_option,
    everywhere,
    flags_for,
    path_argument,
    show_progress,
    tell,
)
from lsdbs.cli.help import TopicalCommand
from lsdbs.formats.wording import counted


@click.command(
    "a3m",
    TopicalCommand,
    topics={
        "Output": "output",
        "Databases": "environmental pairing_database pairing",
        "Search": "method iterations evalue top",
        "Which rows to keep": "min_query_coverage max_identity diversity",
    },
    examples=[
        "lsdbs a3m queries.fasta swissprot -o alignments",
    ],
)
@path_argument("queries")
@path_argument("database")
@click.option(
    "--output", "-o", required=True, metavar="FOLDER", help="For the alignments and depths.tsv."
)
@flags_for(Options)
@checkpoint_option
@everywhere
def command(quiet: bool, **options: Any) -> None:
    """Make the alignments that ColabFold and Boltz need.

    QUERIES is a FASTA file of proteins, and of complexes whose chains are joined by a colon.
    """
    with show_progress(quiet, options["output"]) as progress:
        chains = a3m(**options, progress=progress)
    rows, effective = (
        median_low(each[name] + each[f"environmental_{name}"] for each in chains)
        for name in ("rows", "effective")
    )
    files = counted(len({each["colabfold"] for each in chains}), "alignment")
    tell(f"{files}; the median chain has {counted(rows, 'row')}, {effective:,} effective", quiet)
