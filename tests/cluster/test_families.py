"""Distances, trees and alignments are the same bytes whatever runs them, and after a kill."""

import random
from functools import cache
from pathlib import Path

import emulator
import pytest
from running import kill, running
from sequences import dna, mutated, other_strand, protein
from tools import FAMILY, IS_THOROUGH, in_ci, refusal, run, spread, thorough, write_fasta

from lsdbs.kernels.simd import instruction_sets

COMMANDS = ["distance", "msa --method accurate", "msa --method fast", "msa --method clustalw"]


@cache
def alone(*words):
    return run(*words, "--threads", 1).stdout


@pytest.fixture(params=COMMANDS)
def words(request, family):
    return *request.param.split(), family, "--tree", "/dev/stdout"


@pytest.mark.parametrize(("ranks", "threads"), [(None, 5), (3, 1)])
def test_ranks_and_threads(words, ranks, threads):
    done = spread(*words, "--threads", threads, ranks=ranks, devices=threads * (ranks or 1))
    assert done.stdout == alone(*words)


def test_instruction_sets(words):
    for name in instruction_sets()[1:]:
        assert run(*words, env={"LSDBS_SIMD": name}).stdout == alone(*words), name


@pytest.mark.parametrize("case", ["homologues", "genomes"])
def test_profiles_anchors_and_bootstrap_on_any_hardware(rng, database, case):
    root = dna(rng, 2400)
    genomes = [other_strand(root), *(mutated(rng, root, 0.05, "ACGT") for _ in range(7))]
    own = {
        "homologues": (FAMILY, "--homologues", database),
        "genomes": (write_fasta("genomes.fa", genomes), "--adjust-direction"),
    }[case]
    words = "msa", *own, "--outfmt", "json", "--bootstrap", 30, "--tree", "/dev/stdout"
    wanted = run(*words, "--threads", 1).stdout
    assert spread(*words, "--threads", 1, ranks=3, devices=3).stdout == wanted
    for name in instruction_sets()[1:] if IS_THOROUGH else ():
        assert run(*words, env={"LSDBS_SIMD": name}).stdout == wanted, name
    if IS_THOROUGH:
        assert run(*words, "--device", "gpu", env=emulator.environment({})).stdout == wanted


@thorough
@pytest.mark.parametrize("pieces", [3, 30])
def test_a_killed_run_with_homologues_resumes(rng, pieces):
    root = protein(rng, 300)
    fasta = write_fasta("in.fa", [mutated(rng, root, 0.5) for _ in range(60)])
    subjects = [mutated(rng, root, 0.5) if k < 200 else protein(rng, 300) for k in range(5000)]
    words = "msa", fasta, "--homologues", write_fasta("db.fa", subjects), "-o", "out"
    with running(*words, "--checkpoint-every", 0.05, "--threads", 1) as process:
        process.await_pieces("out", pieces)
        kill(process)
    assert "--homologues" in refusal("msa", fasta, "-o", "out")
    assert "database of homologues" in refusal("msa", fasta, "--homologues", fasta, "-o", "out")
    assert "after 1 restart" in run(*words, ranks=2).stderr
    assert Path("out").read_text() == run(*words[:-2]).stdout


@thorough
def test_emulated_gpus(words):
    env = emulator.environment({})
    done = run(*words, "--device", "gpu", env=env)
    assert done.stdout == alone(*words) and "emulated sm_" in done.stderr


@pytest.mark.parametrize(
    ("command", "count"),
    [in_ci("distance", 350), in_ci("msa --method accurate", 90), ("msa --method fast", 200)],
)
def test_a_killed_run_resumes_on_other_ranks(command, count):
    rng = random.Random(0)
    root = protein(rng, 300)
    fasta = write_fasta("in.fa", [mutated(rng, root, 0.5) for _ in range(count)])
    words = *command.split(), fasta, "-o", "out"
    with running(*words, "--checkpoint-every", 0.05, "--threads", 1) as process:
        process.await_pieces("out", 4)
        kill(process)
    assert "set of sequences" in refusal(
        *command.split(), write_fasta("x.fa", ["MKW"]), "-o", "out"
    )
    assert "after 1 restart" in run(*words, ranks=2).stderr
    assert Path("out").read_text() == run(*words[:-2]).stdout
