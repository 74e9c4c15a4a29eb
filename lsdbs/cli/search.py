from typing import Any

import click

from lsdbs.cli.common import (
    checkpoint_option,
    everywhere,
    output_options,
    scoring_options,
    show_progress,
    tell,
)
from lsdbs.commands.search import search
from lsdbs.search.options import DEFAULT_TOP, RANKINGS
from lsdbs.search.output.columns import COLUMNS


@click.command("search", epilog=f"Columns: std (BLAST's twelve) {' '.join(COLUMNS)}")
@click.argument("queries")
@click.argument("database")
@output_options('"6 [COLUMN...]", "7 [COLUMN...]", "table [COLUMN...]", 0 or hdf5. [6]')
@click.option("--top", default=DEFAULT_TOP, metavar="N", help="Hits a query; 0 for all. [500]")
@click.option("--keep-ties", is_flag=True, help="Also keep all that tie with the last hit.")
@click.option("--evalue", type=float, metavar="X", help="Highest E-value; inf for no cut. [10]")
@click.option(
    "--db-size", type=float, metavar="RESIDUES", help="For E-values. [those of the database]"
)
@click.option(
    "--rank-by",
    type=click.Choice(RANKINGS, case_sensitive=False),
    default="score",
    help="The order of a query's hits. [score]",
)
@scoring_options("BLOSUM62")
@click.option(
    "--sieve/--no-sieve",
    default=True,
    help="Rule pairs out by a quick bound. The hits are the same.",
)
@checkpoint_option
@everywhere
def command(quiet: bool, **options: Any) -> None:
    """Search a protein database for each query.

    QUERIES is a FASTA file, or - for standard input. DATABASE is from makedb, or a FASTA file.
    """
    with show_progress(quiet, options["output"]) as progress:
        results = search(**options, progress=progress)
    tell(str(results), quiet)
