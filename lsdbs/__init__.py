"""Exact sequence search and multiple alignment on SIMD threads, GPUs and MPI clusters.

The names here are the whole public API. The modules below may change in any release.
"""

from lsdbs.commands.align import align
from lsdbs.commands.demux import demux
from lsdbs.commands.distance import distance
from lsdbs.commands.epistasis import epistasis
from lsdbs.commands.export import export, read_results
from lsdbs.commands.info import info
from lsdbs.commands.makedb import makedb
from lsdbs.commands.msa import msa
from lsdbs.commands.search import search
from lsdbs.distances.results import Distances
from lsdbs.epistasis.results import Interactions
from lsdbs.errors import LsdbsError, UsageError
from lsdbs.msa.results import Alignment
from lsdbs.reads.results import ReadHits
from lsdbs.search.results import SearchResults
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
]
