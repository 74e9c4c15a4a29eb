"""Exact sequence search and multiple alignment on SIMD threads, GPUs and MPI clusters.

The names here are the whole public API. The modules below may change in any release.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from lsdbs.errors import LsdbsError, UsageError
from lsdbs.version import VERSION as __version__

__all__ = [
    "Alignment",
    "Distances",
    "Interactions",
    "LsdbsError",
    "ReadHits",
    "SearchResults",
    "UsageError",
    "__version__",
    "align",
    "demux",
    "distance",
    "epistasis",
    "export",
    "info",
    "makedb",
    "msa",
    "read_results",
    "search",
    "selftest",
    "serve",
]

if _TYPE_CHECKING:
    from lsdbs.commands.align import align
    from lsdbs.commands.demux import demux
    from lsdbs.commands.distance import distance
    from lsdbs.commands.epistasis import epistasis
    from lsdbs.commands.export import export, read_results
    from lsdbs.commands.info import info
    from lsdbs.commands.makedb import makedb
    from lsdbs.commands.msa import msa
    from lsdbs.commands.search import search
    from lsdbs.commands.selftest import selftest
    from lsdbs.commands.serve import serve
    from lsdbs.distances.results import Distances
    from lsdbs.epistasis.results import Interactions
    from lsdbs.msa.results import Alignment
    from lsdbs.reads.results import ReadHits
    from lsdbs.search.results import SearchResults
else:
    # Each name is loaded when it is first used, so that a command does not wait for the others.
    _HOMES = {
        "Alignment": "msa.results",
        "Distances": "distances.results",
        "Interactions": "epistasis.results",
        "ReadHits": "reads.results",
        "SearchResults": "search.results",
        "read_results": "commands.export",
    }

    # A package takes its name here when it is first imported, and would hide the function.
    for _name in ("epistasis", "msa", "search"):
        _import_module(f"lsdbs.{_name}")
        del globals()[_name]

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'lsdbs' has no attribute {name!r}")
        return getattr(_import_module(f"lsdbs.{_HOMES.get(name, f'commands.{name}')}"), name)

    def __dir__() -> list[str]:
        return __all__
