"""Tests of SNP pairs are the same bytes whatever runs them, and after a kill."""

from pathlib import Path

import emulator
import numpy as np
import pytest
from running import kill, running
from studies import simulate, write_study
from tools import in_ci, refusal, run, spread


def study(snps, samples):
    return write_study(
        "s", simulate(np.random.default_rng(0), snps, samples, 0.01), [1, 2] * (samples // 2)
    )


@pytest.mark.parametrize("options", [("--p-value", 0.01), in_ci(("--p-value", 1, "--top", 99))])
def test_ranks_threads_devices_and_the_screen(options):
    words = "epistasis", study(400, 200), *options
    wanted = run(*words, "--threads", 1, "--no-screen").stdout
    plain = {"LSDBS_SIMD": "plain"}
    assert spread(*words, "--threads", 2, ranks=3, devices=6, env=plain).stdout == wanted
    gpu = emulator.environment({})
    done = run(*words, "--device", "gpu", env=gpu)
    assert done.stdout == wanted and "emulated sm_" in done.stderr


def test_a_killed_run_resumes_on_other_ranks():
    words = "epistasis", study(1300, 1000), "--p-value", 0.001, "-o", "out"
    with running(*words, "--checkpoint-every", 0.05, "--threads", 1) as process:
        process.await_pieces("out", 4)
        kill(process)
    assert "--top 0, not 5" in refusal(*words, "--top", 5)
    assert "after 1 restart" in run(*words, ranks=2).stderr
    assert Path("out").read_text() == run(*words[:-2]).stdout
