import ctypes
import random
import sys
from contextlib import closing
from pathlib import Path

import emulator
import pytest
from hypothesis import settings
from tools import ON_A_CARD, PROTEINS

import lsdbs
from lsdbs.kernels.devices import Gpu
from lsdbs.kernels.gpu.discovery import find_gpus

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    if ON_A_CARD:
        items[:] = [item for item in items if {"device", "gpu"} & set(item.fixturenames)]


def pytest_configure():
    """Loads the emulated driver before any other. It has no cards until a test gives it some."""
    if not ON_A_CARD:
        ctypes.CDLL(emulator.build() / "libcuda.so.1")
        sys.path.insert(0, emulator.environment()["PYTHONPATH"])


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def database(tmp_path_factory):
    """The example proteins."""
    folder = tmp_path_factory.mktemp("made") / "proteins"
    lsdbs.makedb(PROTEINS, folder)
    return folder


@pytest.fixture
def rng(request):
    return random.Random(request.node.name)


@pytest.fixture
def emulated_gpu(monkeypatch):
    """Opens an emulated card with the given settings. The driver writes the file `log`."""
    opened = []

    def open_gpu(sharers=1, **card):
        for gpu in opened:
            gpu.close()
        for name in "EMULATED_GPUS", "XDG_CACHE_HOME":
            monkeypatch.setenv(name, emulator.environment(card)[name])
        monkeypatch.setenv("EMULATED_LOG", str(Path("log").absolute()))
        opened.append(Gpu(*find_gpus().gpus, sharers))
        return opened[-1]

    yield open_gpu
    for gpu in opened:
        gpu.close()


@pytest.fixture(scope="session")
def card():
    """The machine's first GPU, which stays open from one test to the next."""
    found = find_gpus()
    assert found.gpus, found.why_none
    with closing(Gpu(found.gpus[0])) as gpu:
        yield gpu


@pytest.fixture
def gpu(request):
    """A GPU that has done nothing yet: a real one with LSDBS_TEST_GPU=1, or else emulated."""
    if not ON_A_CARD:
        yield request.getfixturevalue("emulated_gpu")()
        return
    with closing(request.getfixturevalue("card")) as card:
        card.close()
        yield card
