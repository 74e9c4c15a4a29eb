"""The same command gives the same bytes, whatever runs it."""

from pathlib import Path

import emulator
import h5py
import pytest
from tools import in_ci, run, spread, thorough, write_fasta

import lsdbs
from lsdbs.kernels.simd import instruction_sets


@pytest.mark.parametrize("threads", [1, 2, 3])
def test_threads(workload, wanted, threads):
    assert spread(*workload, "--threads", threads, devices=threads).stdout == wanted


@pytest.mark.parametrize("name", instruction_sets())
def test_instruction_sets(workload, wanted, name):
    done = run(*workload, env={"LSDBS_SIMD": name})
    assert done.stdout == wanted and name in done.stderr


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_mpich(workload, wanted, ranks):
    assert spread(*workload, "--threads", 1, ranks=ranks, devices=ranks).stdout == wanted


@pytest.mark.parametrize(("ranks", "threads"), [(None, 16), in_ci(16, 1)])
def test_more_devices_than_cores(long_search, long_wanted, ranks, threads):
    done = spread(*long_search, "--threads", threads, ranks=ranks, devices=16)
    assert done.stdout == long_wanted


@pytest.mark.parametrize("ranks", [2, 3])
def test_open_mpi(workload, wanted, open_mpi, ranks):
    done = spread(*workload, "--threads", 2, launcher=[*open_mpi, ranks], devices=2 * ranks)
    assert done.stdout == wanted and f"on {ranks} ranks" in done.stderr


def test_ranks_that_go_at_their_own_pace(long_search, long_wanted):
    """A rank is leased the front of its share before any other can take that over."""
    done = run(*long_search, "--threads", 1, ranks=2)
    assert done.stdout == long_wanted and "on 2 ranks with 2 x " in done.stderr


def test_more_ranks_than_sequences():
    words = "search", write_fasta("q.fa", ["MKWCHYFDEW"]), write_fasta("s.fa", ["MKWCHY", "YFDEW"])
    assert run(*words, ranks=4).stdout == run(*words).stdout != ""


@pytest.mark.parametrize("ranks", [None, 2])
@thorough
def test_emulated_gpus(workload, wanted, ranks):
    env = emulator.environment({"capability": 90}, {"capability": 80}, {"capability": 70})
    done = spread(*workload, "--device", "gpu", ranks=ranks, env=env, devices=3)
    assert done.stdout == wanted and "emulated sm_" in done.stderr


@thorough
def test_a_gpu_beside_cpus(long_search, long_wanted):
    env = emulator.environment({}) | {"LSDBS_SIMD": "plain", "EMULATED_LOG": "log"}
    assert spread(*long_search, "--threads", 1, env=env, devices=2).stdout == long_wanted
    assert emulator.read_log("log", "context")


@pytest.mark.parametrize("suffix", ["gz", *map(in_ci, ["bz2", "xz", "zst"])])
def test_compressed_pages(workload, suffix):
    """Each page is a stream of its own, which any rank may have compressed."""
    ranks, alone = Path(f"ranks.{suffix}"), Path(f"alone.{suffix}")
    words = *workload[:3], "--top", 0, "--evalue", 1e9, "-o", ranks
    spread(*words, "--threads", 2, ranks=2, devices=4)
    lsdbs.search(*workload[1:3], alone, top=0, evalue=1e9, threads=1)
    data = alone.read_bytes()
    assert ranks.read_bytes() == data and data.count(data[:4]) > 4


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
