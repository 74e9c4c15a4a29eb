"""The files that NVRTC reads are all in the wheel, and all in the key of a compiled kernel."""

import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from lsdbs.kernels.gpu import compiler
from lsdbs.kernels.gpu.nvrtc import Compiled
from lsdbs.kernels.selftest import every_kernel

ROOT = Path(__file__).parents[2]
KERNELS = {kernel.name: kernel for kernel in every_kernel(90, 227 << 10)}


def read_by_compiler(kernel):
    """The files of lsdbs/kernels that the C++ preprocessor opens for a kernel."""
    folder = compiler._KERNELS
    command = ["c++", "-xc++", "-M", "-nostdinc", f"-I{folder}/gpu/include", folder / kernel.source]
    words = subprocess.check_output(command, text=True).split()
    return {Path(word).resolve() for word in words if word.startswith(str(folder))}


@pytest.mark.parametrize("name", KERNELS)
def test_a_change_to_any_included_file_compiles_again(name, monkeypatch, tmp_path):
    shutil.copytree(compiler._KERNELS, copy := tmp_path / "kernels")
    compiled = []
    monkeypatch.setattr(compiler, "_KERNELS", copy)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(
        compiler, "compile_kernel", lambda *_: compiled.append(1) or Compiled(b"machine code", "")
    )
    paths = read_by_compiler(KERNELS[name])
    compiler.cached_cubin(KERNELS[name], 90)
    for path in paths:
        path.write_text(path.read_text() + "\n")
        compiler.cached_cubin(KERNELS[name], 90)
    assert len(compiled) == 1 + len(paths) > 5


def test_the_wheel_has_just_the_native_sources_that_nvrtc_needs(tmp_path):
    """The patterns of wheel.exclude are those of .gitignore, so git can apply them."""
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["scikit-build"]
    folder = compiler._KERNELS
    native = {
        f"lsdbs/kernels/{path.relative_to(folder)}": path
        for suffix in ("hpp", "cpp", "cu", "cuh")
        for path in folder.rglob(f"*.{suffix}")
    }
    subprocess.run(["git", "init", "--quiet"], check=True)
    Path(".gitignore").write_text("\n".join(settings["wheel"]["exclude"]))
    excluded = subprocess.check_output(["git", "check-ignore", *native], text=True).split()
    needed = set().union(*map(read_by_compiler, KERNELS.values())) & set(native.values())
    assert {path for name, path in native.items() if name not in excluded} == needed
