"""Sends the warnings that a job's thread logs to that job, and not to the service's own log."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_warnings: ContextVar[list[str]] = ContextVar("warnings")


def _divert(record: logging.LogRecord) -> bool:
    if (warnings := _warnings.get(None)) is not None and record.levelno == logging.WARNING:
        warnings.append(record.getMessage())
    return warnings is None or record.levelno > logging.WARNING


@contextmanager
def gathered() -> Iterator[list[str]]:
    logging.getLogger("lsdbs").addFilter(_divert)
    token = _warnings.set(warnings := list[str]())
    try:
        yield warnings
    finally:
        _warnings.reset(token)
