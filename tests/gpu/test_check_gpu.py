"""scripts/check-gpu, rehearsed on an emulated card with stand-ins for the programs beside it."""

import os
import subprocess
import sys
from pathlib import Path

import emulator
from tools import PROTEINS, ROOT, thorough

from lsdbs.kernels.selftest import TRIALS

pytestmark = thorough

# It answers in the form that CUDASW++4 does, from a search on the CPU, and says that each took 2 s.
ALIGN = f"""#!{sys.executable}
import sys, lsdbs
given = dict(zip(sys.argv, sys.argv[1:]))
queries = open(given["--query"]).read().split(">")[1:]
with open(given["--of"], "w") as table:
    print("Query number", file=table)
    for number, query in enumerate(queries):
        open("query.fa", "w").write(">" + query)
        raw = dict(gap_open=10, gap_extend=1, composition=False)
        hits = lsdbs.search("query.fa", "database", top=10, device="cpu", **raw)
        print(f"Processing query {{number}} ... Done. Scan time: 2 s, 1 GCUPS")
        for score in hits["score"]:
            print(number, 1, "name", 0, score, 1, "name", 0, sep="\\t", file=table)
"""


def rehearse(card, status):
    programs = {
        "align": ALIGN,
        "makedb": '#!/bin/sh\ntest -s "$1" && touch "$2"',
        "compute-sanitizer": '#!/bin/sh\nshift 4\nexec "$@"',
    }
    for name, text in programs.items():
        Path(name).write_text(text)
        Path(name).chmod(0o755)
    path = os.pathsep.join([str(Path.cwd()), str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [ROOT / "scripts/check-gpu", PROTEINS, "--rehearse", "--cudasw", ".", "--minutes", "30"],
        env=os.environ | emulator.environment(card) | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def test_it_prints_every_table():
    report = rehearse({}, 0)
    rows = {line.split(" | ")[0][2:]: line.split(" | ")[1:] for line in report.splitlines()}
    assert rows["a batch"][-1] == "2 of 2 |" and rows["one long"][-1] == "1 of 1 |"
    assert all(float(rows[name][0]) > 0 for name in ("distance", "msa", "demux", "epistasis"))
    assert f"{len(TRIALS)} passed" in report
    assert "racecheck finds nothing" in report and "0 failures" in report


def test_it_fails_on_a_wrong_card():
    report = rehearse({"wrong": "snp_pairs"}, 1)
    assert all(f"FAILED: {step}" in report for step in ("Self-test", "Tests", "memcheck"))
