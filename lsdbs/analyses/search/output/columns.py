"""The columns of a table of hits, under BLAST's names and printed as BLAST prints them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.search.report import Detail, Report, Values
from lsdbs.errors import UsageError
from lsdbs.formats import headers
from lsdbs.formats.fasta import identifier


def show_evalue(evalue: float) -> str:
    if evalue < 0.0009:
        return "0.0" if evalue < 1e-180 else f"{evalue:.2e}"
    if math.isnan(evalue):
        return "NA"
    decimals = 3 if evalue < 0.1 else 2 if evalue < 1 else 1 if evalue < 10 else 0
    return f"{evalue:.{decimals}f}"


def show_bit_score(bits: float) -> str:
    if math.isnan(bits):
        return "NA"
    return str(int(bits)) if bits > 99.9 else f"{bits:.1f}"


def _show_whole(number: float) -> str:
    return "NA" if math.isnan(number) else str(int(number))


@dataclass(frozen=True)
class Column:
    label: str  # in the comments of format 7
    needs: Detail
    derive: Callable[[Report], Values] | None = None  # None if a Report holds it
    show: Callable[[Any], str] = str


def _of_query(name: Callable[[str], str]) -> Callable[[Report], Values]:
    return lambda report: report.for_each_hit(lambda query: name(query.title))


def _of_subject(name: Callable[[str], str]) -> Callable[[Report], Values]:
    return lambda report: [name(title) for title in report.hits["stitle"]]


def _query_lengths(report: Report) -> Values:
    return np.array(report.for_each_hit(lambda query: query.length), np.int64)


def _taxa(report: Report) -> Values:
    return np.array([headers.taxon(title) for title in report.hits["stitle"]], np.int64)


def _numbers(report: Report, name: str) -> NDArray[Any]:
    return np.asarray(values(report, name))


def _percent_of_length(name: str) -> Callable[[Report], Values]:
    return lambda report: _numbers(report, name) / _numbers(report, "length").clip(1) * 100


def _mismatches(report: Report) -> Values:
    length, identical, gaps = (_numbers(report, name) for name in ("length", "nident", "gaps"))
    return np.asarray(length - identical - gaps)


def _query_coverage(report: Report) -> Values:
    """Rounded, but never up to 100."""
    covered = _numbers(report, "qend") - _numbers(report, "qstart").clip(1) + 1
    percent = 100.0 * covered / _numbers(report, "qlen")
    return np.asarray(np.where(percent < 99, percent + 0.5, percent), np.int32)


COLUMNS = {
    "qseqid": Column("query id", Detail.SCORE, _of_query(identifier)),
    "sseqid": Column("subject id", Detail.SCORE, _of_subject(identifier)),
    "pident": Column("% identity", Detail.ALIGNMENT, _percent_of_length("nident"), "{:.3f}".format),
    "length": Column("alignment length", Detail.ALIGNMENT),
    "mismatch": Column("mismatches", Detail.ALIGNMENT, _mismatches),
    "gapopen": Column("gap opens", Detail.ALIGNMENT),
    "qstart": Column("q. start", Detail.ALIGNMENT),
    "qend": Column("q. end", Detail.ALIGNMENT),
    "sstart": Column("s. start", Detail.ALIGNMENT),
    "send": Column("s. end", Detail.ALIGNMENT),
    "evalue": Column("evalue", Detail.SCORE, show=show_evalue),
    "bitscore": Column("bit score", Detail.SCORE, show=show_bit_score),
    "score": Column("score", Detail.SCORE),
    "qlen": Column("query length", Detail.SCORE, _query_lengths),
    "slen": Column("subject length", Detail.SCORE),
    "nident": Column("identical", Detail.ALIGNMENT),
    "positive": Column("positives", Detail.ALIGNMENT),
    "ppos": Column(
        "% positives", Detail.ALIGNMENT, _percent_of_length("positive"), "{:.2f}".format
    ),
    "gaps": Column("gaps", Detail.ALIGNMENT),
    # This is the label that Biopython knows.
    "qcovhsp": Column("% hsp coverage", Detail.ALIGNMENT, _query_coverage),
    "qseq": Column("query seq", Detail.ROWS),
    "sseq": Column("subject seq", Detail.ROWS),
    "qacc": Column("query acc.", Detail.SCORE, _of_query(headers.accession)),
    "sacc": Column("subject acc.", Detail.SCORE, _of_subject(headers.accession)),
    "stitle": Column("subject title", Detail.SCORE),
    "sentry": Column("subject entry name", Detail.SCORE, _of_subject(headers.entry_name)),
    "ssciname": Column("subject sci name", Detail.SCORE, _of_subject(headers.organism)),
    "staxid": Column("subject tax id", Detail.SCORE, _taxa, lambda taxon: str(taxon or "NA")),
    "sgene": Column("subject gene", Detail.SCORE, _of_subject(headers.gene)),
    "global_score": Column("global score", Detail.SCORE, show=_show_whole),
    "round": Column("round", Detail.SCORE),
}
STANDARD_COLUMNS = tuple(COLUMNS)[:12]


def choose_columns(names: Sequence[str]) -> list[str]:
    """`std` stands for BLAST's twelve, and so does an empty list."""
    chosen: list[str] = []
    for name in map(str.lower, names or ["std"]):
        if name != "std" and name not in COLUMNS:
            raise UsageError(f"there is no column {name!r}; choose from std {' '.join(COLUMNS)}")
        chosen += STANDARD_COLUMNS if name == "std" else [name]
    return chosen


def values(report: Report, name: str) -> Values:
    derive = COLUMNS[name].derive
    return derive(report) if derive else report.hits[name]


def texts(report: Report, name: str) -> list[str]:
    column = values(report, name)
    return column if isinstance(column, list) else list(map(COLUMNS[name].show, column.tolist()))
