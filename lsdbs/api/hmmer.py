"""Runs one of HMMER's programs: here, on the ranks of mpirun, or on a service."""

import logging
import os
from collections.abc import Iterable
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from lsdbs.analyses.hmm.companion import find_companion
from lsdbs.analyses.hmm.fasta_file import Streamed
from lsdbs.analyses.hmm.flags import Flags
from lsdbs.analyses.hmm.hits import HitList
from lsdbs.analyses.hmm.options import Options
from lsdbs.analyses.hmm.output.programs import OUTPUTS, Outputs
from lsdbs.api.calls import run_alone, run_analysis
from lsdbs.database.blast import find_blast
from lsdbs.database.manifest import Manifest
from lsdbs.formats.extensions import check_distinct
from lsdbs.formats.files import STANDARD, PathLike
from lsdbs.formats.outputs import Write, claim, is_stream, write_bytes
from lsdbs.master.master import Master
from lsdbs.master.progress import unwatched

log = logging.getLogger("lsdbs")


def run_program(
    flags: Flags,
    models: str,
    sequences: str,
    threads: int | None,
    device: str,
    memory: int | None,
    checkpoint_every: float,
) -> None:
    """Searches sequences with a file of models, or with the queries that they are built from."""
    arguments = {**locals(), "flags": flags.given}
    options = Options(program=flags.program, flags=flags.deciding())
    paths = {name: flags[name] for name in OUTPUTS if flags[name]}
    paths = {name: path for name, path in ({"-o": STANDARD} | paths).items() if path != os.devnull}
    on_disk = {name: path for name, path in paths.items() if not is_stream(path)}
    anchor = next((on_disk[name] for name in OUTPUTS if name in on_disk), None)

    def write(hit_lists: Iterable[HitList], scratch: Path | None, claimed: str | None) -> None:
        with ExitStack() as stack:

            @cache
            def start(path: str) -> Write:
                if path != claimed:
                    stack.enter_context(claim(path))
                return stack.enter_context(write_bytes(path, is_text=False))

            files = {name: start(path) for name, path in paths.items()}
            names = (sequences, models) if options.scans else (models, sequences)
            Outputs(flags, *names, files, scratch, start).write(hit_lists)

    def lead(master: Master) -> None:
        from lsdbs.analyses.hmm.analysis import HmmSearch  # a service's client needs no pyhmmer

        check_distinct(on_disk, [models, sequences])
        source = Streamed(sequences) if options.scans else _choose_source(sequences)
        with master.producing(anchor, checkpoint_every):
            search = HmmSearch(master, options, models, source)
            if master.keeps_checkpoint:
                master.resume(search.identity())
            write(search.hit_lists(unwatched, bool(flags["--chkhmm"])), master.scratch, anchor)

    def send() -> bool:
        from lsdbs.analyses.hmm.results import DomainHits
        from lsdbs.api.remote import connect, fetch_results, hmmer_request
        from lsdbs.results.base import read_file

        check_distinct(on_disk, [models, sequences])
        client = connect(server, None)
        if (database := _served_as(sequences, client.databases())) is None:
            log.warning(
                "%s: is not among the databases at $LSDBS_SERVER, so it is searched here", sequences
            )
            return False
        request = hmmer_request(options, models, database) | {
            "keep_models": bool(flags["--chkhmm"])
        }
        with fetch_results(client, "hmmer", request, unwatched) as fetched:
            write(read_file(fetched, DomainHits)._hit_lists(), None, None)
        return True

    server = os.environ.get("LSDBS_SERVER", "")
    if not (server and not options.scans and run_alone(send, arguments)):
        run_analysis(lead, arguments)


def _choose_source(path: str) -> PathLike | Streamed:
    if path != STANDARD and not Path(path).is_file() and (Path(path).is_dir() or find_blast(path)):
        return path
    return find_companion(path) or Streamed(path)


def _served_as(path: str, served: list[dict[str, object]]) -> str | None:
    """Returns the name of the served database that is this one, or else is called so."""
    if not Path(path).exists():
        return path if any(each["name"] == path for each in served) else None
    if (folder := Path(path) if Path(path).is_dir() else find_companion(path)) is None:
        return None
    fingerprint = Manifest.load(folder).without_index().fingerprint()
    return next(
        (str(each["name"]) for each in served if each.get("fingerprint") == fingerprint), None
    )
