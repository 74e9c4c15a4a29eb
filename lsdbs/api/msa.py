from collections.abc import Callable

from lsdbs.analyses.msa.output.choice import (
    FORMATS,
    check_names,
    check_room,
    write_alignment,
    write_tree,
)
from lsdbs.analyses.msa.results import Alignment
from lsdbs.analyses.msa.task import Task
from lsdbs.api.remote import run_remotely
from lsdbs.formats.choice import check_outputs, choose_format
from lsdbs.formats.files import PathLike
from lsdbs.formats.outputs import optional_text
from lsdbs.master.cluster import run_on_cluster, run_on_leader
from lsdbs.master.hardware import Resources
from lsdbs.master.master import CHECKPOINT_SECONDS, Master
from lsdbs.master.progress import unwatched


def msa(
    fasta: PathLike,
    output: PathLike | None = None,
    *,
    outfmt: str | None = None,
    method: str = "auto",
    add: PathLike | None = None,
    guide_tree: PathLike | None = None,
    tree: PathLike | None = None,
    alphabet: str = "auto",
    server: str | None = None,
    token: str | None = None,
    checkpoint_every: float = CHECKPOINT_SECONDS,
    threads: int | None = None,
    device: str = "auto",
    memory: int | str | None = None,
    progress: Callable[[float], None] | None = None,
) -> Alignment:
    """Aligns the sequences of a FASTA file with each other, or adds them to the alignment `add`.

    The options are those of `lsdbs msa`. `progress` and MPI work as in `search`. The result holds
    the alignment whether or not there is an `output`.
    """

    def choose() -> str:
        check_outputs(output, outfmt, [fasta, *filter(None, [add, guide_tree])], tree=tree)
        return "" if output is None else choose_format(output, outfmt, FORMATS)

    def lead(master: Master) -> Alignment:
        chosen = choose()
        task = Task.read(master.memory, fasta, method, add, guide_tree, alphabet)
        check_names(chosen, task.family.titles)
        check_room("newick" if tree is not None else chosen, task.family, master.memory)
        with master.producing(output, checkpoint_every), optional_text(tree) as tree_file:
            master.resume(task.identity())
            rows, origin = task.run(master, progress or unwatched)
            if tree_file:
                write_tree(tree_file, rows)
            if output is not None:
                write_alignment(output, chosen, rows, origin, master.report())
        return Alignment(rows, origin, master.report())

    def send(url: str) -> Alignment:
        from lsdbs.analyses.msa.output import stored  # h5py is slow to import

        options = {"method": method, "alphabet": alphabet, "outfmt": choose() or None}
        files = {"fasta": fasta, "add": add, "guide_tree": guide_tree}
        with optional_text(tree) as tree_file:
            with run_remotely(url, token, "msa", files, options, progress) as results:
                alignment = Alignment(*stored.read(results))
            if tree_file:
                tree_file.write(alignment.newick())
            if output is not None:
                alignment.write(output, outfmt)
        return alignment

    if server is not None:
        return run_on_leader(lambda: send(server))
    return run_on_cluster(lead, Resources(threads, device, memory))
