"""Telling a caller what fraction of the work is done."""

from collections.abc import Callable

Progress = Callable[[float], None]


def unwatched(done: float) -> None:
    pass


def stage(progress: Progress, before: float, after: float) -> Progress:
    """For the part of the work that takes `progress` from one fraction to another."""
    return lambda done: progress(before * (1 - done) + after * done)
