from typing import Any

import click

from lsdbs.analyses.distances.options import Options
from lsdbs.api.distance import distance
from lsdbs.cli.common import (
    checkpoint_option,
    declared_options,
    everywhere,
    output_options,
    path_argument,
    show_progress,
    tell,
)


@click.command("distance")
@path_argument("fasta")
@output_options("phylip, table (.tsv), hdf5 (.h5) or newick (.nwk). [by the extension, or phylip]")
@declared_options(Options)
@checkpoint_option
@everywhere
def command(quiet: bool, **options: Any) -> None:
    """Find the distance between each two sequences.

    It is 1 - identities / the shorter length, in their best local alignment.
    """
    with show_progress(quiet, options["output"]) as progress:
        results = distance(**options, progress=progress)
    tell(str(results), quiet)
