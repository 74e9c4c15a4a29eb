from typing import Any

import click

from lsdbs.analyses.search.options import DEFAULT_TOP, MODES, RANKINGS
from lsdbs.analyses.search.output.columns import COLUMNS
from lsdbs.analyses.search.sources import QUERY_FORMATS
from lsdbs.api.search import search
from lsdbs.cli.common import (
    checkpoint_option,
    everywhere,
    output_options,
    scoring_options,
    server_options,
    show_progress,
    tell,
)


@click.command("search", epilog=f"Columns: std (BLAST's twelve) {' '.join(COLUMNS)}")
@click.argument("queries")
@click.argument("database", required=False)
@output_options(
    '"6 [COLUMN...]", "7 [COLUMN...]", "table [COLUMN...]", 0, a3m, html, json or hdf5. [6]'
)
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
@click.option(
    "--mode",
    type=click.Choice(MODES, case_sensitive=False),
    default="local",
    help="hybrid adds global scores to the local hits. [local]",
)
@click.option(
    "--window",
    metavar="LOW-HIGH",
    help="The lengths that hybrid scores globally, in percent of the query's. [80-120]",
)
@click.option("--plot", metavar="FILE", help="Draw scores against lengths: .png, .svg or .pdf.")
@click.option(
    "--iterations",
    default=1,
    metavar="N",
    help="Search again with a matrix of the hits, N rounds at most. [1]",
)
@click.option(
    "--inclusion-evalue",
    type=float,
    metavar="X",
    help="Highest E-value of a hit that a matrix learns from. [0.005]",
)
@click.option(
    "--composition/--no-composition",
    default=None,
    help="Correct E-values for biased composition. [only with iterations or matrices]",
)
@click.option(
    "--save-pssm", metavar="FILE|FOLDER", help="Write each query's last matrix, as PSI-BLAST does."
)
@click.option(
    "--query-format",
    type=click.Choice(QUERY_FORMATS, case_sensitive=False),
    help="What QUERIES holds. [by its ending, or sequences]",
)
@click.option("--taxids", multiple=True, metavar="N,N...", help="Search only these taxa.")
@click.option("--exclude-taxids", multiple=True, metavar="N,N...", help="Leave these taxa out.")
@click.option(
    "--taxonomy", metavar="FILE", help="NCBI's nodes.dmp, to give taxa their descendants."
)
@click.option("--ids", metavar="FILE", help="Search only the sequences that this file lists.")
@scoring_options("BLOSUM62")
@click.option(
    "--sieve/--no-sieve",
    default=True,
    help="Rule pairs out by a quick bound. The hits are the same.",
)
@server_options
@checkpoint_option
@everywhere
def command(quiet: bool, **options: Any) -> None:
    """Search a protein database for each query.

    QUERIES is a FASTA file, or - for standard input; or a matrix, an alignment, or a folder of
    those. DATABASE is from makedb, or a FASTA file. With --server it is the name of one there, and
    may be left out.
    """
    options |= {name: options[name] or None for name in ("taxids", "exclude_taxids")}
    with show_progress(quiet, options["output"]) as progress:
        results = search(**options, progress=progress)
    tell(str(results), quiet)
