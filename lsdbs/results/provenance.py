"""What made a result, and what each kind of result consists of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from lsdbs.options import Options
from lsdbs.results.table import Table
from lsdbs.scoring.scheme import Scoring
from lsdbs.version import VERSION

Chosen = TypeVar("Chosen", bound=Options, covariant=True)


@dataclass(frozen=True, eq=False)
class Provenance(Generic[Chosen]):
    """All that is known of a result before the work starts. A results file keeps all of it."""

    options: Chosen
    facts: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by their HDF5 group
    inputs: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # tables, by name
    version: str = VERSION


@dataclass(frozen=True, eq=False)
class Kind:
    """The layout of one kind of results file. docs/formats.md describes each."""

    name: str
    version: int
    options: type[Options]
    facts: Sequence[str] = ()  # the groups whose attributes are the provenance's facts
    inputs: Mapping[str, Table] = field(default_factory=dict)  # the provenance's tables
    tables: Mapping[str, Table] = field(default_factory=dict)  # those that come a page at a time


def describe_scoring(scoring: Scoring) -> dict[str, Any]:
    return {
        "matrix": scoring.matrix.name,
        "gap_open": scoring.gap_open,
        "gap_extend": scoring.gap_extend,
    }
