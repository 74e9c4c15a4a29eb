from collections.abc import Callable

import numpy as np
import xxhash

from lsdbs.database.family import Family, read_entries, repeated_names
from lsdbs.errors import LsdbsError, UsageError
from lsdbs.formats.choice import check_outputs, choose_format
from lsdbs.formats.fasta import identifier
from lsdbs.formats.files import PathLike, describe
from lsdbs.formats.outputs import optional_text
from lsdbs.formats.wording import either
from lsdbs.master.cluster import run_on_cluster
from lsdbs.master.hardware import Resources
from lsdbs.master.master import CHECKPOINT_SECONDS, Master
from lsdbs.master.memory import require_memory
from lsdbs.master.progress import unwatched
from lsdbs.msa import methods
from lsdbs.msa.existing import read_alignment
from lsdbs.msa.origin import Origin
from lsdbs.msa.output.choice import FORMATS, WITH_TREE, check_names, write_alignment, write_tree
from lsdbs.msa.results import Alignment
from lsdbs.msa.rows import Rows
from lsdbs.trees.clustering import joining_bytes
from lsdbs.trees.newick import read_newick
from lsdbs.trees.tree import Tree
from lsdbs.version import VERSION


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

    def lead(master: Master) -> Alignment:
        inputs = [path for path in (fasta, add, guide_tree) if path is not None]
        _check_options(method, add is not None, guide_tree is not None)
        check_outputs(output, outfmt, inputs, tree=tree)
        chosen = "" if output is None else choose_format(output, outfmt, FORMATS)
        old, core = ([], None) if add is None else read_alignment(add)
        new = read_entries(fasta)
        source = describe(fasta) if add is None else f"{describe(add)} and {describe(fasta)}"
        family = Family.of(old + new, alphabet, source)
        check_names(chosen, family.titles)
        guide = None if guide_tree is None else _read_guide(guide_tree, family)
        if tree is not None or chosen in WITH_TREE:
            needed = family.footprint + joining_bytes(len(family))
            what = f"the tree of {len(family):,} sequences"
            require_memory(master.memory, needed, what, "ask for no tree, and no HTML")

        with master.producing(output, checkpoint_every), optional_text(tree) as tree_file:
            master.resume(
                family.identity()
                | {
                    "--method": method,
                    "guide tree": guide and xxhash.xxh3_64_hexdigest(str(guide.joins).encode()),
                    "alignment": core and (core.width, xxhash.xxh3_64_hexdigest(core.places.data)),
                }
            )
            if core is None:
                layout, used = methods.align(master, family, method, guide, progress or unwatched)
            else:
                layout, used = methods.add(master, family, core, progress or unwatched), "add"
            letters = np.frombuffer(b"".join(family.letters), np.uint8)
            rows = Rows(family.titles, letters, layout, family.alphabet)
            added = len(new) if old else 0
            origin = Origin(VERSION, used, guide is not None, added, family.checksum)
            if tree_file:
                write_tree(tree_file, rows)
            if output is not None:
                write_alignment(output, chosen, rows, origin, master.report())
        return Alignment(rows, origin, master.report())

    return run_on_cluster(lead, Resources(threads, device, memory))


def _check_options(method: str, adds: bool, guided: bool) -> None:
    if method not in methods.METHODS:
        raise UsageError(f"--method must be {either(methods.METHODS)}, not {method!r}")
    if adds and (method != "auto" or guided):
        raise UsageError(
            "--add places each sequence alone, so it takes no --method or --guide-tree"
        )


def _read_guide(path: PathLike, family: Family) -> Tree:
    if repeated := repeated_names(family.titles):
        raise LsdbsError(f"{describe(path)}: cannot tell the sequences called {repeated[0]} apart")
    return read_newick(path, list(map(identifier, family.titles)))
