"""The options of a search: what makes a hit, and how hits are ranked."""

import logging
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.options import ScoredOptions, gap_extend_option, gap_open_option, matrix_option
from lsdbs.analyses.search.filters import Taxids
from lsdbs.errors import UsageError
from lsdbs.formats.files import PathLike
from lsdbs.options import Range, Scope, option
from lsdbs.scoring.scheme import Scoring, load_scoring
from lsdbs.scoring.statistics import supported_gap_costs

log = logging.getLogger("lsdbs")

_USUAL_RELATIVES = 2000
_EVALUE = Range(0, math.inf, "0 or more, or inf for no cut")
_TAXA: dict[str, Any] = {
    "scope": Scope.SERVED,
    "multiple": True,
    "accepts": list[int | str] | int | str,
}
_WINDOW = re.compile(
    r"\s*([0-9]{1,6})\s*%?\s*(?:[-,:\N{EN DASH}\s]|\.\.|to)\s*([0-9]{1,6})\s*%?\s*"
)


def _parse_window(window: str | tuple[int, int]) -> tuple[int, int]:
    ends = window if isinstance(window, tuple | list) else [window]
    match = _WINDOW.fullmatch("-".join(str(each).removesuffix(".0") for each in ends))
    if not match or int(match[1]) > int(match[2]):
        raise ValueError("two whole percentages, such as 80-120")
    return int(match[1]), int(match[2])


