"""How long tasks and leases take. None of this changes a result."""

import math

SAMPLE_SECONDS = 0.02  # the sample test ends with the first task that takes this long

LONGEST_TASK = 0.5  # seconds: fills a GPU, and lets a run stop promptly
SHORTEST_TASK = 0.01  # a hundred times what Python spends on a task

GPU_THREADS_PER_CPU = 128  # that together are about as fast as a CPU thread with its vectors
GPU_START = 0.5  # seconds, for a context and the trials; less work is left to the CPUs
HELPER_COST = 2e-3  # seconds that a CPU thread's tasks keep a GPU's feeder from the interpreter

# A lease is the part of its share that a rank has been handed. The rest can still be taken over.
LONGEST_LEASE = 1.0
SHORTEST_LEASE = 0.02
LEASES_HELD = 2  # so that no device waits for the master
_MASTER_SECONDS = 5e-4  # about what it costs the master to start a rank, or to lease to one

# Between analyses of different priorities, as in the service.
SHARED_LEASE = 0.1  # the longest lease, and so the longest task that a more urgent job waits for
GRACE = 1.0  # a task that cannot be cut, such as one pair of giants, is halted after this wait
PATIENCE, TURN = 3.0, 0.5  # a job that has waited so long goes first for so long


def lease_limits(ranks: int) -> tuple[float, float]:
    """Returns the shortest and the longest lease with which the master keeps up with the ranks."""
    turn = ranks * _MASTER_SECONDS
    return max(SHORTEST_LEASE, turn), max(LONGEST_LEASE, 4 * turn)


def useful_ranks(seconds: float) -> int:
    """Returns the ranks for so many thread-seconds. More would cost more time than they save."""
    return math.ceil(min(seconds / SHORTEST_TASK, math.sqrt(seconds / _MASTER_SECONDS)))


def guided(seconds_left: float, parts: int, shortest: float, longest: float) -> float:
    """Returns a piece's seconds. Pieces shrink near the end, so that all finish together."""
    return min(max(seconds_left / parts, shortest), longest)
