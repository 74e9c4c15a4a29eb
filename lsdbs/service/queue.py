"""Chooses the waiting jobs that start next."""

from collections.abc import Mapping, Sequence

from lsdbs.service.work import Estimate

_OVERTAKING = 4  # a job starts beside others that each cost this many times as much
_MOST_RUNNING = 8
_SHARED_RESIDUES = 8192  # more would only keep the first of them waiting
_MOST_SHARING = 32


def next_group(waiting: Mapping[str, Estimate], running: Sequence[float]) -> list[str]:
    """Returns the oldest job that may start, and those that share its pass.

    `running` has the cost of each pass that is under way.
    """
    dearest = min(running, default=float("inf")) / _OVERTAKING
    eligible = {job: estimate for job, estimate in waiting.items() if estimate.cost <= dearest}
    if not eligible or len(running) >= _MOST_RUNNING:
        return []
    (first, own), *others = eligible.items()
    group, residues = [first], own.residues
    for job, estimate in others:
        fits = residues + estimate.residues <= _SHARED_RESIDUES and len(group) < _MOST_SHARING
        if fits and estimate.batch_key == own.batch_key:
            group.append(job)
            residues += estimate.residues
    return group
