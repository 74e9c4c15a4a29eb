"""What makes a hit, and how hits are ranked."""

import logging
import math
import re
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.errors import UsageError
from lsdbs.formats.wording import either
from lsdbs.scoring.scheme import Scoring
from lsdbs.scoring.statistics import supported_gap_costs

log = logging.getLogger("lsdbs")

_USUAL_RELATIVES = 2000
DEFAULT_TOP = 500
DEFAULT_EVALUE = 10.0
DEFAULT_INCLUSION = 0.005
DEFAULT_WINDOW = 80, 120
MODES = ("local", "global", "hybrid")
RANKINGS = ("score", "evalue", "global")
_LARGEST_COUNT = 10**18
_MOST_ITERATIONS = 100
_WINDOW = re.compile(
    r"\s*([0-9]{1,6})\s*%?\s*(?:[-,:\N{EN DASH}\s]|\.\.|to)\s*([0-9]{1,6})\s*%?\s*"
)


@dataclass(frozen=True)
class Options:
    """All that decides the result, beside the sequences."""

    scoring: Scoring
    top: int = DEFAULT_TOP  # 0 for all
    evalue: float = DEFAULT_EVALUE
    db_size: int | None = None  # None until the database is open
    rank_by: str = "score"
    keep_ties: bool = False
    mode: str = "local"
    window: tuple[int, int] = DEFAULT_WINDOW  # in percent of a query's length
    iterations: int = 1
    inclusion_evalue: float = DEFAULT_INCLUSION
    composition: bool = False

    @classmethod
    def choose(cls, scoring: Scoring, have_matrices: bool, **given: Any) -> Self:
        """Checks what a user gave. An option that is None gets a default that suits the rest."""
        given = {name: value for name, value in given.items() if value is not None}
        given |= {name: check(given[name]) for name, check in _CHECKS.items() if name in given}
        options = cls(scoring, **given)
        options._refuse_contradictions(given)
        if options.ranks_globally or scoring.statistics is None:
            if not options.ranks_globally and "evalue" not in given:
                log.warning("E-values print as NA and cut nothing: %s", _no_statistics(scoring))
            return replace(options, evalue=math.inf)
        return replace(
            options,
            inclusion_evalue=min(options.inclusion_evalue, options.evalue),
            composition=given.get("composition", have_matrices or options.iterations > 1),
        )

    @property
    def usual_hits(self) -> float:
        """Of a query, when only --evalue limits them."""
        return _USUAL_RELATIVES + self.evalue

    @property
    def ranks_globally(self) -> bool:
        return "global" in (self.mode, self.rank_by)

    @property
    def rank_field(self) -> str:
        """Of a HIT, whose score is the kind that ranks it."""
        return "evalue" if self.rank_by == "evalue" else "score"

    def scores_globally(
        self, query_lengths: NDArray[np.integer], subject_lengths: NDArray[np.integer]
    ) -> NDArray[np.bool_]:
        """Which pairs have a global score."""
        queries, subjects = np.broadcast_arrays(
            query_lengths, 100 * subject_lengths.astype(np.int64)
        )
        if self.mode != "hybrid":
            return np.full(subjects.shape, self.mode == "global")
        low, high = self.window
        return np.asarray((low * queries <= subjects) & (subjects <= high * queries))

    def settings(self) -> dict[str, Any]:
        """All but the scoring."""
        return {field.name: getattr(self, field.name) for field in fields(self)[1:]}

    def identity(self) -> dict[str, object]:
        """For a checkpoint."""
        return self.scoring.identity() | {
            _flag(name): ("off", "on")[value] if isinstance(value, bool) else value
            for name, value in self.settings().items()
        }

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
        for option in filter(needs_evalues.get, needs_evalues):
            if self.mode == "global":
                raise UsageError(f"{option} cannot be applied: --mode global has no E-values")
            if self.rank_by == "global":
                raise UsageError(
                    f"{option} cannot be applied: with --rank-by global, only --top cuts"
                )
            if self.scoring.statistics is None:
                raise UsageError(f"{option} cannot be applied: {_no_statistics(self.scoring)}")


def _count(name: str, least: int, most: int, meaning: str) -> Any:
    def check(number: float) -> int:
        if not (least <= number <= most and number == int(number)):  # so 1e3 will do
            raise UsageError(f"{_flag(name)} must be {meaning}, not {number}")
        return int(number)

    return check


def _evalue(name: str) -> Any:
    def check(number: float) -> float:
        if not float(number) >= 0:
            raise UsageError(f"{_flag(name)} must be 0 or more, or inf for no cut, not {number}")
        return float(number)

    return check


def _one_of(name: str, choices: tuple[str, ...]) -> Any:
    def check(choice: str) -> str:
        if choice not in choices:
            raise UsageError(f"{_flag(name)} must be {either(choices)}, not {choice!r}")
        return choice

    return check


def _window(window: str | tuple[int, int]) -> tuple[int, int]:
    text = (
        "-".join(str(each).removesuffix(".0") for each in window)
        if isinstance(window, tuple | list)
        else str(window)
    )
    if not (match := _WINDOW.fullmatch(text)) or int(match[1]) > int(match[2]):
        raise UsageError(f"--window must be two whole percentages, such as 80-120, not {text!r}")
    return int(match[1]), int(match[2])


_CHECKS = {
    "top": _count("top", 0, _LARGEST_COUNT, "a number of hits, or 0 for all"),
    "db_size": _count("db_size", 1, _LARGEST_COUNT, "a number of residues"),
    "iterations": _count("iterations", 1, _MOST_ITERATIONS, f"from 1 to {_MOST_ITERATIONS}"),
    "evalue": _evalue("evalue"),
    "inclusion_evalue": _evalue("inclusion_evalue"),
    "mode": _one_of("mode", MODES),
    "rank_by": _one_of("rank_by", RANKINGS),
    "window": _window,
    "keep_ties": bool,
    "composition": bool,
}


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _no_statistics(scoring: Scoring) -> str:
    twin = scoring.matrix.built_in_twin()
    if twin is None:
        return f"there are no statistics for the matrix {scoring.matrix.name}"
    return (
        f"{twin} has no statistics for the gap costs {scoring.gap_open}/{scoring.gap_extend},"
        f" only for {', '.join(supported_gap_costs(twin))}"
    )
