"""Runs a public function's work: on a session's ranks, or on ranks that start for it alone."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

from lsdbs.errors import UsageError
from lsdbs.master.cluster import Cluster, run_on_cluster
from lsdbs.master.hardware import Resources
from lsdbs.master.master import Master

Value = TypeVar("Value")

session_cluster: ContextVar[Cluster | None] = ContextVar("session_cluster", default=None)


def run_analysis(
    lead: Callable[[Master], Value], threads: int | None, device: str, memory: int | str | None
) -> Value:
    resources = Resources(threads, device, memory)
    if (cluster := session_cluster.get()) is None:
        return run_on_cluster(lead, resources)
    if resources != Resources():
        raise UsageError("a Session has its threads, device and memory from the start")
    token = session_cluster.set(None)  # a function that `progress` calls is no part of the session
    try:
        return cluster.run(lead)
    finally:
        session_cluster.reset(token)
