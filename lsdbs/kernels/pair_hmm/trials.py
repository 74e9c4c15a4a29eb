"""The known-answer trial of the pair HMM, and the workload that times it."""

from functools import partial

import numpy as np

from lsdbs.database.sequences import Sequences
from lsdbs.kernels.devices import Device
from lsdbs.kernels.pair_hmm import HmmProblem, posterior_decoder
from lsdbs.kernels.synthetic import random_letters, random_proteins, relative
from lsdbs.kernels.trials import BUNDLE, Answers, Trial, Workload, gathered
from lsdbs.scoring.pair_model import PairModel


def _posteriors(device: Device, copies: int) -> Answers:
    root = random_letters(5, 50)
    family = Sequences.pack([relative(root[seed:], seed) for seed in range(8)])
    rows, columns = (np.tile(side, copies) for side in np.triu_indices(len(family), 1))
    decoder = posterior_decoder(device, HmmProblem.make(PairModel.of_proteins(), family))
    found = decoder.posteriors(rows, columns)
    matches = found.matches.astype(np.int64) @ (1 << np.array([32, 16, 0]))
    return [found.counts, np.sort(gathered(matches, found.starts, found.counts))]


def _posteriors_workload(device: Device, bundles: int) -> Workload:
    problem = HmmProblem.make(PairModel.of_proteins(), random_proteins(BUNDLE + 1, length := 200))
    columns = np.tile(np.arange(1, BUNDLE + 1), bundles)
    run = partial(posterior_decoder(device, problem).posteriors, 0 * columns, columns)
    return Workload(run, len(columns) * length**2)


PAIR_HMM = Trial("pair HMM", _posteriors, _posteriors_workload)
TRIALS = (PAIR_HMM,)
