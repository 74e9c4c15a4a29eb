from typing import Any

import click

from lsdbs.api.demux import demux
from lsdbs.cli.common import checkpoint_option, everywhere, path_argument, show_progress, tell
from lsdbs.formats.records import PathArgument
from lsdbs.formats.wording import counted


@click.command("demux")
@path_argument("reads")
@click.option(
    "--primers",
    type=PathArgument,
    metavar="FASTA",
    help="[those in the table, as QIIME's has them]",
)
@click.option(
    "--reverse-primers",
    type=PathArgument,
    metavar="FASTA",
    help="Those that have no tag, and are only trimmed.",
)
@click.option(
    "--tags", required=True, metavar="TABLE", help="Each sample's tag: QIIME's mapping, CSV or TSV."
)
@click.option(
    "--output",
    "-o",
    required=True,
    metavar="FOLDER",
    help="Gets a file for each sample, one of the unassigned reads, and summary.tsv.",
)
@click.option(
    "--primer-errors",
    type=int,
    metavar="N",
    help="Substitutions, insertions and deletions. [a fifth of the primer]",
)
@click.option(
    "--tag-errors", type=int, metavar="N", help="[a fifth of the shortest tag, and at least 1]"
)
@checkpoint_option
@everywhere
def command(quiet: bool, **options: Any) -> None:
    """Sort reads into samples by the tag beside their primer, and trim both."""
    with show_progress(quiet, options["output"]) as progress:
        counts = demux(**options, progress=progress)
    assigned, reads = counts["samples"].values(), counted(counts["reads"], "read")
    samples = f"{sum(map(bool, assigned)):,} of {counted(len(assigned), 'sample')}"
    reasons = ", ".join(f"{n:,} {reason}" for reason, n in counts["unassigned"].items() if n)
    tell(f"{sum(assigned):,} of {reads} went to {samples}; unassigned: {reasons or 0}", quiet)
