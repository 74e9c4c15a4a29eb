"""compile_all.py ARCHITECTURE FOLDER: writes every kernel's cubin and log, with the real NVRTC."""

import sys
from pathlib import Path

from lsdbs.kernels.gpu import nvrtc
from lsdbs.kernels.gpu.compiler import compile_kernel
from lsdbs.kernels.selftest import every_kernel

SHARED_KILOBYTES = {70: 96, 75: 64, 80: 163, 89: 99, 90: 227, 120: 99}  # that a block can have

architecture, folder = int(sys.argv[1]), Path(sys.argv[2])
for kernel in every_kernel(architecture, SHARED_KILOBYTES[architecture] << 10):
    cubin, log = compile_kernel(kernel, architecture, "--ptxas-options=--verbose")
    name = "-".join(map(str, [kernel.name, *kernel.macros.values()]))
    (folder / f"{name}.cubin").write_bytes(cubin)
    (folder / f"{name}.log").write_text(log)
print(nvrtc.version()[0])
