"""The options of a search: what makes a hit, and how hits are ranked."""

import logging
import math
import re
from collections.abc import Mapping, Set
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.options import (
    ScoredOptions,
    gap_extend_option,
    gap_open_option,
    matrix_option,
    percentage,
)
from lsdbs.analyses.search.filters import Taxids
from lsdbs.errors import UsageError
from lsdbs.formats.alphabet import LETTERS
from lsdbs.formats.files import PathLike
from lsdbs.formats.translation import GENETIC_CODES
from lsdbs.kernels.thinning import Thinning
from lsdbs.options import Range, Scope, option
from lsdbs.scoring.scheme import Scoring, load_scoring
from lsdbs.scoring.statistics import supported_gap_costs

log = logging.getLogger("lsdbs")

INCLUSION_IS_UNUSED = (
    "--inclusion-evalue needs --iterations of 2 or more, or else an a3m and no --evalue"
)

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


def _genetic_code(number: Any) -> int:
    meaning = "one of NCBI's tables: 1 to 6, 9 to 16, or 21 to 33"
    if (code := int(Range(1, 99, meaning, whole=True)(number))) not in GENETIC_CODES:
        raise ValueError(meaning)
    return code


def _least_percentage(what: str) -> Any:
    return option(0.0, f"The least {what}.", "PERCENT", check=percentage)


def max_identity_option(default: float) -> Any:
    help = "In an a3m, drop the rows that are more identical to another."
    return option(default, help, "PERCENT", check=percentage)


def diversity_option(default: int) -> Any:
    help = "In an a3m, the varied rows that suffice for a position; 0 for all."
    return option(default, help, "N", check=Range(0, 10**9, whole=True))