@dataclass(frozen=True, eq=False)
class Options(ScoredOptions):
    top: int = option(
        500,
        "Hits per query; 0 for all.",
        "N",
        check=Range(0, 1e18, "a number of hits, or 0 for all", whole=True),
    )
    evalue: float = option(
        10.0, "The highest E-value; inf for no cut. [10]", "X", check=_EVALUE, automatic=True
    )
    db_size: int | None = option(
        None,
        "The database's size, for E-values. [that of what is searched]",
        "RESIDUES",
        check=Range(1, 1e18, "a number of residues", whole=True),
        accepts=float,
    )
    rank_by: str = option(
        "score", "The order of a query's hits.", choices=("score", "evalue", "global")
    )
    keep_ties: bool = option(False, "Also keep all that tie with the last hit.")
    mode: str = option(
        "local",
        "hybrid adds global scores to the local hits.",
        choices=("local", "global", "hybrid"),
    )
    window: tuple[int, int] = option(
        (80, 120),
        "The lengths that hybrid scores globally, in percent of the query's. [80-120]",
        "LOW-HIGH",
        check=_parse_window,
        automatic=True,
        accepts=tuple[int, int] | str,
    )
    plot: PathLike | None = option(
        None, "Draw scores against lengths: .png, .svg or .pdf.", "FILE", scope=Scope.LOCAL
    )
    iterations: int = option(
        1,
        "Search again with a PSSM of the hits, N rounds at most.",
        "N",
        check=Range(1, 100, "from 1 to 100", whole=True),
    )
    inclusion_evalue: float = option(
        0.005,
        "The highest E-value of a hit that a PSSM learns from. [0.005]",
        "X",
        check=_EVALUE,
        automatic=True,
    )
    composition: bool = option(
        False,
        "Correct E-values for biased composition. [only with iterations or PSSMs]",
        automatic=True,
    )
    save_pssm: PathLike | None = option(
        None, "Write each query's last PSSM, as PSI-BLAST does.", "FILE|FOLDER", scope=Scope.LOCAL
    )
    query_format: str | None = option(
        None,
        "What the queries are. [by their extension, or sequences]",
        choices=("sequences", "pssm", "alignment"),
        scope=Scope.SERVED,
    )
    taxids: Taxids = option(None, "Search only these taxa.", "N,N...", **_TAXA)
    exclude_taxids: Taxids = option(None, "Leave these taxa out.", "N,N...", **_TAXA)
    taxonomy: PathLike | None = option(
        None, "NCBI's nodes.dmp, to give taxa their descendants.", "FILE", scope=Scope.LOCAL
    )
    ids: PathLike | None = option(
        None, "Search only the sequences that this file lists.", "FILE", scope=Scope.UPLOADED
    )
    matrix: PathLike = matrix_option("BLOSUM62")
    gap_open: int | None = gap_open_option()
    gap_extend: int | None = gap_extend_option()
    sieve: bool = option(
        True, "Rule pairs out by a quick bound. The hits are the same.", scope=Scope.SERVED
    )

    @classmethod
    def choose(cls, arguments: Mapping[str, Any], have_profiles: bool = False) -> Self:
        """Checks what a user gave. An option that is None gets a default that suits the rest."""
        given = cls.given(arguments)
        costs = given.get("gap_open"), given.get("gap_extend")
        options = cls(scoring := load_scoring(given.get("matrix", cls.matrix), *costs), **given)
        options._refuse_contradictions(given)
        if options.ranks_globally or scoring.statistics is None:
            if not options.ranks_globally and "evalue" not in given:
                log.warning("E-values print as NA and cut nothing: %s", _no_statistics(scoring))
            return replace(options, evalue=math.inf)
        return replace(
            options,
            inclusion_evalue=min(options.inclusion_evalue, options.evalue),
            composition=given.get("composition", have_profiles or options.iterations > 1),
        )

    @property
    def usual_hits(self) -> float:
        """Returns about how many hits a query has if only the E-value limits them."""
        return _USUAL_RELATIVES + self.evalue

    @property
    def ranks_globally(self) -> bool:
        return "global" in (self.mode, self.rank_by)

    @property
    def rank_field(self) -> str:
        """Returns the field of a HIT that ranks it. Its score is of the kind that does."""
        return "evalue" if self.rank_by == "evalue" else "score"

    def scores_globally(
        self, query_lengths: NDArray[np.integer], subject_lengths: NDArray[np.integer]
    ) -> NDArray[np.bool_]:
        """Tells which pairs have a global score."""
        queries, subjects = np.broadcast_arrays(
            query_lengths, 100 * subject_lengths.astype(np.int64)
        )
        if self.mode != "hybrid":
            return np.full(subjects.shape, self.mode == "global")
        low, high = self.window
        return np.asarray((low * queries <= subjects) & (subjects <= high * queries))

    def _refuse_contradictions(self, given: dict[str, Any]) -> None:
        if self.rank_by == "global" and self.mode == "local":
            raise UsageError("--rank-by global needs --mode hybrid or --mode global")
        if "window" in given and self.mode != "hybrid":
            raise UsageError("--window needs --mode hybrid")
        if "inclusion_evalue" in given and self.iterations == 1:
            raise UsageError("--inclusion-evalue needs --iterations of 2 or more")
        if given.get("inclusion_evalue", 0) > self.evalue:
            raise UsageError(
                f"--inclusion-evalue cannot be above --evalue, which is {self.evalue:g}"
            )
        needs_evalues = {
            "--evalue": given.get("evalue", math.inf) < math.inf,
            "--rank-by evalue": self.rank_by == "evalue",
            "--iterations": self.iterations > 1,
            "--composition": self.composition,
            "--db-size": self.mode == "global" and "db_size" in given,
        }
        for flag in filter(needs_evalues.get, needs_evalues):
            if self.mode == "global":
                raise UsageError(f"{flag} cannot be applied: --mode global has no E-values")
            if self.rank_by == "global":
                raise UsageError(
                    f"{flag} cannot be applied: with --rank-by global, only --top cuts"
                )
            if self.scoring.statistics is None:
                raise UsageError(f"{flag} cannot be applied: {_no_statistics(self.scoring)}")


def _no_statistics(scoring: Scoring) -> str:
    twin = scoring.matrix.equivalent_built_in()
    if twin is None:
        return f"there are no statistics for the matrix {scoring.matrix.name}"
    return (
        f"{twin} has no statistics for the gap costs {scoring.gap_open}/{scoring.gap_extend},"
        f" only for {', '.join(supported_gap_costs(twin))}"
    )
