"""Learns the profile of a sequence from a pool of relatives, which the pair HMM aligns to it."""

from typing import NamedTuple

import numpy as np

from lsdbs.analyses.msa.layout import Indices
from lsdbs.analyses.search.profiles.estimate import (
    PSEUDOCOUNTS,
    Stack,
    estimate,
    substitution_probabilities,
)
from lsdbs.analyses.search.queries import PackedQueries, Query
from lsdbs.database.sequences import Sequences
from lsdbs.formats.alphabet import END, LETTERS
from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.elementary import Floats
from lsdbs.kernels.pair_hmm import HmmProblem, posterior_decoder, unpack
from lsdbs.kernels.pairwise import pair_scorer
from lsdbs.scoring.background import FREQUENCIES, STANDARD_CODES
from lsdbs.scoring.pair_model import PairModel
from lsdbs.scoring.scheme import Scoring
from lsdbs.worker.items import Arrays

RELATIVES = 64, 128  # the most in each round, best score first
_LEAST_SCORE = 85  # of a relative: about 37 bits

# A position's amino acids are blurred by substitution: by _BLUR if they come from one sequence, and
# half as much with _BLUR_SEQUENCES more. Two blurred residues then score about as in BLOSUM62.
_BLUR, _BLUR_SEQUENCES = 0.65, 4


class Pool(NamedTuple):
    sequences: Sequences  # longest first
    scoring: Scoring


def learn_profile(pool: Pool, cpu: Cpu, query: Query) -> Arrays:
    """Returns the frequency of each [position, amino acid], and of the background after them."""
    for most in RELATIVES:
        if len(relatives := _find_relatives(pool, cpu, query, most)):
            stack = _align(pool.scoring, cpu, query, pool.sequences.take(relatives))
            query = query._replace(profile=estimate(pool.scoring, query.codes, stack))
    return [_frequencies(pool.scoring, query)]


def _find_relatives(pool: Pool, cpu: Cpu, query: Query, most: int) -> Indices:
    problem = PackedQueries.of([query], pool.scoring).problem(pool.scoring, pool.sequences)
    everyone = np.arange(len(pool.sequences))
    scores = pair_scorer(cpu, problem).scores(0 * everyone, everyone)
    best = np.argsort(-scores, kind="stable")[:most]
    return np.sort(best[scores[best] >= _LEAST_SCORE])


def _align(scoring: Scoring, cpu: Cpu, query: Query, relatives: Sequences) -> Stack:
    """Returns the residues that are more likely than not to match each position of the query."""
    count = len(relatives)
    both = Sequences.pack([*map(relatives.__getitem__, range(count)), query.codes])
    of_letters = _frequencies(scoring, Query("", bytes(range(len(LETTERS)))))
    frequencies = np.vstack([of_letters[relatives.codes], _frequencies(scoring, query)])
    problem = HmmProblem.of_profiles(PairModel.of_proteins(), both, frequencies)
    found = posterior_decoder(cpu, problem).posteriors(np.full(count, count), np.arange(count))
    owners = np.arange(count).repeat(found.counts)  # a CPU lists the matches pair by pair
    positions, places, probabilities = unpack(found.matches)
    likely, stack = probabilities > 0.5, np.full((count, len(query.codes)), END, np.uint8)
    stack[owners[likely], positions[likely]] = both.codes[both.offsets[owners] + places][likely]
    return stack


def _frequencies(scoring: Scoring, query: Query) -> Floats:
    profile = query.profile_under(scoring)
    own = np.frombuffer(query.codes, np.uint8)[:, None] == STANDARD_CODES
    own = np.where(own.any(axis=1, keepdims=True), own, FREQUENCIES)
    shares = np.where(profile.shares.any(axis=1, keepdims=True), profile.shares, own)
    substitutions = substitution_probabilities(scoring.matrix, scoring.ungapped_lambda())
    expected = sum(s[:, None] * row for s, row in zip(shares.T, substitutions, strict=True))
    more_sequences = PSEUDOCOUNTS * profile.weights.astype(np.float64)[:, None]
    blur = _BLUR / (1 + more_sequences / _BLUR_SEQUENCES)
    return np.vstack([shares + blur * (expected - shares), FREQUENCIES])
