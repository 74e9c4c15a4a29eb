"""Hits of reads and samples are the same bytes whatever runs them, and after a kill."""

import random
from pathlib import Path

import emulator
import pytest
from running import kill, running
from sequences import dna, mutated
from tools import ISOTYPES, PRIMERS, READS, SAMPLES, refusal, run, spread, thorough, write_fasta

DEMUX = "--primers", PRIMERS, "--tags", SAMPLES


def contents(path):
    path = Path(path)
    return {p.name: p.read_bytes() for p in path.iterdir()} if path.is_dir() else path.read_bytes()


@pytest.mark.parametrize(
    ("name", "words"), [("align", (ISOTYPES, "--hits", 2, "--outfmt", "bam")), ("demux", DEMUX)]
)
@thorough
def test_ranks_threads_and_devices(name, words):
    Path("reads.fq").write_text(READS.read_text() * 40)
    words = name, "reads.fq", *words, "-o"
    run(*words, "alone", "--threads", 1)
    spread(*words, "ranks", "--threads", 2, ranks=3, devices=6, env={"LSDBS_SIMD": "plain"})
    spread(*words, "gpu", "--device", "gpu", devices=2, env=emulator.environment({}, {}))
    assert contents("alone") == contents("ranks") == contents("gpu")


def test_a_killed_run_resumes_on_other_ranks():
    rng = random.Random(0)
    references = write_fasta("references.fa", [root := dna(rng, 300), dna(rng, 300)])
    reads = write_fasta("reads.fa", [mutated(rng, root, 0.2, "ACGT") for _ in range(100)] * 80)
    words = "align", reads, references, "--best", "-o", "out"
    with running(*words, "--checkpoint-every", 0.05, "--threads", 1) as process:
        process.await_pieces("out", 4)
        kill(process)
    assert "file of reads" in refusal("align", READS, *words[2:])
    assert "after 1 restart" in run(*words, ranks=2).stderr
    assert Path("out").read_text() == run(*words[:-2]).stdout
