from typing import Any

import click

from lsdbs.analyses.msa.options import Options
from lsdbs.api.msa import msa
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


@click.command("msa")
@path_argument("fasta")
@output_options(
    "fasta, clustal (.aln), stockholm (.sto), phylip (.phy), a3m, html, json,"
    " hdf5 (.h5) or newick (.nwk). [by the extension, or fasta]"
)
@declared_options(Options)
@server_options
@checkpoint_option
@everywhere
def command(quiet: bool, **options: Any) -> None:
    """Align proteins, DNA or RNA with each other."""
    with show_progress(quiet, options["output"]) as progress:
        alignment = msa(**options, progress=progress)
    tell(str(alignment), quiet)
