"""What is particular to the GPU: its memory, its failures and its compiler."""

import re
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sequences import mutated, parasail_scores, problem_of, protein, scan
from tools import thorough

from lsdbs.errors import DeviceError
from lsdbs.kernels.gpu import compiler, tuning
from lsdbs.kernels.gpu.compiler import (
    HALVES,
    INTS,
    PAIR_HMM,
    SHORTS,
    SNP_PAIRS,
    read_kernel,
    scan_kernel,
)
from lsdbs.kernels.problem import Floors
from lsdbs.kernels.simd import Cpu
from lsdbs.scoring.scheme import load_scoring


def context():
    from pycuda.driver import current_context

    return current_context()


@pytest.fixture
def problem(rng):
    subjects = [protein(rng, rng.randint(50, 150)) for _ in range(300)]
    return problem_of(load_scoring(), [protein(rng, 40), protein(rng, 70)], subjects)


def test_a_database_that_fits_is_copied_once(emulated_gpu, problem):
    gpu = emulated_gpu()
    for _ in range(2):
        assert_array_equal(scan(gpu, problem), scan(Cpu.choose(), problem))
    assert context().bytes_streamed == len(problem.subjects.codes)


def test_a_database_larger_than_the_card_goes_in_segments(emulated_gpu, problem, monkeypatch):
    monkeypatch.setattr(tuning, "DATABASE_SHARE", 0.001)
    gpu, size = emulated_gpu(memory=16_000_000), len(problem.subjects.codes)
    for floor in (1, 25):
        assert_array_equal(scan(gpu, problem, floor), scan(Cpu.choose(), problem, floor))
    assert size < context().bytes_streamed < 2 * size  # some segments stay for the second scan


def test_more_hits_than_there_is_room_for(emulated_gpu, problem, monkeypatch):
    monkeypatch.setattr(tuning, "FIRST_ROOM", 7)
    assert_array_equal(scan(emulated_gpu(), problem), scan(Cpu.choose(), problem))


def test_a_card_with_little_shared_memory_takes_more_passes(emulated_gpu, rng):
    queries = [protein(rng, 1000)]
    subjects = [mutated(rng, queries[0], rate) for rate in (0.1, 0.7, 1)]
    found = scan(emulated_gpu(capability=[7, 5]), problem_of(load_scoring(), queries, subjects))
    assert_array_equal(found, parasail_scores(queries, subjects))


def test_the_sieve_steps_aside_among_relatives(emulated_gpu, rng):
    query = protein(rng, 50)
    problem = problem_of(load_scoring(), [query], [mutated(rng, query) for _ in range(200)])
    scanner = emulated_gpu().scanner(problem, True)
    for first in range(0, 200, 20):
        floors = Floors(first, np.zeros(20, np.uint8), np.array([[40]], np.int32))
        assert len(scanner.scan(floors)) == 20
    assert context().launches == 11  # the exact kernel ten times, and the sieve once


def test_a_failure_is_named(emulated_gpu, problem):
    with pytest.raises(DeviceError, match="uncorrectable ECC error"):
        scan(emulated_gpu(launches=0), problem)


@pytest.mark.skipif(compiler.find_nvcc() is None, reason="needs nvcc")
@pytest.mark.parametrize(
    ("kernel", "architecture"),
    [
        (scan_kernel(SHORTS, 32, 1), "sm_90"),
        (scan_kernel(SHORTS, 32, tuning.SIEVE_WIDTH), "sm_90"),
        (scan_kernel(HALVES, 32, 1), "sm_80"),
        (scan_kernel(HALVES, 16, tuning.SIEVE_WIDTH), "sm_75"),
        (scan_kernel(INTS, 32, 1), "sm_80"),
        (scan_kernel(SHORTS, 32, 1, is_global=True), "sm_90"),
        (scan_kernel(HALVES, 32, 1, is_global=True), "sm_80"),
        (scan_kernel(INTS, 32, 1, is_global=True), "sm_80"),
        (PAIR_HMM, "sm_90"),
        (SNP_PAIRS, "sm_90"),
        (read_kernel(trace=False), "sm_90"),
        (read_kernel(trace=True), "sm_90"),
    ],
)
@thorough
def test_nvcc_compiles_without_spills(kernel, architecture, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("NVCC_APPEND_FLAGS", "-Xptxas=--warn-on-spills,--warning-as-error")
    cubin = compiler.compiled(kernel, architecture)
    assert re.search(rb"^\x7fELF.*\.text\." + kernel.name.encode(), cubin, re.DOTALL)

    calls, run = [], subprocess.run
    monkeypatch.setattr(
        subprocess, "run", lambda words, **k: calls.append(words) or run(words, **k)
    )
    assert compiler.compiled(kernel, architecture) == cubin
    assert [words[1:] for words in calls] == [["--version"]]  # it came from the cache
