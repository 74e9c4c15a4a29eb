"""The known-answer trial of the test of SNP pairs, and the workload that times it."""

import random
from functools import partial

import numpy as np

from lsdbs.kernels.devices import Device
from lsdbs.kernels.snps import WORD_BITS, Genotypes, Request, find_interactions, pack
from lsdbs.kernels.trials import BUNDLE, Answers, Trial, Workload


def genotypes_of(snps: int, samples: int) -> Genotypes:
    """Returns a made-up study, in which a few calls are missing."""
    drawn = np.frombuffer(random.Random(6).randbytes(snps * samples), np.uint8)
    calls = np.digitize(drawn, [130, 225, 252]).astype(np.uint8).reshape(snps, samples)
    planes = pack(calls, cases := samples // 2 - 1)
    no_covariates = np.empty((WORD_BITS * planes.shape[2], 0))
    return Genotypes(planes, np.arange(snps), cases, samples, no_covariates)


def _snp_pairs(device: Device, copies: int) -> Answers:
    genotypes, snps, answers = genotypes_of(12, 100), np.arange(12, dtype=np.int32), []
    tiles = np.tile(np.array([0, 12, 0, 12], np.int32), (copies, 1))
    for floor in 0.0, 1.0:
        request = Request(genotypes, snps, tiles, 2, floor, floor > 0)
        findings, tally = find_interactions(device, request)
        order = np.lexsort([findings["second"], findings["first"]])
        answers += [findings[order].reshape(-1, copies).T, np.tile(tally / copies, copies)]
    return answers


def _snp_pairs_workload(device: Device, bundles: int) -> Workload:
    genotypes, snps = genotypes_of(4 * BUNDLE, 2000), np.arange(4 * BUNDLE, dtype=np.int32)
    tiles = np.tile(np.array([0, BUNDLE, BUNDLE, len(snps)], np.int32), (bundles, 1))
    request = Request(genotypes, snps, tiles, 0, 30.0, True)
    return Workload(partial(find_interactions, device, request), request.area * genotypes.samples)


SNP_PAIRS = Trial("SNP pairs", _snp_pairs, _snp_pairs_workload)
TRIALS = (SNP_PAIRS,)
