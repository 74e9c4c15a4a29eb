"""Runs the `lsdbs` command, which parses, calls the API and prints. Only this package exits."""

import gc
import logging
import math
import os
import signal
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from types import FrameType, ModuleType
from typing import NoReturn

import click

from lsdbs.errors import LsdbsError, Stopped, UsageError
from lsdbs.formats.files import UNDECODABLE
from lsdbs.master.ending import abort_at_exit, note_status
from lsdbs.master.launch import is_leader, world
from lsdbs.master.limits import address_space
from lsdbs.signals import STOPPING
from lsdbs.version import VERSION

_COMMANDS = (
    "makedb",
    "search",
    "getseq",
    "distance",
    "msa",
    "a3m",
    "align",
    "demux",
    "epistasis",
    "serve",
    "export",
    "info",
    "selftest",
)
_BLAST_FLAGS = {
    "-query",
    "-db",
    "-subject",
    "-out",
    "-outfmt",
    "-evalue",
    "-max_target_seqs",
    "-num_threads",
}


class _Group(click.Group):
    """Loads only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = _import_command(cmd_name).command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        flags = {word.partition("=")[0] for word in args}
        if args[0] in ("blastp", "blastx") or (args[0] == "search" and _BLAST_FLAGS & flags):
            raise UsageError("for BLAST's own flags, run lsdbs-blastp or lsdbs-blastx")
        return super().resolve_command(ctx, args)


@click.group(
    cls=_Group,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(VERSION, message="lsdbs %(version)s")
def group() -> None:
    """Exact sequence search and multiple alignment. Each command also runs under mpirun or srun."""


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        kind = "warning: " if record.levelno >= logging.WARNING else ""
        return f"lsdbs: {kind}{record.getMessage()}"


class _Stopper:
    """Raises Stopped on the first signal only, since a launcher often sends it again."""

    _stopping = False

    def __call__(self, number: int, frame: FrameType | None) -> None:
        if not self._stopping and not isinstance(sys.exception(), Stopped):  # by another rank
            self._stopping = True
            raise Stopped(number)


def main() -> NoReturn:
    _run("lsdbs", _load_group)


def blastp() -> NoReturn:
    _run("lsdbs-blastp", partial(_load_blast, "blastp"))


def blastx() -> NoReturn:
    _run("lsdbs-blastx", partial(_load_blast, "blastx"))


def jackhmmer() -> NoReturn:
    _run("lsdbs-jackhmmer", partial(_load_hmmer, "jackhmmer"))


def phmmer() -> NoReturn:
    _run("lsdbs-phmmer", partial(_load_hmmer, "phmmer"))


def hmmsearch() -> NoReturn:
    _run("lsdbs-hmmsearch", partial(_load_hmmer, "hmmsearch"))


def hmmscan() -> NoReturn:
    _run("lsdbs-hmmscan", partial(_load_hmmer, "hmmscan"))


def _load_group() -> click.Command:
    for name in sys.argv[1:2]:
        group.get_command(click.Context(group), name)
    return group


def _load_blast(program: str) -> click.Command:
    command: click.Command = _import_command("blast").blast_command(program)
    return command


def _load_hmmer(program: str) -> click.Command:
    command: click.Command = _import_command("hmmer").hmmer_command(program)
    return command


def _import_command(name: str) -> ModuleType:
    """Imports a command's module. To look for garbage there would slow a small search by 10%."""
    gc.disable()
    try:
        return import_module(f"lsdbs.cli.{name}")
    finally:
        gc.freeze()
        gc.enable()


def _run(program: str, load: Callable[[], click.Command]) -> NoReturn:
    for stream in ("stdout", "stderr"):
        if getattr(sys, stream) is None:  # it was closed
            setattr(sys, stream, Path(os.devnull).open("w"))  # noqa: SIM115
    sys.stdout.reconfigure(encoding="utf-8", errors=UNDECODABLE)  # type: ignore[union-attr]
    stop = _Stopper()
    for number in STOPPING:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, stop)
    # OpenBLAS would start a thread for each of the node's cores, whatever the job may use.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    is_rank_zero, message = True, ""
    try:
        is_rank_zero = is_leader()
        handler = logging.StreamHandler() if is_rank_zero else logging.NullHandler()
        handler.setFormatter(_Formatter())
        logging.getLogger("lsdbs").addHandler(handler)
        command = load()  # first, since on some nodes it takes longer than rank 0 would then wait
        if world():
            from lsdbs.master.cluster import require_same_command

            require_same_command(sys.argv[1:])
        status = _invoke(command, program)
    except SystemExit as leaving:
        status = int(leaving.code or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        status, message = 2, error.format_message()
    except click.UsageError as error:
        status, message = 2, f"lsdbs: error: {error.format_message()}"
    except LsdbsError as error:
        status = 2 if isinstance(error, UsageError) else 1
        message = f"lsdbs: error: {error.args[0]}"
    except (MemoryError, ImportError) as error:
        status, message = 1, f"lsdbs: error: {_lack_of_memory(error)}"
    except Stopped as stopped:
        status, message = 128 + stopped.args[0], "lsdbs: stopped"
        if stopped.resumable:
            status, message = os.EX_TEMPFAIL, "lsdbs: stopped; run the same command to resume"
        if "mpi4py.MPI" in sys.modules and not stopped.is_agreed:
            abort_at_exit()
    finally:
        # A launcher signals ranks one by one, and Python drops its handlers as it exits.
        for number in STOPPING:
            signal.signal(number, signal.SIG_IGN)
    if message:
        if is_rank_zero:
            print(message, file=sys.stderr)
        _drop_unwritable_output()
    note_status(status)
    sys.exit(status)


def _invoke(command: click.Command, program: str) -> int:
    try:
        with command.make_context(program, sys.argv[1:]) as context:
            command.invoke(context)
    except click.exceptions.Exit as leaving:
        return leaving.exit_code
    except BrokenPipeError:  # as under `| head`; click's own `main` would make this status 1
        _drop_unwritable_output()
        return 128 + signal.SIGPIPE
    return 0


def _lack_of_memory(error: MemoryError | ImportError) -> str:
    """Under `ulimit -v`, a library that is loaded late may be what finds no room."""
    is_limited = math.isfinite(address_space())
    if isinstance(error, ImportError) and not (is_limited and "failed to map" in str(error)):
        raise error
    return "out of memory" + "; raise the limit on address space (ulimit -v)" * is_limited


def _drop_unwritable_output() -> None:
    """Discards output that cannot be flushed, which Python would report again at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
