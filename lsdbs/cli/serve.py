from typing import Any

import click

from lsdbs.analyses.a3m.options import METHODS
from lsdbs.api.serve import serve
from lsdbs.cli.common import everywhere, tell, token_option
from lsdbs.cli.help import TopicalCommand
from lsdbs.service.settings import HOST, JOBS, KEEP_DAYS, MAX_QUEUE, MAX_REQUEST, PORT


@click.command(
    "serve",
    TopicalCommand,
    topics={
        "Access": "host port token",
        "Jobs": "jobs keep_days max_queue max_request",
        "Searches": "taxonomy",
        "ColabFold routes": "environmental pairing_database a3m_method",
    },
    examples=[
        "lsdbs serve swissprot",
        "mpirun -n 2 lsdbs serve swissprot pdb",
    ],
)
@click.argument("databases", nargs=-1, required=True, metavar="DATABASE...")
@click.option(
    "--host",
    default=HOST,
    metavar="ADDRESS",
    help=f"Where to listen; only loopback needs no token. [{HOST}]",
)
@click.option("--port", default=PORT, metavar="N", help=f"The port; 0 for any free one. [{PORT}]")
@token_option
@click.option(
    "--jobs", default=JOBS, metavar="FOLDER", help=f"Where jobs and results are kept. [{JOBS}]"
)
@click.option("--keep-days", default=KEEP_DAYS, metavar="X", help="Days to keep results. [7]")
@click.option(
    "--max-queue", default=MAX_QUEUE, metavar="N", help=f"The most queued jobs. [{MAX_QUEUE}]"
)
@click.option(
    "--max-request",
    default=MAX_REQUEST,
    metavar="SIZE",
    help=f"The largest request. [{MAX_REQUEST}]",
)
@click.option(
    "--taxonomy", metavar="FILE", help="NCBI's nodes.dmp, to give taxa their descendants."
)
@click.option(
    "--environmental", metavar="DATABASE", help="The second database of the ColabFold routes."
)
@click.option(
    "--pairing-database", metavar="DATABASE", help="Where those pair chains. [the first DATABASE]"
)
@click.option(
    "--a3m-method",
    type=click.Choice(METHODS, case_sensitive=False),
    default=METHODS[0],
    help=f"How those search, as in a3m. [{METHODS[0]}]",
)
@everywhere
def command(quiet: bool, **options: Any) -> None:
    """Serve a web page, an API and ColabFold's routes.

    They search and align. The ranks keep the databases in memory until SIGTERM or Ctrl-C, and jobs
    outlive a restart.
    """
    serve(**options)
    tell("stopped", quiet)
