"""A GPU that is there is used, or else a line says why not."""

import os
import subprocess
import sys

import emulator
import pytest
from tools import MPIEXEC, PROTEINS, QUERIES, refusal, run

import lsdbs
from lsdbs.kernels.gpu.discovery import find_gpus

SEARCH = "search", QUERIES, PROTEINS, "--top", 3, "--quiet"


@pytest.mark.parametrize(
    ("card", "nvrtc", "why"),
    [
        ({"capability": 61}, 12, "sm_61 is not used: it has compute capability 6.1"),
        (
            {"capability": 70, "driver": 13_000},
            13,
            "13.0 cannot compile for compute capability 7.0; use CUDA 12's",
        ),
        ({"capability": 130}, 12, "cannot compile for compute capability 13.0; use a later one"),
        ({"driver": 12_040}, 13, "NVRTC 13.0 is too new for a driver of CUDA 12"),
        ({"driver": 11_080}, 12, "GPU 0 is not used: its driver is for CUDA 11"),
        ({"init_status": 803}, 12, "no GPU is used: cuInit failed"),
        ({"refused_call": 2}, 12, "GPU 0 is not used: cuDeviceGetName failed"),
    ],
)
def test_each_obstacle_is_named(monkeypatch, card, nvrtc, why):
    monkeypatch.setenv("EMULATED_GPUS", emulator.cards(card))
    monkeypatch.setenv("EMULATED_NVRTC", str(nvrtc))
    gpus, (obstacle,) = find_gpus()
    assert not gpus and why in obstacle


def test_no_gpu_is_no_obstacle(monkeypatch):
    for cards in [], [{"init_status": 34}]:  # the latter is a toolkit's stub of the driver
        monkeypatch.setenv("EMULATED_GPUS", emulator.cards(*cards))
        assert find_gpus() == ([], [])


def test_one_line_says_why_a_run_has_only_cpus(tmp_path):
    (tmp_path / "cuda").mkdir()
    (tmp_path / "cuda/__init__.py").touch()  # which hides the package that finds NVRTC
    env, wanted = emulator.environment({}, {}), run(*SEARCH).stdout
    (tmp_path / "hidden").mkdir()
    (tmp_path / "hidden/pycuda.py").write_text("raise ModuleNotFoundError(name='pycuda')")
    for path, why in [
        (tmp_path / "hidden", "PyCUDA is not installed; install lsdbs[gpu]"),
        (
            f"{tmp_path}{os.pathsep}{env['PYTHONPATH']}",
            "NVRTC cannot be loaded; install lsdbs[gpu]",
        ),
    ]:
        lacking, line = env | {"PYTHONPATH": str(path)}, f"emulated sm_90 is not used: {why}"
        done = run(*SEARCH, env=lacking)
        assert (done.stdout, done.stderr) == (wanted, f"lsdbs: warning: {line}\n")
        assert refusal(*SEARCH, "--device", "gpu", env=lacking).endswith(line)
        assert run(*SEARCH, "--device", "cpu", env=lacking).stderr == ""


def test_info_lists_the_usable_and_the_unused(monkeypatch):
    monkeypatch.setenv("EMULATED_GPUS", emulator.cards({}, {"capability": 61}))
    facts = lsdbs.info()
    assert facts["gpus"] == ["emulated sm_90"] and "why_no_gpu" not in facts
    assert "sm_61 is not used" in facts["unused_gpus"][0]


def test_each_rank_uses_the_mig_slice_that_it_sees():
    """Each sees one device, of the same number and on the same bus."""
    slices = [emulator.cards({"uuid": number}) for number in range(3)]
    script = (
        f"import os, lsdbs; os.environ['EMULATED_GPUS'] = {slices}[int(os.environ['PMI_RANK'])];"
        "from lsdbs.master.cluster import run_on_cluster, Resources;"
        "firsts = lambda master: [rank.usage[0].device for rank in master.report().ranks];"
        "print(run_on_cluster(firsts, Resources()))"
    )
    done = subprocess.run(
        [MPIEXEC, "-n", "3", sys.executable, "-c", script],
        env=os.environ | emulator.environment(),
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.stdout.count(str(["emulated sm_90"] * 3)) == 3, done.stderr
