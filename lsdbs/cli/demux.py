from typing import Any

import click

from lsdbs.api.demux import demux
from lsdbs.cli.common import checkpoint_option, everywhere, path_argument, show_progress, tell
from lsdbs.cli.help import TopicalCommand
from lsdbs.formats.records import PathArgument
from lsdbs.formats.wording import counted


@click.command(
    "demux",
    TopicalCommand,
    topics={
        "Output": "output",
        "Tags": "tags tag_errors",
        "Primers": "primers reverse_primers primer_errors",
    },
    examples=[
        "lsdbs demux reads.fastq.gz --tags samples.csv --primers primers.fasta -o samples",
    ],
)
@path_argument("reads")
@click.option(
    "--primers",
    type=PathArgument,
    metavar="FASTA",
    help="The primers beside the tags. [those in the table of tags]",
)
@click.option(
    "--reverse-primers",
    type=PathArgument,
    metavar="FASTA",
    help="Primers that have no tag, and are only trimmed.",
)
@click.option(
    "--tags", required=True, metavar="TABLE", help="Each sample's tag: QIIME's mapping, CSV or TSV."
)
@click.option(
    "--output",
    "-o",
    required=True,
    metavar="FOLDER",
    help="The folder for each sample's reads, the unassigned reads and summary.tsv.",
)
@click.option(
    "--primer-errors",
    type=int,
    metavar="N",
    help="The most edits in a primer. [a fifth of the primer]",
)
@click.option(
    "--tag-errors",
    type=int,
    metavar="N",
    help="The most edits in a tag. [a fifth of the shortest tag, and at least 1]",
)
@checkpoint_option
@everywhere
def command(quiet: bool, **options: Any) -> None:
    """Sort reads into samples by their tags, and trim them."""
    with show_progress(quiet, options["output"]) as progress:
        counts = demux(**options, progress=progress)
    assigned, reads = counts["samples"].values(), counted(counts["reads"], "read")
    samples = f"{sum(map(bool, assigned)):,} of {counted(len(assigned), 'sample')}"
    reasons = ", ".join(f"{n:,} {reason}" for reason, n in counts["unassigned"].items() if n)
    tell(f"{sum(assigned):,} of {reads} went to {samples}; unassigned: {reasons or 0}", quiet)
