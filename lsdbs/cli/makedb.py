from typing import Any

import click

from lsdbs.api.makedb import makedb
from lsdbs.cli.common import checkpoint_option, everywhere, path_argument, tell
from lsdbs.cli.help import TopicalCommand


@click.command(
    "makedb",
    TopicalCommand,
    topics={
        "Output": "output append",
    },
    examples=[
        "lsdbs makedb uniprot_sprot.fasta.gz -o swissprot",
        "lsdbs makedb family.fasta -o swissprot --append",
    ],
)
@path_argument("fasta", nargs=-1)
@click.option("--output", "-o", required=True, metavar="DB", help="The folder to make.")
@click.option("--append", is_flag=True, help="Add to an existing database.")
@checkpoint_option
@everywhere
def command(output: str, quiet: bool, device: str, **given: Any) -> None:
    """Make a database from FASTA files or BLAST's databases.

    FASTA may be compressed, and - is standard input. With no input, --append only gives an older
    database its index of ids.
    """
    made = makedb(output=output, **given)
    tell(f"{output} has {made['sequences']:,} sequences and {made['residues']:,} residues", quiet)
