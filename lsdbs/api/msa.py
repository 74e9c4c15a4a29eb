import os
from collections.abc import Callable

from lsdbs.analyses.msa.analysis import MsaAnalysis
from lsdbs.analyses.msa.options import Options
from lsdbs.analyses.msa.output.writing import (
    FORMATS,
    check_names,
    check_tree_memory,
    write_alignment,
    write_tree,
)
from lsdbs.analyses.msa.results import Alignment
from lsdbs.analyses.search.subjects import OpenDatabase, as_subjects, path_of
from lsdbs.api.calls import run_alone, run_analysis
from lsdbs.api.remote import run_remotely
from lsdbs.database.blast import files_behind
from lsdbs.errors import UsageError
from lsdbs.formats.extensions import check_format, check_outputs, choose_format
from lsdbs.formats.files import PathLike, short_name
from lsdbs.formats.outputs import optional_text
from lsdbs.formats.records import SequenceSource, as_file
from lsdbs.master.master import CHECKPOINT_SECONDS, Master
from lsdbs.master.progress import unwatched
from lsdbs.options import naming_keywords
from lsdbs.results.base import read_file


@naming_keywords(Options)
def msa(
    fasta: SequenceSource,
    output: PathLike | None = None,
    *,
    outfmt: str | None = None,
    method: str = "auto",
    homologues: SequenceSource | OpenDatabase | None = None,
    add: SequenceSource | None = None,
    keep_length: bool = False,
    adjust_direction: bool = False,
    guide_tree: PathLike | None = None,
    min_confidence: float = 0,
    tree: PathLike | None = None,
    correct_distances: bool = False,
    bootstrap: int = 0,
    alphabet: str = "auto",
    server: str | None = None,
    token: str | None = None,
    checkpoint_every: float = CHECKPOINT_SECONDS,
    threads: int | None = None,
    device: str = "auto",
    memory: int | str | None = None,
    progress: Callable[[float], None] | None = None,
) -> Alignment:
    """Aligns sequences with each other, or adds them to the alignment `add`.

    The options are those of `lsdbs msa`. Sequences, `progress` and MPI work as in `search`, and
    `homologues` as its `database`. The result holds the alignment, even with an `output`.
    """
    arguments = dict(locals())

    def prepare(choose: Callable[..., str], *others: PathLike) -> tuple[PathLike, str, Options]:
        """Checks the arguments. Returns the input, the format and the options."""
        path = as_file(fasta, "fasta")
        arguments["add"] = aligned = None if add is None else as_file(add, "add")
        inputs = [path, *filter(None, [aligned, guide_tree]), *others]
        check_outputs(output, outfmt, inputs, tree=tree)
        chosen = "" if output is None else choose(output, outfmt, FORMATS)
        (options := Options(**Options.given(arguments))).check_use_of_tree(chosen)
        return path, chosen, options

    def lead(master: Master) -> Alignment:
        subjects = None if homologues is None else as_subjects(homologues, "homologues")
        files = [] if subjects is None else files_behind(path_of(subjects))
        path, chosen, options = prepare(choose_format, *files)
        task = MsaAnalysis.read(master.memory, path, options, subjects)
        check_names(chosen, task.family.titles)
        check_tree_memory("newick" if tree is not None else chosen, task.family, master.memory)
        with master.producing(output, checkpoint_every), optional_text(tree) as tree_file:
            rows, provenance = task.run(master, progress or unwatched)
            if tree_file:
                write_tree(tree_file, rows)
            if output is not None:
                write_alignment(output, chosen, rows, provenance, master.report())
        return Alignment(rows, provenance, master.report())

    def send() -> Alignment:
        if not isinstance(homologues, str | os.PathLike | None):
            raise UsageError("with --server, --homologues is the name of a database there")
        path, chosen, _ = prepare(check_format)  # writing the output will warn of its extension
        with optional_text(tree) as tree_file:
            sent = arguments | {"tree": None}  # it is made here
            sent["homologues"] = homologues and short_name(homologues)
            with run_remotely("msa", Options, sent, fasta=path, outfmt=chosen or None) as fetched:
                alignment: Alignment = read_file(fetched, Alignment)
            if tree_file:
                tree_file.write(alignment.newick())
            if output is not None:
                alignment.write(output, outfmt)
        return alignment

    if server is not None:
        return run_alone(send, arguments)
    return run_analysis(lead, arguments)
