"""The known-answer trials of the pair HMM, and the workloads that time it."""

from functools import partial

import numpy as np

from lsdbs.database.sequences import Sequences
from lsdbs.kernels.devices import Device
from lsdbs.kernels.pair_hmm import HmmProblem, posterior_decoder
from lsdbs.kernels.synthetic import random_letters, random_proteins, relative
from lsdbs.kernels.trials import BUNDLE, Answers, Trial, Workload, gathered
from lsdbs.scoring.background import STANDARD_CODES
from lsdbs.scoring.pair_model import PairModel


def _problem(family: Sequences, has_profiles: bool) -> HmmProblem:
    problem = HmmProblem.make(model := PairModel.of_proteins(), family)
    if not has_profiles:
        return problem
    profiles = model.odds[np.ix_(family.codes, STANDARD_CODES)] / 5
    return problem._replace(profiles=np.ascontiguousarray(profiles, np.float32))


def _posteriors(has_profiles: bool, device: Device, copies: int) -> Answers:
    root = random_letters(5, 50)
    family = Sequences.pack([relative(root[seed:], seed) for seed in range(8)])
    rows, columns = (np.tile(side, copies) for side in np.triu_indices(len(family), 1))
    found = posterior_decoder(device, _problem(family, has_profiles)).posteriors(rows, columns)
    matches = found.matches.astype(np.int64) @ (1 << np.array([32, 16, 0]))
    return [found.counts, np.sort(gathered(matches, found.starts, found.counts))]


def _workload(has_profiles: bool, device: Device, bundles: int) -> Workload:
    problem = _problem(random_proteins(BUNDLE + 1, length := 200), has_profiles)
    columns = np.tile(np.arange(1, BUNDLE + 1), bundles)
    run = partial(posterior_decoder(device, problem).posteriors, 0 * columns, columns)
    return Workload(run, len(columns) * length**2)


PAIR_HMM = Trial("pair HMM", partial(_posteriors, False), partial(_workload, False))
PROFILE_HMM = Trial("pair HMM of profiles", partial(_posteriors, True), partial(_workload, True))
TRIALS = PAIR_HMM, PROFILE_HMM
