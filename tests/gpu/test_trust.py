"""A card that is wrong, or fails, never spoils a result."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import emulator
import numpy as np
import pytest
from emulator import REAL_PYCUDA, read_log
from sequences import problem_of, protein, reference_scores, scan
from tools import (
    FAMILY,
    ISOTYPES,
    PROTEINS,
    QUERIES,
    READS,
    STUDY,
    needs,
    read_fasta,
    refusal,
    run,
    thorough,
    write_fasta,
)

import lsdbs
from lsdbs.analyses.distances.job import PairRows, compare
from lsdbs.errors import DeviceError
from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.gpu import compiler
from lsdbs.kernels.gpu.nvrtc import Compiled
from lsdbs.kernels.pair_hmm.trials import PAIR_HMM
from lsdbs.kernels.pairwise import cpu as pairwise_cpu
from lsdbs.kernels.pairwise import trials
from lsdbs.kernels.reads import trials as read_trials
from lsdbs.kernels.selftest import TRIALS
from lsdbs.kernels.snps.gpu import KERNEL
from lsdbs.kernels.snps.trials import SNP_PAIRS
from lsdbs.kernels.trials import PLAIN
from lsdbs.master.cluster import run_on_cluster
from lsdbs.master.hardware import Resources
from lsdbs.master.progress import unwatched
from lsdbs.scoring.scheme import load_scoring


@pytest.fixture(params=["thin", pytest.param("real", marks=thorough)])
def environment(request):
    """Gives the variables for some cards. With the real PyCUDA, their blocks have the real size."""
    if request.param == "thin":
        return emulator.environment
    needs(REAL_PYCUDA.exists(), "PyCUDA, which scripts/test builds")
    return lambda *cards: emulator.environment(
        *({"threads": 1024} | card for card in cards), real_pycuda=True
    )


@pytest.fixture
def search():
    proteins = dict(list(read_fasta(PROTEINS).items())[:100])
    query = write_fasta("query.fa", [next(iter(proteins.values()))[:120]])
    return "search", query, write_fasta("subjects.fa", proteins)


@pytest.mark.parametrize("trial", TRIALS, ids=lambda trial: trial.name)
def test_a_sound_gpu_passes(gpu, trial):
    assert trial.passes(gpu, 2)


@pytest.mark.parametrize("trial", TRIALS, ids=lambda trial: trial.name)
def test_known_answers_are_not_trivial(trial):
    assert all(len(set(answer.tobytes())) > 2 for answer in trial.solve(Cpu("plain"), 1))


def test_known_scores_are_the_textbooks():
    problem = trials._protein_problems()[1]
    found = trials.EXACT.solve(Cpu("plain"), 1)[1]
    assert found[found > 0].tolist() == reference_scores(problem).T[found > 0].tolist()
    assert 0 < (found == 0).sum() < 4  # those whose floor is just above their score


@pytest.mark.parametrize(
    ("trial", "kernel", "copies"),
    [
        (trials.EXACT, "WIDTH=1", [2]),
        (trials.GLOBAL, "GLOBAL=1", [2]),
        (trials.DISTANCES, "Ints", [2]),
        (read_trials.READS, "TRACE=0", [2]),
        (read_trials.LONG_REFERENCES, "TRACE=1", [2, 3, 4]),
        (PAIR_HMM, "posteriors", [2, 3, 4]),
        (SNP_PAIRS, "snp_pairs", [2, 3]),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_one_wrong_bit_in_any_output_is_caught(emulated_gpu, trial, kernel, copies):
    """The first copy from the card after a launch is its counters, and the later ones results."""
    for copy in copies:
        with pytest.raises(DeviceError, match=r"the kernel .* gives wrong results"):
            trial.solve(emulated_gpu(wrong=kernel, wrong_copy=copy), 1)


def test_each_trial_has_a_block_for_each_multiprocessor(emulated_gpu):
    gpu = emulated_gpu(multiprocessors=5)
    for trial in TRIALS:
        trial.solve(gpu, 1)
    most = {}
    for launch in read_log("log", "launch"):
        most[launch.kernel] = max(launch.blocks, most.get(launch.kernel, 0))
    assert len(most) >= len(TRIALS) and min(most.values()) >= 5


def test_a_sieve_whose_bounds_are_too_low_is_caught(emulated_gpu, monkeypatch, tmp_path):
    """As from a bad compiler: this sieve charges twice as much for opening a gap."""
    kernels, gpu = tmp_path / "kernels", emulated_gpu()
    shutil.copytree(compiler._KERNELS, kernels)
    source = (kernels / "recurrence.hpp").read_text()
    (kernels / "recurrence.hpp").write_text(source.replace(": gap_open))", ": 2 * gap_open))"))
    monkeypatch.setattr(compiler, "_KERNELS", kernels)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with pytest.raises(DeviceError, match=r"width 4.* gives wrong results"):
        trials.SIEVE.solve(gpu, 1)


def test_a_kernel_that_is_first_needed_in_mid_run_is_tried_too(emulated_gpu, rng):
    gpu = emulated_gpu(wrong="Ints")
    assert scan(gpu, problem_of(load_scoring(), ["W" * 3000], [protein(rng, 9) + "W"])).all()
    with pytest.raises(DeviceError, match="number Ints"):
        scan(gpu, problem_of(load_scoring(), ["W" * 3000], ["W" * 3000]))


def test_a_damaged_kernel_in_the_cache_is_compiled_again(monkeypatch, tmp_path):
    compiled = []
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(
        compiler, "compile_kernel", lambda *_: compiled.append(1) or Compiled(b"machine code", "")
    )
    assert {compiler.cached_cubin(KERNEL, 90) for _ in range(2)} == {b"machine code"}
    (kept,) = Path("lsdbs").iterdir()
    kept.write_bytes(kept.read_bytes()[1:])
    assert compiler.cached_cubin(KERNEL, 90) == b"machine code" and len(compiled) == 2


def test_a_user_without_a_home_goes_without_the_cache(monkeypatch):
    for name in "XDG_CACHE_HOME", "HOME":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    monkeypatch.setattr(compiler, "compile_kernel", lambda *_: Compiled(b"machine code", ""))
    assert compiler.cached_cubin(KERNEL, 90) == b"machine code" and not list(Path().iterdir())


def test_one_bad_node_does_not_end_a_run_on_gpus(search):
    env = emulator.environment({"wrong": "scan"}, {})
    done = run(*search, "--device", "gpu", ranks=2, env=env)
    assert done.stdout == run(*search).stdout and "warning: rank 0 on" in done.stderr


def test_cpus_go_on_for_a_failed_gpu_once_it_has_done_some_work(emulated_gpu, monkeypatch):
    def fail(*words):
        raise DeviceError("a planted fault")

    rows = PairRows(load_scoring(), np.array([0]), np.array([1]), np.array([1]), False)

    def lead(master):
        master.share(problem_of(rows.scoring, ["WWW", "WW"], ["W"]).queries)
        first = compare(master, rows, unwatched).tolist()
        monkeypatch.setattr("lsdbs.kernels.gpu.context.Context.launch", fail)
        return first, compare(master, rows, unwatched).tolist(), master.report().ranks[0]

    emulated_gpu()
    first, second, rank = run_on_cluster(lead, Resources(device="gpu"))
    assert first == second == [[22]] and rank.usage[0].failed


def test_a_wrong_card_is_dropped_with_a_warning(environment, search):
    env = environment({"wrong": "WIDTH=1"}, {})
    done = run(*search, "--device", "gpu", "-o", "hits.h5", env=env)
    assert run("export", "hits.h5").stdout == run(*search).stdout != ""
    assert done.stderr.count("has failed") == 1 and "gives wrong results" in done.stderr
    assert [each["failed"] for each in lsdbs.info("hits.h5")["devices"]] == [True, False]
    assert "wrong results" in refusal(
        *search, "--device", "gpu", env=environment({"wrong": "scan"})
    )


@thorough
def test_the_only_card_may_be_wrong_or_fail_at_any_call(environment, search):
    script = Path(__file__).with_name("with_faulty_cards.py")
    done = subprocess.run(
        [sys.executable, script, *search[1:]],
        env=os.environ | environment({}) | {"EMULATED_LOG": "log"},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert {
        "cuDeviceGetName",
        "cuCtxCreate_v2",
        "cuMemGetInfo_v2",
        "cuStreamCreate",
        "cuMemAlloc_v2",
        "cuModuleLoadDataEx",
        "cuFuncSetAttribute",
        "cuLaunchKernel",
        "cuMemcpyDtoH_v2",
    } <= set(done.stdout.split())


@pytest.mark.parametrize(
    "words",
    [
        ("search", QUERIES, FAMILY, "--composition", "--mode", "hybrid"),
        ("distance", FAMILY),
        ("msa", "few.fa"),
        ("align", READS, ISOTYPES, "--hits", 2),
        ("epistasis", STUDY, "--p-value", 0.1),
    ],
    ids=lambda words: words[0],
)
@thorough
def test_the_real_pycuda_gives_the_cpus_bytes(words):
    needs(REAL_PYCUDA.exists(), "PyCUDA, which scripts/test builds")
    write_fasta("few.fa", list(read_fasta(FAMILY).values())[:8])
    env = emulator.environment({"threads": 1024}, real_pycuda=True) | {"EMULATED_LOG": "log"}
    done = run(*words, "--device", "gpu", env=env)
    plain = run(*words, "--device", "cpu")
    assert done.stdout == plain.stdout != "" and "on emulated sm_90" in done.stderr
    assert done.stderr.lower().count("warning") == plain.stderr.count("warning")
    assert all(e.threads == 512 for e in read_log("log", "launch") if e.kernel.startswith("scan"))


def test_selftest_gives_each_kernels_rate():
    done = run("selftest", ranks=2)
    header, *rows = (line.split() for line in done.stdout.splitlines())
    assert header == ["rank", "host", "device", "kernel", "gcups", "passed"]
    assert [row[0] for row in rows] == ["0"] * len(TRIALS) + ["1"] * len(TRIALS)
    assert all(float(row[-2]) > 0 and row[-1] == "yes" for row in rows)


def test_selftest_finds_a_wrong_cpu(monkeypatch):
    packed_scores = pairwise_cpu.packed_scores
    monkeypatch.setattr("lsdbs.kernels.selftest._LEAST_SECONDS", 0)
    monkeypatch.setattr(
        pairwise_cpu, "packed_scores", lambda cpu, *a: packed_scores(cpu, *a) + (cpu is not PLAIN)
    )
    assert [row["kernel"] for row in lsdbs.selftest() if not row["passed"]] == ["distances"]


@thorough
def test_selftest_finds_a_rare_variant_that_is_wrong():
    env = emulator.environment({"wrong": "Shorts,ROWS=28,SUBJECTS=1,WIDTH=1,GLOBAL=1"})
    done = run("selftest", env=env, status=1)
    (line,) = (line for line in done.stdout.splitlines() if " no " in line)
    assert "emulated sm_90  global scores" in line and "rows 28" in line
    assert f"error: 1 of {2 * len(TRIALS)} tests failed" in done.stderr
