"""Ranks and devices that start once, for any number of calls."""

import inspect
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Concatenate, ParamSpec, Self, TypeVar

from lsdbs.analyses.search.subjects import OpenDatabase
from lsdbs.api.a3m import a3m
from lsdbs.api.align import align
from lsdbs.api.calls import session_cluster
from lsdbs.api.demux import demux
from lsdbs.api.distance import distance
from lsdbs.api.epistasis import epistasis
from lsdbs.api.msa import msa
from lsdbs.api.search import search
from lsdbs.database.blast import as_database
from lsdbs.formats.records import SequenceSource
from lsdbs.master.cluster import Cluster
from lsdbs.master.hardware import Resources
from lsdbs.options import naming_keywords

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


def _in_session(
    function: Callable[Arguments, Value],
) -> Callable[Concatenate["Session", Arguments], Value]:
    """Returns a public function as a method, which runs on its session's ranks."""

    @wraps(function)
    def method(self: "Session", /, *positional: Arguments.args, **named: Arguments.kwargs) -> Value:
        token = session_cluster.set(self._cluster)
        try:
            return function(*positional, **named)
        finally:
            session_cluster.reset(token)

    signature, fixed = inspect.signature(function), {each.name for each in fields(Resources)}
    kept = [each for each in signature.parameters.values() if each.name not in fixed]
    owner = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    method.__signature__ = signature.replace(parameters=[owner, *kept])  # type: ignore[attr-defined]
    return method


class Session:
    """Keeps the ranks, their devices and open databases from one call to the next.

    Its methods are the functions of the same names, but for `threads`, `device` and `memory`, which
    are the session's. Under MPI every rank makes the same calls.
    """

    @naming_keywords()
    def __init__(
        self, *, threads: int | None = None, device: str = "auto", memory: int | str | None = None
    ) -> None:
        self._cluster = Cluster(Resources(threads, device, memory))
        try:
            self._cluster.run(lambda master: None)  # so that a missing device is an error here
        except BaseException:
            self.close()
            raise

    def open(self, database: SequenceSource) -> OpenDatabase:
        """Opens a database, which may be BLAST's, FASTA or sequences, for many searches."""
        return self._cluster.run(
            lambda master: OpenDatabase._open(master, as_database(database, "database"))
        )

    def close(self, database: OpenDatabase | None = None) -> None:
        """Frees one open database, or else ends the session."""
        if database is None:
            self._cluster.close()
        else:
            self._cluster.release(database._resident)

    search = _in_session(search)
    distance = _in_session(distance)
    msa = _in_session(msa)
    a3m = _in_session(a3m)
    align = _in_session(align)
    demux = _in_session(demux)
    epistasis = _in_session(epistasis)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()
