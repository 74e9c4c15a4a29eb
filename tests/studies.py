"""Made-up case/control studies, and what other code makes of them."""

import warnings
from pathlib import Path

import numpy as np

from lsdbs.kernels.snps import MISSING, Genotypes, Request, find_interactions, pack, padded


def simulate(random, snps, samples, missing=0.0, rarest=0.02):
    """[SNP, sample]: copies of an allele, or MISSING."""
    calls = random.binomial(2, random.uniform(rarest, 0.45, (snps, 1)), (snps, samples))
    return np.where(random.random(calls.shape) < missing, MISSING, calls).astype(np.uint8)


def write_study(prefix, calls, phenotypes, places=None):
    """The SNPs are rs0, rs1..., and the samples f0 s0, f1 s1..."""
    codes = np.array([3, 2, 0, 1], np.uint8)[np.pad(calls, [(0, 0), (0, -calls.shape[1] % 4)])]
    packed = (codes.reshape(len(calls), -1, 4) @ [1, 4, 16, 64]).astype(np.uint8)
    Path(f"{prefix}.bed").write_bytes(b"\x6c\x1b\x01" + packed.tobytes())
    places = places or [(1, 1000 * (k + 1)) for k in range(len(calls))]
    bim = (f"{chromosome}\trs{k}\t0\t{at}\tA\tG\n" for k, (chromosome, at) in enumerate(places))
    Path(f"{prefix}.bim").write_text("".join(bim))
    fam = (f"f{k} s{k} 0 0 0 {value}\n" for k, value in enumerate(phenotypes))
    Path(f"{prefix}.fam").write_text("".join(fam))
    return prefix


def genotypes_of(calls, cases, covariates=None):
    """The first samples are the cases."""
    covariates = np.empty((0, calls.shape[1])) if covariates is None else covariates
    columns = np.ascontiguousarray(padded(covariates, cases, 0).T)
    return Genotypes(pack(calls, cases), np.arange(len(calls)), cases, calls.shape[1], columns)


def all_pairs(device, genotypes, floor=0.0, screens=False):
    count = len(genotypes.planes)
    tiles = np.array([[0, count, 0, count]], np.int32)
    request = Request(genotypes, np.arange(count, dtype=np.int32), tiles, 0, floor, screens)
    findings, tally = find_interactions(device, request)
    return np.sort(findings, order=["first", "second"]), tally


def design(first, second, is_case, covariates=()):
    """The terms and the outcomes of the samples that have both calls."""
    called = (first != MISSING) & (second != MISSING)
    terms = np.column_stack([first * 0 + 1, *covariates, first, second, first * second])
    return terms[called].astype(float), is_case[called].astype(float)


def by_statsmodels(terms, outcomes):
    """The statistic and the odds ratio, or None if the estimate is not finite."""
    from statsmodels.api import Logit

    with warnings.catch_warnings(action="ignore"):
        try:
            full, null = (Logit(outcomes, x).fit(disp=0, tol=1e-11) for x in (terms, terms[:, :-1]))
        except np.linalg.LinAlgError:
            return None
    is_finite = full.mle_retvals["converged"] and full.bse.max() < 100
    return (2 * (full.llf - null.llf), np.exp(full.params[-1])) if is_finite else None


def in_the_limit(terms, outcomes):
    """The statistic, and whether the product's coefficient stays put as a penalty goes to 0."""

    def fit(x, penalty):
        def loss(beta):
            return (
                np.logaddexp(0, (1 - 2 * outcomes) * (x @ beta)).sum() + penalty * beta @ beta / 2
            )

        beta = np.zeros(x.shape[1])
        for _ in range(60):
            p = np.exp(-np.logaddexp(0, -x @ beta))
            information = x.T * (p * (1 - p)) @ x + penalty * np.eye(len(beta))
            step = np.linalg.solve(information, x.T @ (outcomes - p) - penalty * beta)
            if step @ information @ step < 1e-11:
                break
            while loss(beta + step) > loss(beta):
                step /= 2
            beta += step
        return loss(beta), np.linalg.inv(information)[-1, -1]

    (full, variance), (null, _) = fit(terms, 1e-12), fit(terms[:, :-1], 1e-12)
    return 2 * (null - full), variance < 1e5
