import os
from collections.abc import Iterable, Iterator, Set, ValuesView
from pathlib import Path
from typing import Any

from lsdbs.analyses.hmm.companion import SUFFIX, state_of, vouch_for
from lsdbs.api.calls import run_alone
from lsdbs.api.info import describe_database
from lsdbs.database.blast import as_database
from lsdbs.database.build import THREAD_BYTES, build_database, extend_database
from lsdbs.database.reader import Database
from lsdbs.errors import UsageError
from lsdbs.formats.extensions import check_folder_name
from lsdbs.formats.files import STANDARD, PathLike
from lsdbs.formats.records import SequenceSource
from lsdbs.master.hardware import Resources, allot, survey
from lsdbs.master.master import CHECKPOINT_SECONDS, check_interval
from lsdbs.options import naming_keywords


@naming_keywords()
def makedb(
    fasta: SequenceSource | Iterable[PathLike],
    output: PathLike,
    *,
    append: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
    checkpoint_every: float = CHECKPOINT_SECONDS,
) -> dict[str, Any]:
    """Makes the folder `output` a database of sequences, or adds them. Returns its `info`.

    They are one or more FASTA files or BLAST databases, or any of the objects that `search` takes.
    Appending an empty list gives an older database its index of ids. A call that was stopped
    goes on from its checkpoint when it is made again.
    """

    def make() -> dict[str, Any]:
        if output == STANDARD:
            raise UsageError("a database is a folder, and cannot go to standard output")
        check_folder_name(output)
        if not (files := _as_files(fasta)) and not append:
            raise UsageError("a database needs at least one FASTA file")
        check_interval(checkpoint_every)
        (own,) = allot([survey(Resources(threads, "cpu", memory))])
        usable = max(min(threads or own.cores, own.memory // THREAD_BYTES), 1)
        is_companion = not append and len(files) == 1 and Path(output).suffix == SUFFIX
        state = state_of(files[0]) if is_companion and Path(files[0]).is_file() else None
        (extend_database if append else build_database)(files, output, usable, checkpoint_every)
        if state:
            vouch_for(Path(output), files[0], state)
        return describe_database(Database(Path(output), own.memory))

    return run_alone(make, {"fasta": fasta, "append": append})


def _as_files(fasta: Any) -> list[PathLike]:
    fasta = list(fasta) if isinstance(fasta, Iterator | Set | ValuesView) else fasta
    if not isinstance(fasta, list | tuple) or not all(
        isinstance(f, str | os.PathLike) for f in fasta
    ):
        return [as_database(fasta, "fasta")]
    return [as_database(each, "fasta") for each in fasta]
