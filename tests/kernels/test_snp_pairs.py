"""The test of a pair of SNPs, against statsmodels and a plain penalised fit."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest
from studies import all_pairs, by_statsmodels, design, genotypes_of, in_the_limit, simulate

from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.gpu import tuning
from lsdbs.kernels.snps import PValues


@cache
def study(seed, snps, samples, missing=0.0, covariates=0, rarest=0.02):
    random = np.random.default_rng(seed)
    calls, values = (
        simulate(random, snps, samples, missing, rarest),
        random.normal(size=(covariates, samples)),
    )
    risk = (calls[0] * calls[1] == 2) + 0.5 * (calls[-1] == 1) + values.sum(axis=0) - 0.7
    is_case = random.logistic(size=samples) < risk
    order = np.argsort(~is_case, kind="stable")
    calls, values, is_case = calls[:, order], values[:, order], is_case[order]
    designs = {
        (a, b): design(calls[a], calls[b], is_case, values) for a, b in combinations(range(snps), 2)
    }
    return genotypes_of(calls, int(is_case.sum()), values), designs


@pytest.mark.parametrize(
    "shape",
    [(14, 700, 0, 0), (14, 2500, 0.03, 0), (10, 600, 0.03, 3), (2, 500_000, 0.01, 0)],
    ids=str,
)
def test_statistics_are_those_of_statsmodels(shape):
    genotypes, designs = study(0, *shape)
    findings, _ = all_pairs(Cpu.choose(), genotypes)
    compared = 0
    for first, second, samples, statistic, odds_ratio in findings.tolist():
        assert samples == len(designs[first, second][1])
        if wanted := by_statsmodels(*designs[first, second]):
            assert statistic == pytest.approx(wanted[0], abs=1e-7)
            assert odds_ratio == pytest.approx(wanted[1], rel=1e-7)
            compared += 1
    assert compared > 0.8 * len(designs)


@pytest.mark.parametrize(("samples", "covariates"), [(8, 0), (20, 0), (60, 0), (40, 1)])
def test_empty_cells_and_separation(samples, covariates):
    genotypes, designs = study(1, 14, samples, 0.05, covariates, 0.1)
    findings, (tests, untestable, _) = all_pairs(Cpu.choose(), genotypes)
    testable = [
        pair
        for pair, (terms, outcomes) in designs.items()
        if np.linalg.matrix_rank(terms) == terms.shape[1] and 0 < outcomes.mean() < 1
    ]
    assert findings[["first", "second"]].tolist() == testable
    assert (tests, untestable) == (len(testable), len(designs) - len(testable))
    for first, second, _, statistic, odds_ratio in findings.tolist():
        limit, is_finite = in_the_limit(*designs[first, second])
        assert statistic == pytest.approx(limit, abs=1e-6)
        assert np.isfinite(odds_ratio) == is_finite
    assert np.isnan(findings["odds_ratio"]).any()


@pytest.mark.parametrize(("samples", "missing"), [(25, 0.1), (300, 0), (2500, 0.001)])
def test_the_same_bits_on_every_device_with_or_without_the_screen(device, samples, missing):
    genotypes, _ = study(2, 37, samples, missing)
    wanted, tally = all_pairs(Cpu("plain"), genotypes)
    for floor in (0, *np.quantile(wanted["statistic"], [0.3, 0.9, 1], method="lower")):
        found, counts = all_pairs(device, genotypes, floor, screens=floor > 0)
        assert found.tobytes() == wanted[wanted["statistic"] >= floor].tobytes()
        assert list(counts) == list(tally)


def test_covariates_give_the_same_bits_in_any_lanes(cpu):
    genotypes, _ = study(3, 12, 70, 0.05, 2)
    assert all_pairs(cpu, genotypes)[0].tobytes() == all_pairs(Cpu("plain"), genotypes)[0].tobytes()


def test_the_screen_keeps_a_pair_that_just_passes():
    random = np.random.default_rng(4)
    for _ in range(1500):
        counts = (10 ** random.uniform(-0.5, random.uniform(0.5, 3), 18)).astype(int)
        cells = np.arange(18).repeat(counts)
        calls = np.array(np.divmod(cells % 9, 3), np.uint8)
        genotypes = genotypes_of(calls, int(counts[:9].sum()))
        for statistic in all_pairs(Cpu.choose(), genotypes)[0]["statistic"]:
            assert len(all_pairs(Cpu.choose(), genotypes, statistic, screens=True)[0]) == 1


def test_more_findings_than_a_card_has_room_for(gpu, monkeypatch):
    monkeypatch.setattr(tuning, "MOST_RESULT_BYTES", 1)
    genotypes, _ = study(2, 37, 300, 0)
    found, wanted = (all_pairs(each, genotypes, 1) for each in (gpu, Cpu.choose()))
    assert found[0].tobytes() == wanted[0].tobytes() and list(found[1]) == list(wanted[1])


def test_p_values_of_any_size():
    from scipy.special import log_ndtr  # a GPU's host, which runs other tests here, may lack it

    statistics = np.append(0, np.geomspace(1e-9, 1e7, 400))
    wanted = (log_ndtr(-np.sqrt(statistics)) + np.log(2)) / np.log(10)
    assert PValues.of(statistics).log10() == pytest.approx(wanted, rel=1e-12, abs=1e-12)
