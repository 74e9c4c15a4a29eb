"""Declares the columns of a table of domains. Those that a search has too mean the same here."""

import re
from collections.abc import Callable
from dataclasses import replace
from operator import eq
from typing import Any, NamedTuple

import numpy as np

from lsdbs.analyses.hmm.hits import Domain, Hit, Summary
from lsdbs.analyses.search import columns as search
from lsdbs.analyses.search.columns import HitColumn
from lsdbs.formats import headers
from lsdbs.formats.fasta import clean_header
from lsdbs.kernels.text import printed

_GAPS = re.compile(r"\.+|-+")


class Found(NamedTuple):
    """Holds a domain, with all that its row shows."""

    summary: Summary
    hit: Hit
    number: int  # among the hit's domains, from 1
    domain: Domain


Getter = Callable[[Found], Any]

# The columns that hold a field of Domain, by that field's name.
FIELDS = {
    "score": "bitscore",
    "model_from": "qstart",
    "model_to": "qend",
    "sequence_from": "sstart",
    "sequence_to": "send",
    "envelope_from": "envstart",
    "envelope_to": "envend",
    "is_included": "included",
}
FIELDS = {name: FIELDS.get(name, name) for name in Domain._fields}


def _of_domain(place: int) -> Getter:
    return lambda found: found.domain[place]


def _gaps(domain: Domain) -> list[str]:
    return _GAPS.findall(domain.model_row) + _GAPS.findall(domain.sequence_row)


def _identities(domain: Domain) -> int:
    return sum(map(eq, domain.model_row.upper(), domain.sequence_row))


GETTERS: dict[str, Getter] = {
    **{column: _of_domain(place) for place, column in enumerate(FIELDS.values())},
    "qacc": lambda found: found.summary.query.shown(prefers_accession=True),
    "stitle": lambda found: clean_header(found.hit.target.title),
    "slen": lambda found: found.hit.target.length,
    "staxid": lambda found: found.hit.taxon or headers.taxon(found.hit.target.title),
    "hsp": lambda found: found.number,
    "length": lambda found: len(found.domain.model_row),
    "nident": lambda found: _identities(found.domain),
    "positive": lambda found: len(found.domain.match_row.replace(" ", "")),
    "gapopen": lambda found: len(_gaps(found.domain)),
    "gaps": lambda found: sum(map(len, _gaps(found.domain))),
    "qseq": lambda found: found.domain.model_row.upper().replace(".", "-"),
    "sseq": lambda found: found.domain.sequence_row.upper(),
    "evalue": lambda found: found.summary.evalue(found.domain.log_p),
    "cevalue": lambda found: found.summary.conditional_evalue(found.domain.log_p),
    "ndom": lambda found: len(found.hit.domains),
    "full_evalue": lambda found: found.summary.evalue(found.hit.log_p),
    "full_bitscore": lambda found: found.hit.score,
    "full_bias": lambda found: found.hit.bias,
}


def _decimal(label: str, decimals: int = 1) -> HitColumn:
    return HitColumn(float, label=label, show=lambda values: printed(values, decimals))


_USUAL = """
    qseqid sseqid pident length mismatch gapopen qstart qend sstart send evalue bitscore qlen slen
    nident positive ppos gaps qcovhsp scovhsp qseq sseq qacc sacc qtitle stitle sdescription sentry
    ssciname staxid sgene hsp
"""
COLUMNS = {
    **{name: search.COLUMNS[name] for name in _USUAL.split()},
    "bitscore": _decimal("bit score"),
    "bias": _decimal("bias"),
    "cevalue": replace(search.COLUMNS["evalue"], label="conditional evalue"),
    "envstart": HitColumn(np.int32, label="envelope start"),
    "envend": HitColumn(np.int32, label="envelope end"),
    "accuracy": _decimal("accuracy", 2),
    "included": HitColumn(bool, label="included", show=lambda marks: printed(1.0 * marks, 0)),
    "ndom": HitColumn(np.int32, label="domains"),
    "full_evalue": replace(search.COLUMNS["evalue"], label="sequence's evalue"),
    "full_bitscore": _decimal("sequence's bit score"),
    "full_bias": _decimal("sequence's bias"),
}


def choose_columns(names: list[str]) -> list[str]:
    return search.choose_columns(names, COLUMNS)
