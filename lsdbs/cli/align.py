from typing import Any

import click

from lsdbs.analyses.reads.options import Options
from lsdbs.api.align import align
from lsdbs.cli.common import (
    checkpoint_option,
    declared_options,
    everywhere,
    output_options,
    path_argument,
    show_progress,
    tell,
)


@click.command("align")
@path_argument("reads")
@path_argument("references")
@output_options("table, profile, mutations, sam, bam or hdf5 (.h5). [by the extension, or table]")
@declared_options(Options)
@checkpoint_option
@everywhere
def command(quiet: bool, **options: Any) -> None:
    """Align each read with each reference, in full detail.

    Both are FASTA or FASTQ, of DNA, RNA or protein. The reads are streamed.
    """
    with show_progress(quiet, options["output"]) as progress:
        results = align(**options, progress=progress)
    tell(str(results), quiet)
