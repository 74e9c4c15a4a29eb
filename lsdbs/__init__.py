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
    "DomainHit",
    "DomainHits",
    "Hit",
    "Interaction",
    "Interactions",
    "LsdbsError",
    "OpenDatabase",
    "ReadHit",
    "ReadHits",
    "SearchResults",
    "Session",
    "UsageError",
    "__version__",
    "a3m",
    "align",
    "demux",
    "distance",
    "epistasis",
    "export",
    "getseq",
    "info",
    "makedb",
    "msa",
    "read_results",
    "search",
    "selftest",
    "serve",
]

if _TYPE_CHECKING:
    from lsdbs.analyses.distances.results import Distances
    from lsdbs.analyses.epistasis.results import Interaction, Interactions
    from lsdbs.analyses.hmm.results import DomainHit, DomainHits
    from lsdbs.analyses.msa.results import Alignment
    from lsdbs.analyses.reads.results import ReadHit, ReadHits
    from lsdbs.analyses.search.results import Hit, SearchResults
    from lsdbs.analyses.search.subjects import OpenDatabase
    from lsdbs.api.a3m import a3m
    from lsdbs.api.align import align
    from lsdbs.api.demux import demux
    from lsdbs.api.distance import distance
    from lsdbs.api.epistasis import epistasis
    from lsdbs.api.export import export, read_results
    from lsdbs.api.getseq import getseq
    from lsdbs.api.info import info
    from lsdbs.api.makedb import makedb
    from lsdbs.api.msa import msa
    from lsdbs.api.search import search
    from lsdbs.api.selftest import selftest
    from lsdbs.api.serve import serve
    from lsdbs.api.session import Session
else:
    # Each name is loaded when it is first used, so that a command does not wait for the others.
    _HOMES = {
        "Alignment": "analyses.msa.results",
        "Distances": "analyses.distances.results",
        "DomainHit": "analyses.hmm.results",
        "DomainHits": "analyses.hmm.results",
        "Hit": "analyses.search.results",
        "Interaction": "analyses.epistasis.results",
        "Interactions": "analyses.epistasis.results",
        "OpenDatabase": "analyses.search.subjects",
        "ReadHit": "analyses.reads.results",
        "ReadHits": "analyses.reads.results",
        "SearchResults": "analyses.search.results",
        "Session": "api.session",
        "read_results": "api.export",
    }

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'lsdbs' has no attribute {name!r}")
        return getattr(_import_module(f"lsdbs.{_HOMES.get(name, f'api.{name}')}"), name)

    def __dir__() -> list[str]:
        return __all__
