import click

from lsdbs.api.selftest import selftest
from lsdbs.cli.common import everywhere, tell
from lsdbs.cli.help import TopicalCommand
from lsdbs.cli.tables import table_lines
from lsdbs.errors import LsdbsError
from lsdbs.formats.files import STANDARD
from lsdbs.formats.outputs import write_text
from lsdbs.formats.wording import counted, some
from lsdbs.master.launch import is_leader


@click.command(
    "selftest",
    TopicalCommand,
    topics={},
    examples=[
        "mpirun -n 2 lsdbs selftest",
    ],
)
@everywhere
def command(device: str, quiet: bool, **unused: object) -> None:
    """Test every kernel on every device, and report its speed.

    Run it after installing, under mpirun or srun to test each node. It exits with 1 if any result
    is wrong.
    """
    rows = selftest(device=device)
    if is_leader():
        shown = [{k: v for k, v in row.items() if k != "fault"} for row in rows]
        header, *lines = table_lines(shown, left=("host", "device", "kernel"))
        with write_text(STANDARD) as out:
            out.write(header + "\n")
            for line, row in zip(lines, rows, strict=True):
                out.write(f"{line}  {row['fault']}".rstrip() + "\n")
    if failed := [row for row in rows if not row["passed"]]:
        hosts = some(sorted({row["host"] for row in failed}))
        raise LsdbsError(f"{len(failed)} of {counted(len(rows), 'test')} failed, on {hosts}")
    devices = ", ".join(dict.fromkeys(row["device"] for row in rows))
    tell(f"all {counted(len(rows), 'test')} passed, on {devices}", quiet)
