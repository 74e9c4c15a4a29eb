"""Pairs of SNPs, beside PLINK 1.9, on its simulated studies of 625 cases and 606 controls."""

import random
from pathlib import Path

from benchmarks.timing import Stopwatch, one_core, peak_megabytes, require_same_bytes, run

_SNPS, _PAPER_SNPS = 2500, 23_470


def compare(stopwatch: Stopwatch) -> None:
    _simulate("common", _SNPS, 0.05, 0)
    _simulate("patchy", _SNPS, 0.01, 0.01)
    _simulate("paper", _PAPER_SNPS, 0.15, 0)
    plink, lsdbs = "plink1.9 --threads 1 --allow-no-sex --bfile", "lsdbs epistasis -q --threads 1"
    with one_core():
        print(f"PLINK's regression: {run(f'{plink} common --epistasis').seconds:.1f} s")
        for study in ("common", "patchy"):
            commands = {"lsdbs": f"{lsdbs} {study}", "unscreened": f"{lsdbs} {study} --no-screen"}
            times = stopwatch.race(commands | {"boost": f"{plink} {study} --fast-epistasis boost"})
            require_same_bytes(times[name] for name in commands)
            print(study, *(f"{name}: {each.seconds:.2f} s;" for name, each in times.items()))
        _with_covariates(lsdbs)
    for study in ("common", "paper"):
        times = stopwatch.race({"1": f"{lsdbs} {study}", "2": f"mpiexec -n 2 {lsdbs} {study}"})
        require_same_bytes(times.values())
        print(study, *(f"{ranks} ranks: {each.seconds:.2f} s;" for ranks, each in times.items()))
    for words in ("common", "paper", "common --p-value 1"):
        print(f"{words}: {peak_megabytes(f'{lsdbs} {words}')[1]:.0f} MB")


def _with_covariates(lsdbs: str) -> None:
    rng, lines = random.Random(0), Path("common.fam").read_text().splitlines()
    rows = ([line.split()[1], *(f"{rng.gauss():.4f}" for _ in range(10))] for line in lines)
    Path("covariates").write_text("".join(" ".join(row) + "\n" for row in rows))
    Path("two").write_text("snp_0 snp_1")
    seconds = run(f"{lsdbs} common --covar covariates --snps two").seconds
    print(f"{2 * _SNPS - 3:,} pairs with 10 covariates: {seconds:.1f} s")


def _simulate(name: str, snps: int, rarest: float, missing: float) -> None:
    Path(f"{name}.sim").write_text(f"{snps} snp {rarest} 0.5 1 1\n")
    groups = f"--simulate-ncases 625 --simulate-ncontrols 606 --simulate-missing {missing}"
    run(f"plink1.9 --seed 1 --simulate {name}.sim {groups} --make-bed --out {name}")
