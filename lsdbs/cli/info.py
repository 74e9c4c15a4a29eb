from collections.abc import Iterator

import click

from lsdbs.api.info import info
from lsdbs.cli.common import everywhere
from lsdbs.cli.help import TopicalCommand
from lsdbs.cli.tables import show, table_lines
from lsdbs.formats.files import STANDARD
from lsdbs.formats.outputs import write_text
from lsdbs.master.launch import is_leader


@click.command(
    "info",
    TopicalCommand,
    topics={},
    examples=[
        "lsdbs info",
        "lsdbs info swissprot",
    ],
)
@click.argument("path", required=False, metavar="[FILE]")
@everywhere
def command(path: str | None, **unused: object) -> None:
    """Describe a database, results or this machine.

    A database from makedb is also verified.
    """
    facts = info(path)
    if is_leader():
        with write_text(STANDARD) as out:
            out.writelines(line + "\n" for line in _lines(facts))


def _lines(facts: dict[str, object]) -> Iterator[str]:
    width = max(map(len, facts))
    for name, value in facts.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            yield ""
            yield from table_lines(value)
        else:
            shown = f"{value:.1%} of the residues" if name.startswith("saved_") else show(value)
            yield f"{name.replace('_', ' '):{width}}  {shown}"
