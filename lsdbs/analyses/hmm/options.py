"""Declares the options of a search with profile HMMs, which are HMMER's own flags."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from lsdbs import options
from lsdbs.analyses.hmm.flags import CUTOFFS, PROGRAMS, Flags
from lsdbs.analyses.search.options import Options as SearchOptions
from lsdbs.errors import UsageError
from lsdbs.options import option

# The options of `search` that apply to models.
_APPLICABLE = {
    *("top", "evalue", "inclusion_evalue", "db_size", "cutoffs", "query_format", "sieve"),
    *("taxids", "exclude_taxids", "taxonomy", "ids"),
}


@dataclass(frozen=True, eq=False)
class Options(options.Options):
    program: str = option("hmmsearch", "Whose results are made.", choices=PROGRAMS)
    flags: str = option("", "Its flags that decide the hits, as on a command line.")

    @classmethod
    def of_search(cls, arguments: Mapping[str, Any]) -> Self:
        """Returns the flags of hmmsearch that the arguments of `search` stand for."""
        given = SearchOptions.given(arguments)
        for each in SearchOptions.declared():
            if each.name not in _APPLICABLE and given.get(each.name, each.default) != each.default:
                raise UsageError(f"{each.flag} does not apply to profile HMMs")
        flags = {"--seq_limit": given.get("top") or None, "-Z": given.get("db_size")}
        evalues = {name: given[name] for name in ("evalue", "inclusion_evalue") if name in given}
        for name, evalue in evalues.items():
            if "cutoffs" in given:
                raise UsageError(f"give --cutoffs or --{name.replace('_', '-')}, but not both")
            if not evalue:
                raise UsageError(f"--{name.replace('_', '-')} must be above 0 for profile HMMs")
        flags["-E"] = evalues.get("evalue")
        if (inclusion := evalues.get("inclusion_evalue")) is not None:
            flags |= {"--incE": inclusion, "--incdomE": inclusion, "--domE": max(inclusion, 10)}
        texts = {name: repr(value) for name, value in flags.items() if value is not None}
        texts |= {name: "" for name, kind in CUTOFFS.items() if kind == given.get("cutoffs")}
        return cls(flags=Flags("hmmsearch", texts).deciding())

    @cached_property
    def chosen(self) -> Flags:
        flags, others = Flags.parse(self.program, self.flags.split())
        if others or len(flags.deciding().split()) < len(self.flags.split()):
            raise UsageError(f"{self.flags!r} has more than the flags that decide the hits")
        return flags

    @property
    def scans(self) -> bool:
        """Whether the sequences are the queries, and the models their targets."""
        return self.program == "hmmscan"

    @property
    def iterates(self) -> bool:
        return self.program == "jackhmmer"

    @property
    def builds_models(self) -> bool:
        return self.program in ("jackhmmer", "phmmer")

    @property
    def cutoffs(self) -> str | None:
        """Returns which of the models' own cut-offs apply, if any do."""
        return next((kind for name, kind in CUTOFFS.items() if self.chosen[name]), None)

    @property
    def filter_thresholds(self) -> list[float]:
        """Returns the highest P-values that pass the MSV, Viterbi and Forward filters."""
        names = "--F1", "--F2", "--F3"
        return [1.0 if self.chosen["--max"] else min(self.chosen[name], 1.0) for name in names]

    @property
    def has_bias_filter(self) -> bool:
        return not (self.chosen["--max"] or self.chosen["--nobias"])
