from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lsdbs.analyses.distances.analysis import choose_scoring, compute_distances, correcting
from lsdbs.analyses.distances.bands import copied_into, gathered
from lsdbs.analyses.distances.options import Options
from lsdbs.analyses.distances.output import choose_outfmt, names_of, write_distances
from lsdbs.analyses.distances.results import Distances
from lsdbs.api.calls import run_analysis
from lsdbs.database.family import Family, read_entries
from lsdbs.formats.extensions import check_outputs
from lsdbs.formats.files import PathLike, describe
from lsdbs.formats.outputs import optional_text
from lsdbs.formats.records import SequenceSource, as_file
from lsdbs.kernels.text import Texts
from lsdbs.master.master import CHECKPOINT_SECONDS, Master
from lsdbs.master.memory import require_memory
from lsdbs.master.progress import unwatched
from lsdbs.options import naming_keywords
from lsdbs.results.provenance import Provenance
from lsdbs.results.seal import Sealed
from lsdbs.scoring.matrix import is_built_in
from lsdbs.trees.clustering import join_neighbours, joining_bytes
from lsdbs.trees.newick import to_newick


@naming_keywords(Options)
def distance(
    fasta: SequenceSource,
    output: PathLike | None = None,
    *,
    outfmt: str | None = None,
    tree: PathLike | None = None,
    correct_distances: bool = False,
    alphabet: str = "auto",
    matrix: PathLike | None = None,
    gap_open: int | None = None,
    gap_extend: int | None = None,
    checkpoint_every: float = CHECKPOINT_SECONDS,
    threads: int | None = None,
    device: str = "auto",
    memory: int | str | None = None,
    progress: Callable[[float], None] | None = None,
) -> Distances:
    """Finds 1 - identities / shorter length for each pair, from its best local alignment.

    The options are those of `lsdbs distance`. Sequences, `output`, `progress` and MPI work as in
    `search`.
    """
    arguments = dict(locals())

    def lead(master: Master) -> Distances:
        given, path = Options.given(arguments), as_file(fasta, "fasta")
        check_outputs(output, outfmt, [path, *filter(None, [matrix])], tree=tree)
        chosen = "" if output is None else choose_outfmt(output, outfmt)
        letters = "protein" if alphabet == "auto" and is_built_in(matrix) else alphabet
        family = Family.of(read_entries(path), letters, describe(path))
        scoring = choose_scoring(family, matrix, gap_open, gap_extend)
        scoring.check_letters(family.sequences.letters(), describe(path))
        given["alphabet"] = family.alphabet
        options = Options(replace(scoring, statistics=None), **given)
        count, table = (
            len(family),
            {"title": Texts.of(family.titles), "length": family.sequences.lengths()},
        )
        facts = {"/": {"input_checksum": family.checksum}}
        provenance = Provenance(options, facts, {"sequences": table})

        copies = (output is None) + (tree is not None) + (chosen == "newick")
        require_memory(
            master.memory,
            copies * joining_bytes(count) + family.footprint,
            f"{'holding' if copies else 'finding'} the distances of {count:,} sequences",
            "write them to an output, without a tree" if copies else "",
        )
        with master.producing(output, checkpoint_every), optional_text(tree) as tree_file:
            master.resume(family.identity() | options.identity())
            stream = compute_distances(master, family.sequences, scoring, progress or unwatched)
            stream = correcting(stream, family.alphabet) if correct_distances else stream
            for_tree = np.empty(count * (count - 1) // 2 if tree_file else 0)
            stream = copied_into(for_tree, stream) if tree_file else stream
            kept = gathered(stream, count) if output is None else None
            if output is not None:
                write_distances(output, chosen, provenance, stream, master.report)
            if tree_file:
                tree_file.write(to_newick(join_neighbours(for_tree, count), names_of(provenance)))
        source = Sealed.of(output) if output is not None and chosen == "hdf5" else kept
        return Distances(provenance, master.report(), source)

    return run_analysis(lead, arguments)
