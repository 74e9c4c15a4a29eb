from typing import Any

import click

from lsdbs.analyses.msa.methods import METHODS
from lsdbs.api.msa import msa
from lsdbs.cli.common import (
    checkpoint_option,
    everywhere,
    family_options,
    output_options,
    server_options,
    show_progress,
    tell,
)


@click.command("msa")
@click.argument("fasta")
@output_options(
    "fasta, clustal (.aln), stockholm (.sto), phylip (.phy), a3m, html, json,"
    " hdf5 (.h5) or newick (.nwk). [by the ending, or fasta]"
)
@click.option(
    "--method",
    type=click.Choice(METHODS, case_sensitive=False),
    default="auto",
    help="[auto: accurate for up to some hundreds of sequences, and else fast]",
)
@click.option("--add", metavar="ALIGNMENT", help="Add FASTA to this alignment. Its columns stay.")
@click.option("--guide-tree", metavar="FILE", help="Join the sequences along this Newick tree.")
@family_options
@server_options
@checkpoint_option
@everywhere
def command(quiet: bool, **options: Any) -> None:
    """Align proteins, DNA or RNA with each other."""
    with show_progress(quiet, options["output"]) as progress:
        alignment = msa(**options, progress=progress)
    tell(str(alignment), quiet)
