from typing import Any

import click

from lsdbs.analyses.reads.options import RANKINGS, STRANDS
from lsdbs.api.align import align
from lsdbs.cli.common import (
    alphabet_option,
    checkpoint_option,
    everywhere,
    output_options,
    show_progress,
    tell,
)


@click.command("align")
@click.argument("reads")
@click.argument("references")
@output_options("table, profile, mutations, sam, bam or hdf5 (.h5). [by the ending, or table]")
@click.option(
    "--strand",
    type=click.Choice(STRANDS, case_sensitive=False),
    default="both",
    help="Of the reads. [both]",
)
@click.option(
    "--hits",
    default=1,
    metavar="N",
    help="For each read, reference and strand; they share no aligned pair. [1]",
)
@click.option("--best", is_flag=True, help="Keep only each read's best reference and strand.")
@click.option(
    "--rank-by",
    type=click.Choice(RANKINGS, case_sensitive=False),
    default="score",
    help="The order of a read's hits, and so which is best. [score]",
)
@click.option("--min-score", default=0, metavar="N", help="The least score of a hit.")
@click.option(
    "--min-base-score", default=0.0, metavar="X", help="For each letter of the reference."
)
@click.option("--min-relative-score", default=0.0, metavar="X", help="For each aligned position.")
@click.option("--min-identity", default=0.0, metavar="PERCENT", help="Of the aligned positions.")
@click.option("--min-read-coverage", default=0.0, metavar="PERCENT", help="Of the read.")
@click.option("--min-reference-coverage", default=0.0, metavar="PERCENT", help="Of the reference.")
@alphabet_option("as the references look")
@click.option("--match", type=int, metavar="N", help="The score of a match. [5]")
@click.option("--mismatch", type=int, metavar="N", help="A negative number. [-3]")
@click.option("--matrix", metavar="NAME|FILE", help="Instead of those two. [BLOSUM62 for proteins]")
@click.option(
    "--gap-open",
    type=int,
    metavar="N",
    help="A gap of k costs open + k * extend. [0; 11 for BLOSUM62]",
)
@click.option("--gap-extend", type=int, metavar="N", help="[5; 1 for BLOSUM62]")
@checkpoint_option
@everywhere
def command(quiet: bool, **options: Any) -> None:
    """Align each read with each reference, in full detail.

    Both are FASTA or FASTQ, of DNA, RNA or protein. The reads are streamed.
    """
    with show_progress(quiet, options["output"]) as progress:
        results = align(**options, progress=progress)
    tell(str(results), quiet)
