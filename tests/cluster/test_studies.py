"""Tests of SNP pairs are the same bytes whatever runs them, and after a kill."""

from pathlib import Path

import emulator
import numpy as np
import pytest
from running import kill, running
from studies import simulate, write_study
from tools import refusal, run


def study(snps, samples):
    return write_study(
        "s", simulate(np.random.default_rng(0), snps, samples, 0.01), [1, 2] * (samples // 2)
    )


@pytest.mark.parametrize("options", [("--p-value", 0.01), ("--p-value", 1, "--top", 99)])
def test_ranks_threads_devices_and_the_screen(options):
    words = "epistasis", study(400, 200), *options
    wanted = run(*words, "--threads", 1, "--no-screen").stdout
    assert run(*words, "--threads", 2, ranks=3, env={"LSDBS_SIMD": "plain"}).stdout == wanted
    gpu = emulator.environment({})
    assert run(*words, "--device", "gpu", env=gpu).stdout == wanted


def test_a_killed_run_resumes_on_other_ranks():
    words = "epistasis", study(1300, 1000), "--p-value", 0.001, "-o", "out"
    with running(*words, "--checkpoint-every", 0.05, "--threads", 1) as process:
        process.await_pieces("out", 4)
        kill(process)
    assert "--top 0, not 5" in refusal(*words, "--top", 5)
    assert "after 1 restart" in run(*words, ranks=2).stderr
    assert Path("out").read_text() == run(*words[:-2]).stdout
