import click

from lsdbs.cli.common import everywhere, output_options
from lsdbs.commands.export import export


@click.command("export")
@click.argument("results")
@output_options("One of those of the command that made the results. [its default]")
@everywhere
def command(results: str, output: str, outfmt: str | None, **unused: object) -> None:
    """Write HDF5 results in another format."""
    export(results, output, outfmt=outfmt)
