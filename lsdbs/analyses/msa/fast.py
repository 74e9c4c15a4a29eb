"""Aligns in linear time and memory, by placing each sequence among some representatives."""

from collections.abc import Callable

import numpy as np

from lsdbs.analyses.msa.insertions import align_insertions
from lsdbs.analyses.msa.layout import UNKNOWN, Indices, Layout, offsets
from lsdbs.analyses.msa.placing import Request, place
from lsdbs.analyses.msa.representatives import MOST, choose_representatives, count_representatives
from lsdbs.analyses.msa.similarity import Similarity
from lsdbs.database.sequences import Sequences
from lsdbs.kernels.pair_hmm import HmmProblem
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress, stage
from lsdbs.scoring.pair_model import PairModel


def align_fast(
    master: Master,
    similarity: Similarity,
    model: PairModel,
    align_some: Callable[[Indices, Progress], Layout],
    progress: Progress,
) -> Layout:
    """Has `align_some` align representatives, and places the rest. They must be longest first."""
    sequences = similarity.sequences
    everyone = np.arange(len(sequences))
    if (wanted := count_representatives(len(sequences))) == len(sequences):
        return align_some(everyone, progress)
    chosen, guides = choose_representatives(similarity, everyone, wanted, stage(progress, 0, 0.3))
    core = align_some(chosen, stage(progress, 0.3, 0.4))
    rough = _extend(master, sequences, model, core, chosen, guides, stage(progress, 0.4, 1))
    return align_insertions(master, sequences, model, rough)


def add_to(
    master: Master, core: Layout, similarity: Similarity, model: PairModel, progress: Progress
) -> Layout:
    """Places sequences in the alignment `core` of the first ones. An insertion has the place -1."""
    old = np.arange(len(core))
    _, guides = choose_representatives(
        similarity, old, min(len(old), MOST), stage(progress, 0, 0.4)
    )
    return _extend(master, similarity.sequences, model, core, old, guides, stage(progress, 0.4, 1))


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
    new = np.repeat(is_new, lengths)
    places, confidence = np.empty(len(new), np.int32), np.empty(len(new), np.int8)
    places[~new] = core.places
    confidence[~new] = UNKNOWN if core.confidence is None else core.confidence
    places[new], confidence[new] = place(
        master, HmmProblem.make(model, sequences), request, progress
    )
    return Layout(places, offsets(lengths), core.width, confidence)