@dataclass(frozen=True, eq=False)
class Options(ScoredOptions):
    a3m_evalue: float = math.inf  # the highest of a hit in an a3m; `choose` derives it

    top: int = option(
        500,
        "Subjects per query; 0 for all.",
        "N",
        check=Range(0, 1e18, "a number of hits, or 0 for all", whole=True),
    )
    evalue: float = option(
        10.0, "The highest E-value; inf for no cut. [10]", "X", check=_EVALUE, automatic=True
    )
    db_size: int | None = option(
        None,
        "The database's size for E-values; with profile HMMs, in sequences. [what is searched]",
        "RESIDUES",
        check=Range(1, 1e18, "a number of residues", whole=True),
        accepts=float,
    )
    rank_by: str = option(
        "score",
        "The order of a query's hits. score is the bit score, and raw the uncorrected one.",
        choices=("score", "evalue", "global", "raw"),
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
        "The highest E-value of a hit that a PSSM learns from, or an a3m holds. [0.005]",
        "X",
        check=_EVALUE,
        automatic=True,
    )
    composition: bool = option(
        False,
        "Correct bit scores and E-values for biased composition. [on]",
        automatic=True,
    )
    save_pssm: PathLike | None = option(
        None, "Write each query's last PSSM, as PSI-BLAST does.", "FILE|FOLDER", scope=Scope.LOCAL
    )
    query_format: str | None = option(
        None,
        "What the queries are. [by their extension, or sequences]",
        choices=("sequences", "pssm", "alignment", "hmm"),
        scope=Scope.SERVED,
    )
    cutoffs: str | None = option(
        None,
        "With profile HMMs, use each model's own cut-offs of this kind in place of E-values.",
        choices=("gathering", "trusted", "noise"),
        scope=Scope.LOCAL,
    )
    query_type: str = option(
        "auto",
        "dna is translated in six frames. [auto: dna if the queries clearly are]",
        choices=("auto", "protein", "dna"),
    )
    genetic_code: int = option(1, "NCBI's number of the genetic code.", "N", check=_genetic_code)
    max_hsps: int = option(
        1,
        "Alignments per subject, which share no pair of residues; 0 for all.",
        "N",
        check=Range(0, 2**31 - 1, "a number of HSPs, or 0 for all", whole=True),
    )
    min_identity: float = _least_percentage("identity of a subject's first HSP")
    min_query_coverage: float = _least_percentage("part of the query that the first HSP spans")
    min_subject_coverage: float = _least_percentage("part of the subject that the first HSP spans")
    filter_hsps: bool = option(False, "Apply those three filters to a subject's further HSPs too.")
    no_self: bool = option(False, "Leave out the subject that has the query's id and residues.")
    top_per_region: bool = option(
        False, "Apply --top to each stretch of the query, such as each gene of a contig."
    )
    all_against_all: bool = option(
        False,
        "Search one set against itself, and score each pair only once.",
        scope=Scope.RECORDED,
    )
    reciprocal: bool = option(
        False,
        "Report only the pairs of which each is the other's best hit.",
        scope=Scope.RECORDED,
    )
    max_identity: float = max_identity_option(100.0)
    diversity: int = diversity_option(0)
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
        if "cutoffs" in given:
            raise UsageError("--cutoffs needs profile HMMs as the queries")
        costs = given.get("gap_open"), given.get("gap_extend")
        options = cls(scoring := load_scoring(given.get("matrix", cls.matrix), *costs), **given)
        options._refuse_contradictions(given)
        if options.is_translated:
            options._refuse_for_dna(have_profiles)
        if options.is_mirrored:
            options._refuse_one_way_options(have_profiles)
        if options.reciprocal:
            options = replace(options, top=1)
        if options.ranks_globally or scoring.statistics is None:
            if not options.ranks_globally and "evalue" not in given:
                log.warning("E-values print as NA and cut nothing: %s", _no_statistics(scoring))
            return replace(options, evalue=math.inf)
        inclusion = min(options.inclusion_evalue, options.evalue)
        return replace(
            options,
            a3m_evalue=math.inf if "evalue" in given else inclusion,
            inclusion_evalue=inclusion,
            composition=given.get("composition", True),
        )

    def for_queries(self, query_type: str) -> Self:
        """Returns the options for queries that have turned out to be `dna` or `protein`."""
        if query_type == "dna":
            self._refuse_for_dna(False)
        elif self.genetic_code != 1:
            raise UsageError("--genetic-code needs DNA, but the queries are read as proteins")
        return replace(self, query_type=query_type)

    def check_queries(self, letters: Set[str], source: str) -> None:
        """Raises if the matrix cannot score the queries, which have these letters."""
        self.scoring.check_letters({*LETTERS} if self.is_translated else letters, source)

    def unfiltered(self) -> Self:
        """Returns the options without those that `filters_hits` stands for."""
        loose = replace(self, min_identity=0, min_query_coverage=0, min_subject_coverage=0)
        return replace(loose, no_self=False, top_per_region=False)

    def identity(self) -> dict[str, object]:
        return super().identity() | {"a3m within E": self.a3m_evalue}

    @property
    def is_translated(self) -> bool:
        return self.query_type == "dna"

    @property
    def is_mirrored(self) -> bool:
        """Tells whether a pair is scored once for both directions."""
        return self.all_against_all or self.reciprocal

    @property
    def thinning(self) -> Thinning:
        return Thinning(self.max_identity, self.diversity)

    @property
    def has_minimums(self) -> bool:
        return any((self.min_identity, self.min_query_coverage, self.min_subject_coverage))

    @property
    def ranks_by_alignments(self) -> bool:
        """Tells whether a hit has to be aligned before it is known to be among the best."""
        return self.has_minimums or self.top_per_region

    @property
    def filters_hits(self) -> bool:
        return self.ranks_by_alignments or self.no_self

    @property
    def usual_hits(self) -> float:
        """Returns about how many hits a query has if only the E-value limits them."""
        return _USUAL_RELATIVES + self.evalue

    @property
    def ranks_globally(self) -> bool:
        return "global" in (self.mode, self.rank_by)

    @property
    def rank_fields(self) -> list[str]:
        """Returns the fields of a HIT that rank it, in turn. Its score is of the kind that does."""
        is_corrected = self.composition and self.rank_by != "raw"
        return [*["evalue"] * (self.rank_by == "evalue"), *["corrected"] * is_corrected, "score"]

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
        if given.get("inclusion_evalue", 0) > self.evalue:
            raise UsageError(
                f"--inclusion-evalue cannot be above --evalue, which is {self.evalue:g}"
            )
        if {"inclusion_evalue", "evalue"} <= given.keys() and self.iterations == 1:
            raise UsageError(INCLUSION_IS_UNUSED)
        if self.top_per_region and (self.keep_ties or not self.top):
            raise UsageError("--top-per-region needs a --top above 0, and takes no --keep-ties")
        if self.filter_hsps and not self.has_minimums:
            raise UsageError("--filter-hsps needs a least identity or coverage")
        if self.max_hsps != 1 and self.mode != "local":
            raise UsageError("--max-hsps needs --mode local")
        if self.ranks_globally and self.ranks_by_alignments:
            raise UsageError("identity, coverage and --top-per-region need hits that rank locally")
        needs_evalues = {
            "--evalue": given.get("evalue", math.inf) < math.inf,
            "--rank-by evalue": self.rank_by == "evalue",
            "--iterations": self.iterations > 1,
            "--inclusion-evalue": "inclusion_evalue" in given,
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

    def _refuse_one_way_options(self, have_profiles: bool) -> None:
        own = "--reciprocal" if self.reciprocal else "--all-against-all"
        if not (matrix := self.scoring.matrix).is_symmetric:
            raise UsageError(f"{own} needs a symmetric matrix, and {matrix.name} is not")
        if self.reciprocal and self.top not in (1, Options.top):
            raise UsageError("--reciprocal keeps only the best hit, so it takes no --top")
        one_way = {
            "PSSMs and alignments as queries": have_profiles,
            "--iterations": self.iterations > 1,
            "--mode global": self.mode == "global",
            "--rank-by global": self.rank_by == "global",
            "--top-per-region": self.top_per_region,
            "--all-against-all": self.all_against_all and self.reciprocal,
        }
        for what in filter(one_way.get, one_way):
            raise UsageError(f"{what} cannot be used with {own}")

    def _refuse_for_dna(self, have_profiles: bool) -> None:
        for_proteins = {
            "PSSMs and alignments as queries": have_profiles,
            "--iterations": self.iterations > 1,
            f"--mode {self.mode}": self.mode != "local",
            "--save-pssm": self.save_pssm is not None,
            "--plot": self.plot is not None,
            "--all-against-all": self.all_against_all,
            "--reciprocal": self.reciprocal,
        }
        for what in filter(for_proteins.get, for_proteins):
            raise UsageError(f"{what} cannot be used with DNA, which is translated in six frames")


def _no_statistics(scoring: Scoring) -> str:
    twin = scoring.matrix.equivalent_built_in()
    if twin is None:
        return f"there are no statistics for the matrix {scoring.matrix.name}"
    return (
        f"{twin} has no statistics for the gap costs {scoring.gap_open}/{scoring.gap_extend},"
        f" only for {', '.join(supported_gap_costs(twin))}"
    )
