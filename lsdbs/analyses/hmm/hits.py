"""Defines a query's list of hits, from which every output is written."""

import math
import re
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

_HEADER = re.compile(r"[ \t]*([^ \t\v\f\0]*)[ \t]*([^\x01\0]*)")


class Label(NamedTuple):
    """Describes a model or a sequence."""

    name: str
    accession: str
    description: str
    length: int

    @classmethod
    def of_header(cls, header: str, length: int) -> Self:
        """Splits a FASTA header as HMMER does, which ends it at the first Ctrl-A."""
        match = _HEADER.match(header)
        assert match
        return cls(match[1], "", match[2], length)

    @property
    def title(self) -> str:
        return f"{self.name} {self.description}".rstrip()

    def shown(self, prefers_accession: bool) -> str:
        return (prefers_accession and self.accession) or self.name


def model_label(query: Label, round_number: int) -> Label:
    """Returns the label of the model that a query sequence is searched with in a round."""
    if round_number == 1:
        return query._replace(accession="", description="")
    return query._replace(name=f"{query.name}-i{round_number - 1}")


def p_value(log_p: float) -> float:
    """Returns the P-value as HMMER has it, where a denormal one is 0."""
    return exact if (exact := math.exp(log_p)) >= sys.float_info.min else 0.0


class Domain(NamedTuple):
    """Holds one alignment of a model and a sequence. Scores are in bits, and places from 1."""

    score: float
    bias: float
    log_p: float
    accuracy: float  # the mean posterior probability in its envelope
    model_from: int
    model_to: int
    sequence_from: int
    sequence_to: int
    envelope_from: int
    envelope_to: int
    model_row: str  # with `.` where the sequence has an insertion
    match_row: str
    sequence_row: str
    posterior_row: str
    structure_row: str  # these three are empty if the model lacks them
    reference_row: str
    mask_row: str
    is_reported: bool = False
    is_included: bool = False


class Hit(NamedTuple):
    """Holds a target's scores, and those of its domains that are reported or included."""

    target: Label
    domains: list[Domain]
    score: float
    bias: float
    log_p: float
    best_score: float  # these three are of its best domain
    best_bias: float
    best_log_p: float
    expected_domains: float  # these six say how HMMER has counted the domains
    regions: int
    clustered_regions: int
    overlaps: int
    envelopes: int
    found_domains: int
    taxon: int = 0
    is_included: bool = False
    change: int = 0  # 1 if this round of jackhmmer has included it anew, -1 if it has dropped it

    @property
    def reported_domains(self) -> list[Domain]:
        return [domain for domain in self.domains if domain.is_reported]


class Summary(NamedTuple):
    """Describes the search with one query, or one round of it."""

    query: Label
    targets: int
    target_size: int  # their residues or nodes
    passed_msv: int
    passed_bias: int
    passed_viterbi: int
    passed_forward: int
    db_size: float  # HMMER's Z
    domain_db_size: float  # and domZ
    reported: int  # targets, before any limit on their number
    listed: int  # and after it
    # HMMER fits its columns to the longest of these among all hits, even those that it drops.
    name_width: int
    accession_width: int
    shown_width: int
    letters: str = ""  # of a query sequence, or the consensus of a model
    # The rest is for jackhmmer.
    round: int = 1
    is_last: bool = True
    has_converged: bool = False
    new_targets: int = 0
    included_targets: int = 0
    aligned_rows: int = 0
    model_text: str = ""  # if it has been asked for

    def evalue(self, log_p: float) -> float:
        return p_value(log_p) * self.db_size

    def conditional_evalue(self, log_p: float) -> float:
        return p_value(log_p) * self.domain_db_size


class HitList(NamedTuple):
    summary: Summary
    hits: Callable[[], Iterator[Hit]]  # reads the listed ones anew, best first
