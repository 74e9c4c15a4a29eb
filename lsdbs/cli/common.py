"""Defines what the commands share: their options, and their lines on standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from typing import Any, TypeVar

import click

from lsdbs.cli.help import TopicalCommand
from lsdbs.formats.records import PathArgument
from lsdbs.master.hardware import DEVICE_CHOICES
from lsdbs.master.launch import is_leader
from lsdbs.master.master import CHECKPOINT_SECONDS
from lsdbs.master.memory import parse_memory
from lsdbs.options import Option, Options

Command = TypeVar("Command", bound=Callable[..., Any])

_FIRST_LOG_SECONDS = 5
_LOG_SECONDS = 10  # between the lines in a batch log, at first; the gaps grow with the run


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


def _set_log_level(context: click.Context, option: click.Parameter, quiet: bool) -> bool:
    logging.getLogger("lsdbs").setLevel(logging.WARNING if quiet else logging.INFO)
    return quiet


device_option = click.option(
    "--device",
    type=click.Choice(DEVICE_CHOICES, case_sensitive=False),
    default="auto",
    help="The devices to compute on. [auto: all GPUs and the CPU]",
)

memory_option = click.option(
    "--memory",
    metavar="SIZE",
    callback=lambda context, option, size: None if size is None else parse_memory(size),
    help="Memory per rank, such as 4G. [its share of the job's]",
)

# Every command takes these, so that a batch script can pass the same to all.
everywhere = together(
    click.option(
        "--threads",
        type=int,
        metavar="N",
        help="CPU threads per rank. [its share of the cores]",
    ),
    device_option,
    memory_option,
    click.option(
        "--quiet", "-q", is_flag=True, callback=_set_log_level, help="Print no progress or summary."
    ),
)

token_option = click.option(
    "--token",
    metavar="SECRET",
    help="The service's token. Others can read a command line, so prefer $LSDBS_TOKEN.",
)

_server_option = click.option("--server", metavar="URL", help="Run on this `lsdbs serve`.")

checkpoint_option = click.option(
    "--checkpoint-every",
    default=CHECKPOINT_SECONDS,
    metavar="SECONDS",
    help="How often to save a checkpoint beside the output file; 0 for never. [60]",
)


def analysis_command(
    analyse: Callable[..., object],
    options: type[Options],
    *arguments: Callable[[Any], Any],
    formats: str,
    served: bool = False,
    **help_page: Any,
) -> click.Command:
    """Makes the command that calls a function of the API, with a flag for each declared option.

    `help_page` has the arguments of a TopicalCommand.
    """

    @together(*arguments, output_options(formats), flags_for(options))
    @together(*([_server_option, token_option] if served else []), checkpoint_option, everywhere)
    def run(quiet: bool, **given: Any) -> None:
        with show_progress(quiet, given["output"]) as progress:
            results = analyse(**given, progress=progress)
        tell(str(results), quiet)

    return click.command(analyse.__name__, TopicalCommand, **help_page)(run)


def flags_for(options: type[Options]) -> Callable[[Command], Command]:
    return together(*map(_flag, options.declared()))


def _flag(option: Option) -> Callable[[Any], Any]:
    if option.accepts is bool:
        off = "" if option.default is False else f"/--no-{option.flag[2:]}"
        return click.option(
            option.flag + off, is_flag=True, default=option.default, help=option.help
        )
    if option.multiple:
        kind: dict[str, Any] = {"multiple": True, "callback": lambda _, __, given: given or None}
    elif option.choices:
        kind = {"type": click.Choice(option.choices, case_sensitive=False)}
    else:
        numbers = {int: int, int | None: int, float: float, float | None: float}
        kind = {"type": numbers.get(option.accepts, PathArgument)}
    default = f"{option.default:g}" if isinstance(option.default, float) else option.default
    shown = "" if default is None or option.help.endswith("]") else f" [{default}]"
    return click.option(
        option.flag,
        default=option.default,
        metavar=option.metavar,
        help=option.help + shown,
        **kind,
    )


def path_argument(name: str, **details: Any) -> Callable[[Command], Command]:
    return click.argument(name, type=PathArgument, **details)


def output_options(formats: str) -> Callable[[Command], Command]:
    return together(
        click.option(
            "--output",
            "-o",
            default="-",
            metavar="FILE",
            help="The output file. An extension such as .h5 chooses its format. [standard output]",
        ),
        click.option("--outfmt", metavar="FORMAT", help=formats),
    )


def tell(message: str, quiet: bool) -> None:
    if not quiet and is_leader():
        print(f"lsdbs: {message}", file=sys.stderr, flush=True)


@contextmanager
def show_progress(quiet: bool, output: str) -> Iterator[Callable[[float], None] | None]:
    """Shows progress as a bar on a terminal that the results do not use, or else as log lines."""
    if quiet or not is_leader():
        yield None
    elif sys.stderr.isatty() and not (output == "-" and sys.stdout.isatty()):
        from rich.console import Console  # slow to import
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task("lsdbs", total=1)
            yield lambda done: bar.update(task, completed=done)
    else:
        yield _LogLines()


class _LogLines:
    def __init__(self) -> None:
        self._start = time.monotonic()
        self._next = float(_FIRST_LOG_SECONDS)
        self._first: tuple[float, float] | None = None  # a resumed run does not start from 0

    def __call__(self, done: float) -> None:
        seconds = time.monotonic() - self._start
        then, before = self._first = self._first or (seconds, done)
        if seconds >= self._next and before < done < 1:
            self._next = seconds + max(_LOG_SECONDS, seconds / 10)
            left = (seconds - then) * (1 - done) / (done - before)
            tell(f"{done:.1%} done after {seconds:,.0f} s, about {left:,.0f} s to go", quiet=False)
