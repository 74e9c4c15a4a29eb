import os
from collections.abc import Sequence
from typing import Any

from lsdbs.api.info import describe_database
from lsdbs.database.build import build_database, extend_database
from lsdbs.errors import UsageError
from lsdbs.formats.files import STANDARD, PathLike
from lsdbs.master.cluster import run_on_leader


def makedb(
    fasta: PathLike | Sequence[PathLike], output: PathLike, *, append: bool = False
) -> dict[str, Any]:
    """Makes the folder `output` a database of FASTA files, or adds them. Returns its `info`."""
    sources = [fasta] if isinstance(fasta, str | os.PathLike) else list(fasta)
    if not sources:
        raise UsageError("a database needs at least one FASTA file")
    if output == STANDARD:
        raise UsageError("a database is a folder, and cannot go to standard output")
    write = extend_database if append else build_database
    return run_on_leader(lambda: describe_database(write(sources, output)))
