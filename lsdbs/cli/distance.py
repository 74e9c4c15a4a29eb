from typing import Any

import click

from lsdbs.api.distance import distance
from lsdbs.cli.common import (
    checkpoint_option,
    everywhere,
    family_options,
    output_options,
    scoring_options,
    show_progress,
    tell,
)


@click.command("distance")
@click.argument("fasta")
@output_options("phylip, table (.tsv), hdf5 (.h5) or newick (.nwk). [by the ending, or phylip]")
@family_options
@scoring_options(None, "; for DNA +5/-4, with gaps of 12 and 4")
@checkpoint_option
@everywhere
def command(quiet: bool, **options: Any) -> None:
    """Find the distance between each two sequences.

    It is 1 - identities / the shorter length, in their best local alignment.
    """
    with show_progress(quiet, options["output"]) as progress:
        results = distance(**options, progress=progress)
    tell(str(results), quiet)
