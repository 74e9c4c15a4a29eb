from collections.abc import Iterator

import click

from lsdbs.cli.common import everywhere
from lsdbs.commands.info import info
from lsdbs.formats.files import STANDARD
from lsdbs.formats.outputs import write_text
from lsdbs.master.launch import is_leader


@click.command("info")
@click.argument("path", required=False, metavar="[FILE]")
@everywhere
def command(path: str | None, **unused: object) -> None:
    """Describe a database, results or this machine.

    A database is also verified.
    """
    facts = info(path)
    if is_leader():
        with write_text(STANDARD) as out:
            out.writelines(line + "\n" for line in _lines(facts))


def _lines(facts: dict[str, object]) -> Iterator[str]:
    width = max(map(len, facts))
    for name, value in facts.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            rows = [list(value[0]), *([_show(cell) for cell in row.values()] for row in value)]
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            yield ""
            yield from ("  ".join(map(str.rjust, row, widths)) for row in rows)
        else:
            yield f"{name.replace('_', ' '):{width}}  {_show(value)}"


def _show(value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"
        case list():
            return ", ".join(value) or "none"
        case low, high:
            return f"{low}-{high}"
    return str(value) or "none"
