import click

from lsdbs.api.export import export
from lsdbs.cli.common import everywhere, output_options
from lsdbs.cli.help import TopicalCommand


@click.command(
    "export",
    TopicalCommand,
    topics={},
    examples=[
        "lsdbs export hits.h5 -o hits.tsv",
        "lsdbs export hits.h5 -o report.html",
    ],
)
@click.argument("results")
@output_options("Any format of the command that made the results. [its default]")
@everywhere
def command(results: str, output: str, outfmt: str | None, **unused: object) -> None:
    """Write HDF5 results in another format."""
    export(results, output, outfmt=outfmt)
