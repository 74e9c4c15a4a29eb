"""The same command gives the same bytes, whatever runs it."""

import emulator
import h5py
import pytest
from tools import run, thorough, write_fasta

import lsdbs
from lsdbs.kernels.simd import instruction_sets


@pytest.mark.parametrize("threads", [1, 2, 3, 16])
def test_threads(workload, wanted, threads):
    assert run(*workload, "--threads", threads).stdout == wanted


@pytest.mark.parametrize("name", instruction_sets())
def test_instruction_sets(workload, wanted, name):
    done = run(*workload, env={"LSDBS_SIMD": name})
    assert done.stdout == wanted and name in done.stderr


@pytest.mark.parametrize("ranks", [1, 2, 3, 16])
def test_mpich(workload, wanted, ranks):
    assert run(*workload, ranks=ranks).stdout == wanted


@pytest.mark.parametrize("ranks", [2, 3])
def test_open_mpi(workload, wanted, open_mpi, ranks):
    done = run(*workload, launcher=[*open_mpi, ranks])
    assert done.stdout == wanted and f"on {ranks} ranks" in done.stderr


def test_more_ranks_than_sequences():
    words = "search", write_fasta("q.fa", ["MKWCHYFDEW"]), write_fasta("s.fa", ["MKWCHY", "YFDEW"])
    assert run(*words, ranks=4).stdout == run(*words).stdout != ""


@pytest.mark.parametrize("ranks", [None, 2])
@thorough
def test_emulated_gpus(workload, wanted, ranks):
    env = emulator.environment({"capability": 90}, {"capability": 80}, {"capability": 70})
    done = run(*workload, "--device", "gpu", ranks=ranks, env=env)
    assert done.stdout == wanted and "emulated sm_" in done.stderr


@thorough
def test_a_gpu_beside_cpus(long_search, long_wanted):
    env = emulator.environment({}) | {"LSDBS_SIMD": "plain", "EMULATED_LOG": "log"}
    assert run(*long_search, "--threads", 1, env=env).stdout == long_wanted
    assert emulator.read_log("log", "context")


def contents(path):
    """Every dataset and attribute outside /run."""
    found = {}

    def visit(name, node):
        if not name.startswith("run"):
            data = node[()].tolist() if isinstance(node, h5py.Dataset) else None
            found[name] = repr((dict(node.attrs), data))  # NaN equals nothing

    with h5py.File(path) as file:
        file.visititems(visit)
    return found


def test_hdf5_differs_only_in_its_run_group(workload):
    run(*workload, "-o", "one.h5")
    run(*workload, "-o", "two.h5", ranks=2)
    assert contents("one.h5") == contents("two.h5") and "hits/qseq" in contents("one.h5")
    assert [rank["rank"] for rank in lsdbs.info("two.h5")["ranks"]] == [0, 1]
