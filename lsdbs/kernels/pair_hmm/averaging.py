"""Averages the posteriors of profiles with those of their own sequences.

Profiles find the remote matches, but their homologues can mislead them. The sequences then hold
them back.
"""

import numpy as np

from lsdbs.kernels.devices import Device
from lsdbs.kernels.pair_hmm import HmmProblem, Matches, PosteriorDecoder, Windows, posterior_decoder

_LEAST_PROBABILITY = 8  # of 255, as kLeastProbability in problem.hpp


class AveragingDecoder(PosteriorDecoder):
    def __init__(self, device: Device, problem: HmmProblem) -> None:
        super().__init__(problem)
        letters = problem._replace(profiles=problem.profiles[:0])
        self._decoders = posterior_decoder(device, problem), posterior_decoder(device, letters)

    def decode(self, windows: Windows) -> Matches:
        found = [decoder.decode(windows) for decoder in self._decoders]
        owners = np.concatenate([np.arange(len(windows)).repeat(each.counts) for each in found])
        matches = np.vstack([each.in_order() for each in found])
        rows, columns, rest = matches.T.astype(np.int64)
        cells = owners << 40 | rest >> 8 << 32 | rows << 16 | columns
        _, firsts, places = np.unique(cells, return_index=True, return_inverse=True)
        means = np.bincount(places, rest & 255).astype(np.uint16) // 2
        is_kept = means >= _LEAST_PROBABILITY
        kept = matches[firsts[is_kept]]
        kept[:, 2] = kept[:, 2] >> 8 << 8 | means[is_kept]
        counts = np.bincount(owners[firsts[is_kept]], minlength=len(windows))
        return Matches(counts.cumsum() - counts, counts, kept)
