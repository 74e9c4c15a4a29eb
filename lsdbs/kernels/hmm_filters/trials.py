"""The known-answer trial of the ungapped kernel, and the workload that times it."""

from functools import partial

import numpy as np

from lsdbs.database.sequences import Sequences
from lsdbs.kernels.devices import Device
from lsdbs.kernels.hmm_filters import Filters
from lsdbs.kernels.hmm_filters.problem import SYMBOLS, FilterModel, Subjects
from lsdbs.kernels.synthetic import random_letters, random_proteins
from lsdbs.kernels.trials import BUNDLE, Answers, Trial, Workload

SUBJECTS = 8

_MATCH, _MISMATCH = 9, -11
_PIECE = 8  # residues, which a model passes only if it gains from every one


def _model(consensus: bytes) -> FilterModel:
    is_match = np.frombuffer(consensus, np.uint8)[:, None] == np.arange(len(SYMBOLS))
    ungapped = np.where(is_match, _MATCH, _MISMATCH).astype(np.int8)
    unused = np.zeros_like(ungapped, np.int16), np.zeros((len(consensus), 8), np.int16)
    return FilterModel(ungapped, 59, _MATCH, *unused, None, np.inf, np.inf, np.inf)


def _candidates(device: Device, copies: int) -> Answers:
    """The subjects cross the places where passes of several sizes end, and where models do."""
    long, short = random_letters(7, 1100), random_letters(8, 20)
    pieces = [long[end - 4 :][:_PIECE] for end in (192, 320, 512, 768, 1024)]
    pieces += [long[-4:] + short[:4], short[3:][:_PIECE], long[: _PIECE - 1] + short[:1]]
    sequences = Sequences.pack(pieces * copies)
    pairs = Filters([_model(long), _model(short)]).candidates(device, Subjects.all_of(sequences))
    passes = np.zeros((len(sequences), 2), bool)
    passes[pairs["subject"], pairs["model"]] = True
    return [np.packbits(passes, axis=1)]


def _workload(device: Device, bundles: int) -> Workload:
    queries = random_proteins(16, 318)
    filters = Filters([_model(queries[k]) for k in range(len(queries))])
    bundle = random_proteins(BUNDLE, 400)
    sequences = Sequences.pack([bundle[k][::-1] for k in range(BUNDLE)] * bundles)
    run = partial(filters.candidates, device, Subjects.all_of(sequences))
    return Workload(run, queries.residues * sequences.residues)


UNGAPPED = Trial("HMMER's ungapped filter", _candidates, _workload)
TRIALS = (UNGAPPED,)
