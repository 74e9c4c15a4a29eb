"""What global scores and position-specific matrices cost, beside the plain search. One core."""

import csv
import shutil
from itertools import product
from pathlib import Path

import lsdbs
from benchmarks import data
from benchmarks.timing import Stopwatch, one_core, require

_LSDBS = "lsdbs search {} subset --threads 1 --device cpu"
_PARASAIL = "parasail_aligner -x -a {0} -o 12 -e 1 -t 1 -f subset.fasta -g {0}.csv < queries.fasta"
_FUNCTIONS = "nw_scan_profile_16", "nw_striped_profile_16"


def compare(stopwatch: Stopwatch) -> None:
    plain = _LSDBS.format("queries.fasta")
    commands = {"local": plain, "hybrid": f"{plain} --mode hybrid"}
    commands["hybrid --rank-by global"] = f"{plain} --mode hybrid --rank-by global"
    commands["global"] = f"{plain} --mode global"
    commands["global --top 10"] = f"{plain} --mode global --top 10"
    _race(stopwatch, "queries.fasta", commands)
    if shutil.which("parasail_aligner"):
        peers = {name: _PARASAIL.format(name) for name in _FUNCTIONS}
        _race(Stopwatch(1), "queries.fasta", {"global": commands["global"]} | peers)
        _agree_with_parasail(f"{_FUNCTIONS[0]}.csv")


def matrices(stopwatch: Stopwatch) -> None:
    """The scan of a third round, and of the first. Reading and writing are left out."""
    for queries in "queries.fasta", "mixed.fasta":
        shutil.rmtree("matrices", ignore_errors=True)
        lsdbs.search(queries, "subset", iterations=3, save_pssm="matrices")
        cases = list(product((queries, "matrices"), (False, True)))
        turns = [[_scan(*case) for case in cases] for _ in range(stopwatch.repeats)]
        best = list(map(min, zip(*turns, strict=True)))
        for (source, corrected), (seconds, hits) in zip(cases, best, strict=True):
            figures = f"{hits:6,} hits {seconds:6.2f} s {best[0][0] / seconds:5.0%}"
            print(f"  {source:14} {'corrected' * corrected:10} {figures}", flush=True)


def _scan(queries: str, corrected: bool) -> tuple[float, int]:
    with one_core():
        hits = lsdbs.search(
            queries, "subset", "scan.h5", composition=corrected, threads=1, device="cpu"
        )
    return lsdbs.info("scan.h5")["ranks"][0]["seconds"], len(hits)


def _race(stopwatch: Stopwatch, queries: str, commands: dict[str, str]) -> None:
    with one_core():
        times = stopwatch.race(commands)
    first = next(iter(times.values())).seconds
    print(f"{queries} x subset")
    for name, (seconds, _) in times.items():
        print(f"  {name:28} {seconds:6.2f} s {seconds / first:6.2f} times the first", flush=True)


def _agree_with_parasail(path: str) -> None:
    """Where its 16 bits suffice, and between standard letters."""
    hits = lsdbs.search(
        "queries.fasta",
        "subset",
        "global.tsv",
        mode="global",
        top=0,
        outfmt="6 qseqid sseqid score",
    )
    rows = (line.split("\t") for line in Path("global.tsv").read_text().splitlines())
    ours = {(query, subject): int(score) for query, subject, score in rows}
    queries, subjects = (data.standard_ids(name) for name in ("queries.fasta", "subset.fasta"))
    theirs = {
        (queries[int(row[0])], subjects[int(row[1])]): int(row[4])
        for row in csv.reader(Path(path).read_text().splitlines())
    }
    pairs = [pair for pair in theirs if all(pair) and abs(ours[pair]) < 25_000]
    require(bool(pairs) and all(ours[pair] == theirs[pair] for pair in pairs), "parasail disagrees")
    print(f"  {len(pairs):,} of the {len(hits):,} scores were compared, and equal parasail's")
