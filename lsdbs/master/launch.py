"""Finds out whether this process is one of several ranks, and loads MPI only if it is."""

import os
from functools import cache
from typing import TYPE_CHECKING

from lsdbs.errors import LsdbsError

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm

# As set by Open MPI, by MPICH and Intel MPI, and by srun. The first that is set counts, since
# mpirun may itself run inside a Slurm step.
_SIZE_VARIABLES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS")


@cache
def world() -> "Intracomm | None":
    variable = _size_variable()
    if variable is None or os.environ[variable] == "1":
        return None
    launched = f"{os.environ[variable]} ranks were launched ({variable})"
    if "OMPI_MCA_mpi_ft_enable" in os.environ:
        # With ULFM, the barrier in Open MPI's MPI_Finalize may wait for a dead rank for ever.
        os.environ.setdefault("OMPI_MCA_async_mpi_finalize", "1")
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError):
        raise LsdbsError(
            f"{launched}, but no MPI library was found; load your site's, or install lsdbs[mpich]"
        ) from None
    if MPI.COMM_WORLD.size == 1:
        raise LsdbsError(
            f"{launched}, but they are not connected: the launcher does not match"
            f" {MPI.get_vendor()[0]}; use its own mpiexec, or the right `srun --mpi`"
        )
    return MPI.COMM_WORLD


def is_launched() -> bool:
    return _size_variable() is not None


def _size_variable() -> str | None:
    return next((name for name in _SIZE_VARIABLES if os.environ.get(name)), None)


def is_leader() -> bool:
    ranks = world()
    return ranks is None or ranks.rank == 0


def describe_mpi() -> str:
    """Names the MPI library. A child process loads it, since that can abort without a launcher."""
    import subprocess
    import sys

    script = (
        "import mpi4py; mpi4py.rc.initialize = False; from mpi4py import MPI;"
        "name, version = MPI.get_vendor(); print(name, '.'.join(map(str, version)))"
    )
    child = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    return child.stdout.strip() if child.returncode == 0 else "none found"
