"""Makes lsdbs-jackhmmer, -phmmer, -hmmsearch and -hmmscan, which take the flags of HMMER's own."""

import logging
import os

import click

from lsdbs.analyses.hmm.flags import Flags
from lsdbs.analyses.hmm.output.credit import banner
from lsdbs.errors import UsageError
from lsdbs.master.launch import is_leader
from lsdbs.master.master import CHECKPOINT_SECONDS
from lsdbs.master.memory import parse_memory
from lsdbs.options import Option, Range

_INPUTS = {"hmmsearch": "MODELS DATABASE", "hmmscan": "MODELS SEQUENCES"}
_EXAMPLES = {
    "jackhmmer": "-N 3 -A family.sto queries.fasta swissprot",
    "phmmer": "--tblout hits.txt queries.fasta swissprot",
    "hmmsearch": "--cut_ga --domtblout domains.txt atpase.hmm swissprot",
    "hmmscan": "--cut_ga --domtblout domains.txt atpase.hmm queries.fasta",
}
# The flags are declared topic by topic, and each of these starts one.
_HEADINGS = {
    "-o": "Output",
    "--popen": "Scoring of the first round",
    "-E": "Which hits to report",
    "--incE": "Which hits to include",
    "--cut_ga": "The models' own thresholds",
    "--max": "Filters and bias",
    "--hand": "Building models",
    "--EmL": "Calibrating E-values",
    "-Z": "Other flags",
}
_OWN_FLAGS = """
These are lsdbs's own. It also runs under mpirun, or on the service that $LSDBS_SERVER names.
  --device X            auto, cpu or gpu
  --memory X            for each rank, such as 4G
  --checkpoint-every X  seconds; 0 for never [60]
"""


class _RawCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.params["words"] = args
        return []


def hmmer_command(program: str) -> click.Command:
    """Returns the command that stands in for one of HMMER's programs."""

    @click.command(f"lsdbs-{program}", _RawCommand)
    def command(words: list[str]) -> None:
        logging.getLogger("lsdbs").setLevel(logging.WARNING)  # HMMER prints no progress
        flags, inputs = Flags.parse(program, words)
        usage = f"lsdbs-{program} [FLAGS] {_INPUTS.get(program, 'QUERIES DATABASE')}"
        if {"-h", "--help"} & flags.given.keys():
            if is_leader():
                head = f"Usage: {usage}\n\nExamples:\n  lsdbs-{program} {_EXAMPLES[program]}\n\n"
                click.echo(banner(program) + head + _describe(flags) + _OWN_FLAGS, nl=False)
            return
        if len(inputs) != 2:
            raise UsageError(f"give two files, as in {usage}")
        from lsdbs.api.hmmer import run_program  # slow to import

        memory, every = map(flags.given.get, ("--memory", "--checkpoint-every"))
        seconds = Option("", check=Range(0, 1e9), name="checkpoint_every")
        run_program(
            flags,
            inputs[0],
            inputs[1],
            _threads(flags),
            flags.given.get("--device", "auto"),
            None if memory is None else parse_memory(memory),
            CHECKPOINT_SECONDS if every is None else seconds.parse(every),
        )

    return command


def _threads(flags: Flags) -> int | None:
    """As in HMMER, 0 is one thread, and there are never more than the cores."""
    if (wanted := flags["--cpu"]) is None and os.environ.get("HMMER_NCPU", "").isdecimal():
        wanted = int(os.environ["HMMER_NCPU"])
    return None if wanted is None else max(min(wanted, len(os.sched_getaffinity(0))), 1)


def _describe(flags: Flags) -> str:
    lines = ["These mean what they do in HMMER. Any other flag of its own is refused.\n"]
    for name, flag in flags.declared.items():
        meaning = flag.label + ("" if flag.check else f": {flag.value}")
        default = "" if flag.default is None else f" [{flag.default}]"
        lines += [f"\n{_HEADINGS[name]}:\n"] if name in _HEADINGS else []
        lines.append(f"  {name + ' X' * bool(flag.check):22}{meaning}{default}\n")
    return "".join(lines)
