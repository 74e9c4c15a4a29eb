import pytest
from tools import ON_A_CARD, thorough

from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.simd import instruction_sets

EMULATED = [90, *(pytest.param(older, marks=thorough) for older in (80, 75))]  # one for each number


@pytest.fixture(params=instruction_sets())
def cpu(request):
    return Cpu(request.param)


@pytest.fixture(params=["card"] if ON_A_CARD else [*instruction_sets(), *EMULATED])
def device(request):
    if request.param == "card":
        return request.getfixturevalue("card")
    if isinstance(request.param, int):
        return request.getfixturevalue("emulated_gpu")(capability=request.param)
    return Cpu(request.param)
