"""NVRTC alone makes good machine code of every kernel, for every generation of cards."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from machine_code import inner_loop
from tools import needs, thorough

pytestmark = thorough

# The inner loop's instructions for two queries and 32 rows, with the sieve and without, as nvcc 13
# made them of release 0.1.0.
RELEASED = {80: ("Halves", 199, 340), 90: ("Shorts", 176, 258)}


@pytest.mark.parametrize(
    ("nvrtc", "architecture"),
    [*((12, architecture) for architecture in (70, 75, 80, 89, 90, 120)), (13, 80), (13, 90)],
)
def test_no_kernel_spills_and_no_inner_loop_has_grown(nvrtc, architecture):
    packages = Path(sys.prefix, f"nvrtc-{nvrtc}")
    needs(packages.exists(), "NVRTC, which scripts/test installs")
    script = Path(__file__).with_name("compile_all.py")
    done = subprocess.run(
        [sys.executable, script, str(architecture), "."],
        env={"PATH": os.devnull, "LD_LIBRARY_PATH": next(packages.glob("nvidia/*/lib"))},
        capture_output=True,
        text=True,
    )
    assert done.stdout == f"{nvrtc}\n", done.stderr

    logs = {path.stem: path.read_text() for path in Path().glob("*.log")}
    assert {name.split("-")[0] for name in logs} == {
        "scan",
        "read_pairs",
        "posteriors",
        "snp_pairs",
        "ungapped",
    }
    clean = " 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads"
    assert [name for name, log in logs.items() if clean not in log] == []
    if architecture in RELEASED:
        number, sieve, exact = RELEASED[architecture]
        assert 100 < len(inner_loop(f"scan-{number}-32-1-4-0.cubin")) <= sieve
        assert 200 < len(inner_loop(f"scan-{number}-32-1-1-0.cubin")) <= exact
    if architecture == 75:  # where two half-precision numbers took 13.4 instructions a cell
        assert len(inner_loop("scan-Ints-16-1-4-0.cubin")) / 16 < 9
