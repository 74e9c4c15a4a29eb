from typing import Any

import click

from lsdbs.analyses.search.columns import COLUMNS
from lsdbs.analyses.search.options import Options
from lsdbs.api.search import search
from lsdbs.cli.common import (
    checkpoint_option,
    declared_options,
    everywhere,
    output_options,
    path_argument,
    server_options,
    show_progress,
    tell,
)


@click.command("search", epilog=f"Columns: std (BLAST's twelve) {' '.join(COLUMNS)}")
@path_argument("queries")
@path_argument("database", required=False)
@output_options(
    '"6 [COLUMN...]", "7 [COLUMN...]", "table [COLUMN...]", 0, a3m, html, json or hdf5. [6]'
)
@declared_options(Options)
@server_options
@checkpoint_option
@everywhere
def command(quiet: bool, **options: Any) -> None:
    """Search a protein database for each query.

    QUERIES is a FASTA file, or - for standard input; or a PSSM, an alignment, or a folder of
    those. DATABASE is from makedb, or a FASTA file. With --server it is the name of one there, and
    may be left out.
    """
    with show_progress(quiet, options["output"]) as progress:
        results = search(**options, progress=progress)
    tell(str(results), quiet)
