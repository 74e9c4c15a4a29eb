"""Aligns in linear time and memory, by placing each sequence among some representatives."""

import numpy as np

from lsdbs.analyses.msa.accurate import align_accurately
from lsdbs.analyses.msa.insertions import align_insertions
from lsdbs.analyses.msa.layout import Indices, Layout, offsets
from lsdbs.analyses.msa.placing import Request, place
from lsdbs.analyses.msa.representatives import MOST, choose_representatives, count_representatives
from lsdbs.database.sequences import Sequences
from lsdbs.kernels.pair_hmm import HmmProblem
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress, stage
from lsdbs.scoring.pair_model import PairModel
from lsdbs.scoring.scheme import Scoring
from lsdbs.trees.tree import Tree


def align_fast(
    master: Master,
    sequences: Sequences,
    scoring: Scoring,
    model: PairModel,
    guide: Tree | None,
    progress: Progress,
) -> Layout:
    """Aligns representatives, and places the rest. The sequences must be longest first."""
    count = len(sequences)
    if (wanted := count_representatives(count)) == count:
        return align_accurately(master, sequences, model, guide, progress)
    representatives, guides = choose_representatives(
        master, sequences, scoring, np.arange(count), wanted, stage(progress, 0, 0.3)
    )
    guide = guide and guide.pruned_to(representatives.tolist())
    sample = sequences.take(representatives)
    core = align_accurately(master, sample, model, guide, stage(progress, 0.3, 0.4))
    return _extend(master, sequences, model, core, representatives, guides, stage(progress, 0.4, 1))


def add_to(
    master: Master,
    core: Layout,
    sequences: Sequences,
    scoring: Scoring,
    model: PairModel,
    progress: Progress,
) -> Layout:
    """Adds sequences to the alignment `core`, whose rows are the first of `sequences`."""
    old = np.arange(len(core))
    _, guides = choose_representatives(
        master, sequences, scoring, old, min(len(old), MOST), stage(progress, 0, 0.4)
    )
    return _extend(master, sequences, model, core, old, guides, stage(progress, 0.4, 1))


def _extend(
    master: Master,
    sequences: Sequences,
    model: PairModel,
    core: Layout,
    members: Indices,
    guides: Indices,
    progress: Progress,
) -> Layout:
    """Places the other sequences in `core`, whose rows are the ascending indices `members`."""
    lengths, is_new = sequences.lengths(), np.ones(len(sequences), bool)
    is_new[members] = False
    known = Layout(core.places, offsets(np.where(is_new, 0, lengths)), core.width)
    request = Request(known, np.flatnonzero(is_new), guides[is_new])
    places, new_residues = np.empty(sequences.residues, np.int32), np.repeat(is_new, lengths)
    places[~new_residues] = core.places
    places[new_residues] = place(master, HmmProblem.make(model, sequences), request, progress)
    return align_insertions(master, sequences, model, Layout(places, offsets(lengths), core.width))
