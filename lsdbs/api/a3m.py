from collections.abc import Callable
from itertools import chain
from typing import Any

import xxhash

from lsdbs.analyses.a3m.analysis import searching
from lsdbs.analyses.a3m.blocks import Purpose
from lsdbs.analyses.a3m.complexes import read_complexes
from lsdbs.analyses.a3m.folder import needs_of, write_folder
from lsdbs.analyses.a3m.options import Options
from lsdbs.analyses.search.subjects import OpenDatabase, as_subjects, path_of
from lsdbs.api.calls import run_analysis
from lsdbs.database.blast import files_behind
from lsdbs.formats.extensions import check_output_folder
from lsdbs.formats.files import PathLike
from lsdbs.formats.folders import anchor, whole_folder
from lsdbs.formats.records import SequenceSource, as_file
from lsdbs.master.master import CHECKPOINT_SECONDS, Master
from lsdbs.master.progress import unwatched
from lsdbs.options import naming_keywords


@naming_keywords(Options)
def a3m(
    queries: SequenceSource,
    database: SequenceSource | OpenDatabase,
    output: PathLike,
    *,
    environmental: SequenceSource | OpenDatabase | None = None,
    pairing_database: SequenceSource | OpenDatabase | None = None,
    pairing: str = "greedy",
    method: str = "pssms",
    iterations: int = 3,
    evalue: float = 0.01,
    top: int = 30_000,
    min_query_coverage: float = 0,
    max_identity: float = 95,
    diversity: int = 3000,
    checkpoint_every: float = CHECKPOINT_SECONDS,
    threads: int | None = None,
    device: str = "auto",
    memory: int | str | None = None,
    progress: Callable[[float], None] | None = None,
) -> list[dict[str, Any]]:
    """Writes a folder with the alignments that ColabFold and Boltz need of proteins and complexes.

    A complex's chains are joined by `:`. The options are those of `lsdbs a3m`.
    Returns the lines of the folder's depths.tsv, as a dictionary for each chain.
    """
    arguments = dict(locals())

    def lead(master: Master) -> list[dict[str, Any]]:
        path, options = as_file(queries, "queries"), Options(**Options.given(arguments))
        databases = dict.fromkeys(
            (Purpose.MAIN, Purpose.PAIRING), as_subjects(database, "database")
        )
        if environmental is not None:
            databases[Purpose.ENVIRONMENTAL] = as_subjects(environmental, "environmental")
        if pairing_database is not None:
            databases[Purpose.PAIRING] = as_subjects(pairing_database, "pairing_database")
        inputs = [path, *chain(*(files_behind(path_of(each)) for each in databases.values()))]
        check_output_folder(output, inputs, "record")
        entries = list(read_complexes(path))

        with (
            master.producing(anchor(output, ".a3m"), checkpoint_every),
            whole_folder(output, ".a3m", inputs) as folder,
            searching(master, databases, options) as blocks,
        ):
            checksum = xxhash.xxh3_128_hexdigest(
                ascii([[*each.copies] for each in entries]).encode()
            )
            master.resume({"set of queries": checksum} | blocks.identity())
            needs = (need for entry in entries for need in needs_of(entry, options))
            blocks.find(needs, progress or unwatched)
            return write_folder(folder, entries, blocks, options)

    return run_analysis(lead, arguments)
