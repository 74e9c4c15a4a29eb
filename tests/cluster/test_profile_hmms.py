"""HMMER's results are the same bytes whatever runs them, and after a kill."""

import sys
from pathlib import Path

import emulator
import pytest
from running import kill, running
from sequences import background, mutated
from tools import PROTEINS, QUERIES, ROOT, SPREADING, in_ci, run, thorough, write_fasta

from lsdbs.kernels.simd import instruction_sets

MODEL = ROOT / "examples/atpase.hmm"
CASES = [
    ("search", MODEL, PROTEINS, "--outfmt", 0),
    ("jackhmmer", "-N", 2, "-A", "/dev/stderr", QUERIES, PROTEINS),
    ("hmmscan", MODEL, PROTEINS),
]


def own(program):
    return [Path(sys.executable).with_name(f"lsdbs-{program}")]


def results(words, **options):
    if words[0] == "search":
        return run(*words, **options).stdout
    return run(*words[1:], program=own(words[0]), **options).stdout


@pytest.mark.parametrize("words", [CASES[0], in_ci(CASES[1]), CASES[2]], ids=lambda words: words[0])
def test_three_ranks(words):
    done = run(*words, ranks=3, program=SPREADING)
    assert done.stdout == results(words) and int(done.stderr.split()[-1]) >= 3


@thorough
@pytest.mark.parametrize("words", CASES, ids=lambda words: words[0])
def test_instruction_sets_and_the_emulated_gpu(words):
    wanted = results(words)
    for name in instruction_sets()[1:]:
        assert results(words, env={"LSDBS_SIMD": name}) == wanted, name
    assert results((*words, "--device", "gpu"), env=emulator.environment({})) == wanted


@thorough
@pytest.mark.parametrize("pieces", [2, 12])
def test_a_killed_run_resumes_on_other_ranks(rng, pieces):
    root = background(rng, 300)
    others = [mutated(rng, root, 0.6) if k % 40 else background(rng, 300) for k in range(300)]
    write_fasta("db.fa", others + [background(rng, 300) for _ in range(8000)])
    words = "-N", 2, "-A", "out", "-o", "report", write_fasta("q.fa", [root]), "db.fa"
    with running(
        *words, "--checkpoint-every", 0.05, "--cpu", 1, program=own("jackhmmer")
    ) as process:
        process.await_pieces("out", pieces)
        kill(process)
    refused = run("-E", 1, *words, program=own("jackhmmer"), status=1)
    assert "choice of thresholds" in refused.stderr
    run(*words, program=own("jackhmmer"), ranks=2)
    resumed = Path("out").read_text(), Path("report").read_text()
    run(*words, program=own("jackhmmer"))
    assert resumed == (Path("out").read_text(), Path("report").read_text())
