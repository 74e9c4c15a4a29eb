"""The kernels give the same results under sanitizers, and on emulated AVX-512 and Arm."""

import platform
import shutil
import subprocess
from pathlib import Path

import pytest
from cases import all_cases
from tools import needs, thorough

from lsdbs.kernels.simd import instruction_sets

HERE = Path(__file__).parent

pytestmark = thorough


@pytest.fixture(scope="module")
def check():
    cases = list(all_cases())
    text = " ".join(str(word) for words, _ in cases for word in words)
    wanted = [sorted(lines) for _, lines in cases]

    def check(*command):
        done = subprocess.run(command, input=text, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        assert [sorted(part.splitlines()) for part in done.stdout.split("end\n")[:-1]] == wanted

    return check


@pytest.fixture
def build(request):
    def build(*settings):
        folder = request.config.cache.mkdir(request.node.name)
        subprocess.run(["cmake", "-S", HERE, "-B", folder, "-GNinja", *settings], check=True)
        subprocess.run(["cmake", "--build", folder], check=True)
        return folder / "driver"

    return build


def test_address_and_undefined_behaviour_sanitizers(build, check):
    driver = build("-DCMAKE_CXX_FLAGS=-O1 -fsanitize=address,undefined -fno-sanitize-recover=all")
    for name in instruction_sets():
        check(driver, name)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="SIMDe's AVX-512 is built on AVX2")
def test_emulated_avx512(build, check):
    needs(Path("/usr/include/simde").exists(), "SIMDe")
    check(build("-DCMAKE_CXX_FLAGS=-O1", f"-DLSDBS_SIMDE_SHIM={HERE / 'simde'}"), "avx512")


def test_emulated_neon(build, check):
    compiler = "aarch64-linux-gnu-g++"
    needs(shutil.which(compiler) and shutil.which("qemu-aarch64"), f"{compiler} and qemu-aarch64")
    driver = build(
        "-DCMAKE_SYSTEM_NAME=Linux",
        "-DCMAKE_SYSTEM_PROCESSOR=aarch64",
        f"-DCMAKE_CXX_COMPILER={compiler}",
        "-DCMAKE_CXX_FLAGS=-O3 -static",
    )
    check("qemu-aarch64", driver, "neon")
