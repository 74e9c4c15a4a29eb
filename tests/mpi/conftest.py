import pytest


@pytest.fixture
def world():
    from mpi4py import MPI

    return MPI.COMM_WORLD
