import json

import pytest
from tools import thorough

from lsdbs.kernels.devices import find_gpus
from lsdbs.kernels.simd import Cpu, instruction_sets

GPUS = {"dpx": [9, 0], "half2": [8, 0]}


@pytest.fixture
def emulated_gpu(monkeypatch, emulator_environment):
    """Opens an emulated card with the given properties."""
    for name, value in emulator_environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.syspath_prepend(emulator_environment["PYTHONPATH"])
    opened = []

    def open_gpu(**card):
        monkeypatch.setenv("EMULATED_GPUS", json.dumps([card]))
        opened.extend(find_gpus()[0])
        return opened[-1]

    yield open_gpu
    for gpu in opened:
        gpu.close()


@pytest.fixture(params=instruction_sets())
def cpu(request):
    return Cpu(request.param)


@pytest.fixture(params=[*instruction_sets(), "dpx", pytest.param("half2", marks=thorough)])
def device(request):
    if request.param in GPUS:
        return request.getfixturevalue("emulated_gpu")(capability=GPUS[request.param])
    return Cpu(request.param)
