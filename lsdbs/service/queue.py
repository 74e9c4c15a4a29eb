"""Which waiting jobs start next."""

from collections.abc import Mapping, Sequence

from lsdbs.service.work import Size

_OVERTAKING = 4  # a job starts beside others that each cost this many times as much
_MOST_RUNNING = 8
_SHARED_RESIDUES = 8192  # more would only keep the first of them waiting
_MOST_SHARING = 32


def next_group(waiting: Mapping[str, Size], running: Sequence[float]) -> list[str]:
    """The oldest job that may start, with those that share its pass. `running` are costs."""
    dearest = min(running, default=float("inf")) / _OVERTAKING
    eligible = {job: size for job, size in waiting.items() if size.cost <= dearest}
    if not eligible or len(running) >= _MOST_RUNNING:
        return []
    (first, own), *others = eligible.items()
    group, residues = [first], own.residues
    for job, size in others:
        fits = residues + size.residues <= _SHARED_RESIDUES and len(group) < _MOST_SHARING
        if fits and size.company == own.company:
            group.append(job)
            residues += size.residues
    return group
