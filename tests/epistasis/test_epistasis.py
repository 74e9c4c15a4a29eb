"""`lsdbs epistasis`: which pairs it reports, and how."""

import io
import shutil
import subprocess
from decimal import Decimal
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from studies import by_statsmodels, design, simulate, write_study
from tools import STORED, STUDY, needs, run

import lsdbs
from lsdbs.analyses.epistasis import analysis
from lsdbs.analyses.epistasis.job import TablesJob


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(analysis, "_BAND_FINDINGS", 90)
    monkeypatch.setattr(TablesJob, "fragments", (3, 10))


@pytest.fixture(scope="module")
def whole():
    return lsdbs.epistasis(STUDY, p_value=1, screen=False).to_dataframe()


def same(results, table):
    return results.to_dataframe().equals(table.reset_index(drop=True))


def test_the_planted_pair_comes_first_and_the_others_are_uniform(whole):
    best = whole.loc[whole.STAT.idxmax()]
    assert (best.SNP1, best.SNP2) == ("rs11", "rs42") and 0.05 / len(whole) > best.P
    others = whole[~whole.SNP1.isin(["rs11", "rs42"]) & ~whole.SNP2.isin(["rs11", "rs42"])]
    assert stats.kstest(others.P, "uniform").pvalue > 0.01


def test_the_table_and_the_summary(random):
    calls = simulate(random, 6, 300, 0.02, 0.3)
    calls[1], calls[3], calls[5] = calls[0], 0, np.where(calls[5] == 3, 3, 2 - calls[5])
    phenotypes = np.append(random.integers(1, 3, 297), [0, -9, -9])
    places = [(1, 5), (1, 6), ("X", 7), (2, 8), (2, 9), (3, 1)]
    done = run("epistasis", write_study("s", calls, phenotypes, places), "--p-value", 1)
    header, *rows = (line.split("\t") for line in done.stdout.splitlines())
    assert header == ["CHR1", "SNP1", "CHR2", "SNP2", "OR_INT", "STAT", "P", "N", "NOTE"]
    assert [(row[1][2], row[3][2]) for row in rows] == list(zip("00114", "45455", strict=True))
    minor = np.where(calls[5] == 3, 3, 2 - calls[5])[:297]
    terms, outcomes = design(calls[4, :297], minor, phenotypes[:297] == 2)
    statistic, odds_ratio = by_statsmodels(terms, outcomes)
    numbers = f"{odds_ratio:.6g}", f"{statistic:.6f}", f"{stats.chi2.sf(statistic, 1):.6g}"
    assert rows[-1] == ["2", "rs4", "3", "rs5", *numbers, str(len(outcomes)), "."]
    for words in (
        "of 5 tests",
        "Bonferroni threshold 0.01; 1 pair has no test",
        "3 samples dropped (3 without a phenotype)",
        "2 SNPs dropped (1 on X, Y or MT, 1 monomorphic)",
    ):
        assert words in done.stderr
    assert lsdbs.epistasis("s", all_chromosomes=True).tests == 9


def test_a_tiny_p_value_and_an_infinite_estimate():
    calls = np.array([[0, 0, 1, 1] * 1000, [0, 1, 0, 1] * 1000], np.uint8)
    row = run("epistasis", write_study("s", calls, [1, 2, 2, 1] * 1000)).stdout.splitlines()[1]
    odds_ratio, statistic, p, _, note = row.split("\t")[4:]
    assert (odds_ratio, statistic, note) == ("NA", f"{8000 * np.log(2):.6f}", "separation")
    wanted = (stats.norm.logsf(np.sqrt(8000 * np.log(2))) + np.log(2)) / np.log(10)
    assert float(Decimal(p).log10()) == pytest.approx(wanted, abs=1e-5)


def test_odds_ratios_are_plinks(whole):
    needs(shutil.which("plink1.9"), "plink1.9")
    words = f"plink1.9 --bfile {STUDY} --allow-no-sex --epistasis --epi1 1 --threads 1"
    subprocess.run(words.split(), check=True, capture_output=True)
    both = whole.merge(pd.read_csv("plink.epi.cc", sep=r"\s+"), on=["SNP1", "SNP2"])
    assert len(both) == len(whole)
    assert list(both.OR_INT_x) == pytest.approx(list(both.OR_INT_y), rel=2e-3)


@pytest.mark.parametrize("p_value", [1, 0.3, 0.001])
def test_the_p_value_cuts_whatever_the_pieces(whole, small_pieces, p_value):
    assert same(lsdbs.epistasis(STUDY, p_value=p_value, threads=3), whole[p_value >= whole.P])


@pytest.mark.parametrize(("top", "p_value"), [(1, 1), (40, 1), (400, 0.01)])
def test_top_keeps_the_best_in_the_files_order(whole, small_pieces, top, p_value):
    passing = whole[p_value >= whole.P]
    results = lsdbs.epistasis(STUDY, p_value=p_value, top=top, threads=2)
    assert same(results, passing.nlargest(top, "STAT").sort_index()) and results.tests == len(whole)
    assert ("cut the list short" in str(results)) == (top < len(passing))


