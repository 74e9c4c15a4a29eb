"""Tells a caller what fraction of the work is done."""

from collections.abc import Callable

Progress = Callable[[float], None]


def unwatched(done: float) -> None:
    pass


def stage(progress: Progress, before: float, after: float) -> Progress:
    """Returns a callback for a part of the work that takes `progress` between two fractions."""
    return lambda done: progress(before * (1 - done) + after * done)


def rising(progress: Progress) -> Progress:
    """Returns a progress that never falls, for jobs that run side by side and report in turns."""
    shown = 0.0

    def advance(done: float) -> None:
        nonlocal shown
        progress(shown := max(shown, done))

    return advance
