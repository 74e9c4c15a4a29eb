"""Runs a method on a family's distinct sequences, in an order that the input's cannot change."""

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.distances.analysis import choose_scoring
from lsdbs.analyses.msa.accurate import align_accurately
from lsdbs.analyses.msa.clustalw import align_as_clustalw
from lsdbs.analyses.msa.ends import gather_ends
from lsdbs.analyses.msa.fast import add_to, align_fast
from lsdbs.analyses.msa.homologues.database import Homologues
from lsdbs.analyses.msa.insertions import align_insertions
from lsdbs.analyses.msa.layout import Indices, Layout
from lsdbs.analyses.msa.similarity import Similarity
from lsdbs.analyses.msa.strands import find_reversed
from lsdbs.database.family import Family
from lsdbs.database.sequences import Sequences
from lsdbs.kernels.pair_hmm import HmmProblem
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress, stage
from lsdbs.scoring.pair_model import PairModel, length_spread
from lsdbs.trees.tree import Tree

_SEARCH_PART = 0.9  # of the progress, with homologues


def align(
    master: Master,
    family: Family,
    method: str,
    guide: Tree | None,
    homologues: Homologues | None,
    progress: Progress,
) -> Layout:
    """Aligns a family by a method other than `auto`. Identical sequences are aligned once."""
    kept, rows = distinct(family.sequences)
    sequences, guide = family.sequences.take(kept), guide and guide.pruned_to(kept.tolist())
    scoring, model, is_nucleic = choose_scoring(family), model_for(family), family.alphabet == "dna"
    if method == "clustalw":
        return align_as_clustalw(master, sequences, scoring, is_nucleic, guide, progress).take(rows)

    def align_some(members: Indices, progress: Progress) -> Layout:
        some = sequences.take(members)
        if homologues and len(members) > 1:
            problem = homologues.problem(model, some, stage(progress, 0, _SEARCH_PART))
            progress = stage(progress, _SEARCH_PART, 1)
        else:
            problem = HmmProblem.make(model, some)
        own_guide = guide and guide.pruned_to(members.tolist())
        return align_accurately(master, problem, own_guide, progress)

    if method == "accurate":
        layout = align_some(np.arange(len(sequences)), progress)
    else:
        similarity = Similarity(master, sequences, scoring, is_nucleic)
        layout = align_fast(master, similarity, model, align_some, progress)
    return gather_ends(layout).take(rows)


def add(
    master: Master, family: Family, core: Layout, keeps_length: bool, progress: Progress
) -> tuple[Layout, NDArray[np.bool_]]:
    """Adds the rest of a family to `core`, which aligns its first sequences.

    Also marks the residues that the layout has, which with `keeps_length` are not the insertions.
    """
    kept, rows = distinct(family.sequences, len(core))
    sequences, model = family.sequences.take(kept), model_for(family)
    similarity = Similarity(master, sequences, choose_scoring(family), family.alphabet == "dna")
    rough = add_to(master, core, similarity, model, progress)
    if keeps_length:
        is_placed = rough.take(rows).places >= 0
        layout = rough.only_residues(rough.places >= 0)
    else:
        is_placed = np.ones(family.sequences.residues, bool)
        layout = align_insertions(master, sequences, model, rough)
    return gather_ends(layout, len(core)).take(rows), is_placed


def on_other_strand(
    master: Master, family: Family, fixed: int, progress: Progress
) -> NDArray[np.bool_]:
    """Marks the nucleotide sequences whose direction is not the others', or the first `fixed`."""
    kept, rows = distinct(family.sequences, fixed)
    sequences, copies = family.sequences.take(kept), np.bincount(rows)
    return find_reversed(master, sequences, copies, choose_scoring(family), fixed, progress)[rows]


def model_for(family: Family) -> PairModel:
    make = PairModel.of_nucleotides if family.alphabet == "dna" else PairModel.of_proteins
    return make(length_spread(family.sequences.lengths(distinct(family.sequences)[0])))


def distinct(sequences: Sequences, fixed: int = 0) -> tuple[Indices, Indices]:
    """Returns the indices of the distinct sequences, and each sequence's place among those.

    The first `fixed` are all kept. The others follow longest first, and then by their residues.
    """
    codes, firsts = [sequences[k] for k in range(len(sequences))], dict[bytes, int]()
    originals = np.array([firsts.setdefault(each, k) for k, each in enumerate(codes)])
    originals[:fixed] = np.arange(fixed)
    others = [k for k in firsts.values() if k >= fixed]
    kept = np.array([*range(fixed), *sorted(others, key=lambda k: (-len(codes[k]), codes[k]))])
    numbers = np.empty(len(codes), np.int64)
    numbers[kept] = np.arange(len(kept))
    return kept, numbers[originals]