def test_lists_of_snps(whole, small_pieces, caplog):
    one, other = ["rs50", "rs3", "rs20", "rs21"], ["rs20", "rs1", "rs59", "rs21", "rs30"]
    Path("one").write_text("SNP\r\n" + ", ".join(one).upper())
    Path("other").write_text("\n".join(other))
    has_one = whole.SNP1.isin(one) | whole.SNP2.isin(one)
    assert same(lsdbs.epistasis(STUDY, p_value=1, snps="one"), whole[has_one])
    assert "1 SNP is not in the study: SNP" in caplog.text
    crossed = (whole.SNP1.isin(one) & whole.SNP2.isin(other)) | (
        whole.SNP2.isin(one) & whole.SNP1.isin(other)
    )
    assert same(lsdbs.epistasis(STUDY, p_value=1, snps="one", against="other"), whole[crossed])


def test_a_least_distance_holds_within_a_chromosome(random):
    places = [(1, 100), (1, 199), ("chr1", 200), (2, 100), (0, 0), (0, 0)]
    prefix = write_study("s", simulate(random, 6, 200, rarest=0.3), [1, 2] * 100, places)
    results = lsdbs.epistasis(prefix, p_value=1, min_distance=100)
    pairs = set(zip(results["SNP1"], results["SNP2"], strict=True))
    assert len(pairs) == 13 and not pairs & {("rs0", "rs1"), ("rs1", "rs2")}
    assert "2 lie within --min-distance" in str(results)


def test_filters_on_snps(random):
    calls = simulate(random, 4, 100, rarest=0.3)
    calls[0], calls[1, :5] = [1] * 10 + [2] * 90, 3
    write_study("s", calls, [1, 2] * 50)
    for options, snps in [
        ({"maf": 0.05}, 4),
        ({"maf": 0.051}, 3),
        ({"geno": 0.05}, 4),
        ({"geno": 0.04}, 3),
    ]:
        lsdbs.epistasis("s", "out.h5", **options)
        assert lsdbs.info("out.h5")["snps"] == snps


@pytest.mark.parametrize("earlier", ["first.tsv", "first.h5"])
def test_covariates_on_the_pairs_of_an_earlier_result(earlier):
    count, covariates = len(lsdbs.epistasis(STUDY, earlier, p_value=0.01)), f"{STUDY}.csv"
    Path("snps").write_text("rs11")
    listed = lsdbs.epistasis(STUDY, p_value=1, covar=covariates, pairs=earlier).to_dataframe()
    crossed = lsdbs.epistasis(STUDY, p_value=1, covar=covariates, snps="snps").to_dataframe()
    assert len(listed) == count > 5 and "rs42" in set(listed.merge(crossed).SNP2)


@pytest.mark.parametrize("p_value", [0.2, 1e-200])
def test_hdf5_exports_what_the_command_writes(p_value):
    lsdbs.epistasis(STUDY, "direct", p_value=p_value)
    results = lsdbs.epistasis(STUDY, "out.h5", p_value=p_value)
    assert str(lsdbs.read_results("out.h5")) == str(results)
    lsdbs.export("out.h5", "exported")
    assert Path("exported").read_text() == Path("direct").read_text()
    with h5py.File("out.h5") as file:
        assert list(file["pairs/P"]) == list(results["P"])
        assert list(file["snps/name"].asstr()[:][file["pairs/first"][:]]) == results["SNP1"]


def test_a_file_of_version_1_opens():
    stored = STORED / "interactions-1.h5"
    text = run("export", stored).stdout
    assert text == (STORED / "interactions.tsv").read_text()
    assert lsdbs.info(stored)["reported"] == len(pd.read_table(io.StringIO(text))) > 0


def test_a_plot_shows_all_tests_and_changes_no_result(whole):
    assert same(lsdbs.epistasis(STUDY, plot="plot.svg"), whole[whole.P <= 1e-4])
    text = Path("plot.svg").read_text()
    inflation = float(text.partition("\N{GREEK SMALL LETTER LAMDA} = ")[2][:5])
    assert f"All {len(whole):,} tests" in text and "rs11 \N{MULTIPLICATION SIGN} rs42" in text
    assert inflation == pytest.approx(whole.STAT.median() / stats.chi2.median(1), abs=0.01)
    assert not len(lsdbs.epistasis(STUDY, plot="plot.png", p_value=1e-200))


@pytest.mark.parametrize(
    "options",
    [
        {"p_value": 0},
        {"p_value": float("nan")},
        {"maf": 5},
        {"geno": 10},
        {"top": 0.5},
        {"top": float("inf")},
        {"top": -1},
        {"against": "x"},
        {"covar_name": "x"},
    ],
    ids=str,
)
def test_wrong_usage(options):
    with pytest.raises(lsdbs.UsageError, match=f"^{next(iter(options))} "):
        lsdbs.epistasis(STUDY, **options)
