"""Declares the options of `a3m`, whose defaults are also those of the ColabFold routes."""

from dataclasses import dataclass

from lsdbs import options
from lsdbs.analyses.options import percentage
from lsdbs.analyses.search.options import diversity_option, max_identity_option
from lsdbs.formats.files import PathLike
from lsdbs.kernels.thinning import Thinning
from lsdbs.options import Range, Scope, option

METHODS = "pssms", "jackhmmer"


@dataclass(frozen=True, eq=False)
class Options(options.Options):
    environmental: PathLike | None = option(
        None, "A second database, for more rows.", "DATABASE", scope=Scope.LOCAL
    )
    pairing_database: PathLike | None = option(
        None, "Where a complex's chains are paired. [the main one]", "DATABASE", scope=Scope.LOCAL
    )
    pairing: str = option(
        "greedy",
        "Pair the taxa that two chains hit, or only those that all do.",
        choices=("greedy", "complete", "none"),
    )
    method: str = option(
        "pssms",
        "How the databases are searched; jackhmmer needs the extra hmmer.",
        choices=METHODS,
    )
    iterations: int = option(
        3,
        "The most rounds on the main database.",
        "N",
        check=Range(1, 100, "from 1 to 100", whole=True),
    )
    evalue: float = option(0.01, "The highest E-value of a row.", "X", check=Range(1e-300, 10))
    top: int = option(
        30_000, "The hits to choose from, in each database.", "N", check=Range(1, 10**6, whole=True)
    )
    min_query_coverage: float = option(
        0.0, "The least part of the chain that a row spans.", "PERCENT", check=percentage
    )
    max_identity: float = max_identity_option(95.0)
    diversity: int = diversity_option(3000)

    @property
    def thinning(self) -> Thinning:
        return Thinning(self.max_identity, self.diversity)
