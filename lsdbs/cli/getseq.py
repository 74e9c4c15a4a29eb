import click

from lsdbs.api.getseq import getseq
from lsdbs.cli.common import everywhere, path_argument
from lsdbs.cli.help import TopicalCommand


@click.command(
    "getseq",
    TopicalCommand,
    topics={
        "Input": "ids",
    },
    examples=[
        "lsdbs getseq swissprot O22042 Q9LS95",
        "lsdbs getseq swissprot --ids kinases.txt -o kinases.fasta",
    ],
)
@path_argument("database")
@click.argument("entries", nargs=-1, metavar="[ID]...")
@click.option("--ids", metavar="FILE", help="A list of further ids, or - for standard input.")
@click.option("--output", "-o", default="-", metavar="FILE", help="The output. [standard output]")
@everywhere
def command(
    database: str, entries: tuple[str, ...], ids: str | None, output: str, **unused: object
) -> None:
    """Write whole records as FASTA, in the order of their ids.

    DATABASE is from makedb or makeblastdb, or a FASTA file. An ID may also be an accession or an
    entry name. If one is lacking, the others are written and the exit status is 1.
    """
    getseq(database, entries or None, output, ids=ids)
