"""A run outlives a GPU, and with ULFM a rank."""

import subprocess
import sys
from pathlib import Path

import emulator
import pytest
from running import kill, running
from tools import refusal, run, thorough

import lsdbs

DYING_MAP = """
import os, numpy
from lsdbs.master.cluster import Resources, run_on_cluster

def work(inputs, cpu, item):
    if os.environ["OMPI_COMM_WORLD_RANK"] == "1":
        os.kill(os.getpid(), 9)
    return [numpy.array(item)]

def analysis(master):
    parcels, found = [], []
    deliver = lambda k, arrays: found.extend(arrays)
    master.map(work, lambda k: parcels.append(k) or k, [1] * 20, deliver).wait()
    print(*found, len(parcels) > 20)

run_on_cluster(analysis, Resources(threads=1, device="cpu"))
"""


@pytest.mark.parametrize("cards", [[0, 10**6], [0, 0, 10**6]])
@thorough
def test_a_failed_gpu_leaves_its_tasks_to_the_others(workload, wanted, cards):
    env = emulator.environment(*({"launches": launches} for launches in cards))
    done = run(*workload, "--device", "gpu", "-o", "hits.h5", env=env)
    assert done.stderr.count("emulated sm_90 has failed") == cards.count(0)
    assert run("export", "hits.h5").stdout == wanted
    assert sum(device["failed"] for device in lsdbs.info("hits.h5")["devices"]) == cards.count(0)


def test_a_gpu_that_never_worked_is_an_error_if_it_was_asked_for(workload):
    env = emulator.environment({"launches": 0})
    assert "ECC error" in refusal(*workload, "--device", "gpu", env=env)


@thorough
def test_the_only_gpu_fails_in_mid_run(long_search, long_wanted):
    env = emulator.environment({"launches": 30})
    done = run(*long_search, "--device", "gpu", env=env)
    assert done.stdout == long_wanted and "has failed" in done.stderr


@pytest.fixture
def with_ulfm(open_mpi):
    return [open_mpi[0], "--with-ft", "ulfm", *open_mpi[1:], 3]


@thorough
def test_with_ulfm_the_work_of_a_lost_rank_goes_to_the_others(long_search, long_wanted, with_ulfm):
    words = *long_search, "-o", "hits.h5", "--checkpoint-every", 0.05
    with running(*words, launcher=with_ulfm) as process:
        process.await_pieces("hits.h5")
        kill(process.ranks()[1])
        assert "is lost; its work goes to the others" in process.end()[1]
    assert run("export", "hits.h5").stdout == long_wanted
    assert [rank["lost"] for rank in lsdbs.info("hits.h5")["ranks"]] == [False, True, False]


def test_with_ulfm_the_parcels_of_a_lost_rank_are_made_again(with_ulfm):
    words = map(str, [*with_ulfm, sys.executable, "-c", DYING_MAP])
    done = subprocess.run(list(words), capture_output=True, text=True, timeout=90)
    assert done.stdout.split() == [*map(str, range(20)), "True"], done.stderr


def test_with_ulfm_the_loss_of_rank_0_ends_the_job(long_search, long_wanted, with_ulfm):
    words = *long_search, "-o", "hits.tsv", "--checkpoint-every", 0.05
    with running(*words, launcher=with_ulfm) as process:
        process.await_pieces("hits.tsv")
        kill(process.ranks()[0])
        assert process.end()[0] != 0
    assert "resuming" in run(*words).stderr and Path("hits.tsv").read_text() == long_wanted
