"""The columns of a table of hits, under BLAST's names and printed as BLAST prints them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lsdbs.errors import UsageError
from lsdbs.formats import headers
from lsdbs.formats.fasta import identifier
from lsdbs.kernels.text import Texts, join_rows, printed
from lsdbs.results.table import Column, Values

if TYPE_CHECKING:
    from lsdbs.analyses.search.pages import HitPage

Derive = Callable[["HitPage"], Values]


class Detail(IntEnum):
    """How much has to be known of a hit."""

    SCORE = 0
    ALIGNMENT = 1  # where it lies, and its counts
    ROWS = 2


@dataclass(frozen=True, kw_only=True)
class HitColumn(Column):
    label: str  # in the comments of format 7
    needs: Detail = Detail.SCORE
    show: Callable[[NDArray[Any]], Texts] | None = None  # None for text and plain integers


def _show_evalues(evalues: NDArray[np.float64]) -> Texts:
    decimals = np.array([1, -2, 3, 2, 1, 0])[np.digitize(evalues, [1e-180, 0.0009, 0.1, 1, 10])]
    return printed(np.where(evalues < 1e-180, 0, evalues), decimals)


def _show_bit_scores(bits: NDArray[np.float64]) -> Texts:
    is_large = bits > 99.9
    return printed(np.where(is_large, np.trunc(bits), bits), ~is_large)


def _show_taxa(taxa: NDArray[np.int64]) -> Texts:
    distinct, places = np.unique(taxa, return_inverse=True)
    return Texts.of([str(taxon or "NA") for taxon in distinct.tolist()])[places]


def _of_query(name: Callable[[str], str]) -> Derive:
    return lambda page: page.queries["title"].map(name)[page.owners]


def _of_subject(name: Callable[[str], str]) -> Derive:
    return lambda page: page["stitle"].map(name)


def _first_taxa(page: "HitPage") -> Values:
    firsts = page["staxids"].map(lambda taxa: taxa.partition(";")[0].replace("NA", "0"))
    return np.array(firsts.split(), np.int64)


def _percent_of_length(name: str) -> Derive:
    return lambda page: page[name] / page["length"].clip(1) * 100


def rounded_coverage(
    covered: NDArray[np.integer], lengths: NDArray[np.integer]
) -> NDArray[np.int32]:
    """Returns percentages as BLAST has them: rounded, but never up to 100."""
    percent = 100.0 * covered / lengths
    return np.asarray(np.where(percent < 99, percent + 0.5, percent), np.int32)


def _query_coverage(page: "HitPage") -> Values:
    covered = (abs(page["qend"] - page["qstart"]) + 1) * (page["length"] > 0)
    return rounded_coverage(covered, page["qlen"])


def _subject_coverage(page: "HitPage") -> Values:
    return np.asarray(100.0 * (page["send"] - page["sstart"].clip(1) + 1) / page["slen"])


def _traceback_operations(page: "HitPage") -> Values:
    """Returns BTOP: the length of each run of identities, and both letters of any other column."""
    own, other = join_rows([page["qseq"]]), join_rows([page["sseq"]])
    differing = np.flatnonzero(own.data != other.data)
    hits = own.stops.searchsorted(differing, "right")
    # A piece is a run and the column after it, or else the run that ends an alignment.
    ends = hits.searchsorted(np.arange(len(own)), "right")
    stops = np.insert(differing, ends, own.stops)
    widths = np.insert(np.ones_like(differing), ends, 0)
    runs = stops - np.append(0, stops + widths)[:-1]
    letters = (Texts(row.data, stops, stops + widths) for row in (own, other))
    pieces = join_rows([join_rows([runs]).where(runs > 0), *letters])
    return Texts.ending_at(pieces.data, pieces.stops[widths == 0])


def _ones(page: "HitPage") -> Values:
    return np.ones(len(page), np.int32)


def _subject_frames(page: "HitPage") -> Values:
    return np.full(len(page), not page.provenance.options.is_translated, np.int32)


def _spelled(label: str, derive: Derive, needs: Detail = Detail.SCORE) -> HitColumn:
    """Declares another spelling of what other columns hold, which files need not store."""
    return HitColumn(str, derive, is_written=False, label=label, needs=needs)


def _aligned(label: str, derive: Derive | None = None) -> HitColumn:
    """Declares a count or a position, which needs the alignment."""
    return HitColumn(np.int32, derive, label=label, needs=Detail.ALIGNMENT)


def _percentage(label: str, count: str, decimals: int) -> HitColumn:
    return HitColumn(
        float,
        _percent_of_length(count),
        label=label,
        needs=Detail.ALIGNMENT,
        show=lambda values: printed(values, decimals),
    )


COLUMNS = {
    "qseqid": HitColumn(str, _of_query(identifier), label="query id"),
    "sseqid": HitColumn(str, _of_subject(identifier), label="subject id"),
    "pident": _percentage("% identity", "nident", 3),
    "length": _aligned("alignment length"),
    "mismatch": _aligned("mismatches", lambda page: page["length"] - page["nident"] - page["gaps"]),
    "gapopen": _aligned("gap opens"),
    "qstart": _aligned("q. start"),
    "qend": _aligned("q. end"),
    "sstart": _aligned("s. start"),
    "send": _aligned("s. end"),
    "evalue": HitColumn(float, label="evalue", show=_show_evalues),
    "bitscore": HitColumn(float, label="bit score", show=_show_bit_scores),
    "score": HitColumn(int, label="score"),
    "qlen": HitColumn(int, lambda page: page.queries["length"][page.owners], label="query length"),
    "slen": HitColumn(int, label="subject length"),
    "nident": _aligned("identical"),
    "positive": _aligned("positives"),
    "ppos": _percentage("% positives", "positive", 2),
    "gaps": _aligned("gaps"),
    "qcovhsp": _aligned("% hsp coverage", _query_coverage),  # the label that Biopython knows
    "qseq": HitColumn(str, label="query seq", needs=Detail.ROWS),
    "sseq": HitColumn(str, label="subject seq", needs=Detail.ROWS),
    "qacc": HitColumn(str, _of_query(headers.accession), label="query acc."),
    "sacc": HitColumn(str, _of_subject(headers.accession), label="subject acc."),
    "stitle": HitColumn(str, label="subject title"),
    "sentry": HitColumn(str, _of_subject(headers.entry_name), label="subject entry name"),
    "ssciname": HitColumn(str, _of_subject(headers.organism), label="subject sci name"),
    "staxid": HitColumn(int, _first_taxa, label="subject tax id", show=_show_taxa),
    "sgene": HitColumn(str, _of_subject(headers.gene), label="subject gene"),
    "global_score": HitColumn(float, label="global score", show=lambda values: printed(values, 0)),
    "round": HitColumn(np.int32, label="round"),
    "qframe": HitColumn(np.int32, fallback=_ones, label="query frame"),
    "hsp": HitColumn(np.int32, fallback=_ones, label="hsp number"),
    "qcovs": HitColumn(
        np.int32,
        fallback=_query_coverage,
        label="% query coverage per subject",
        needs=Detail.ALIGNMENT,
    ),
    "scovhsp": HitColumn(
        float,
        _subject_coverage,
        label="% subject coverage",
        needs=Detail.ALIGNMENT,
        show=lambda values: printed(values, 1),
    ),
    "staxids": HitColumn(
        str,
        fallback=_of_subject(lambda title: str(headers.taxon(title) or headers.MISSING_FIELD)),
        label="subject tax ids",
    ),
    "full_sseq": HitColumn(
        str, fallback=_of_subject(lambda title: headers.MISSING_FIELD), label="whole subject seq"
    ),
    "sframe": HitColumn(np.int32, _subject_frames, is_written=False, label="sbjct frame"),
    "btop": _spelled("BTOP", _traceback_operations, Detail.ROWS),
    "qaccver": _spelled("query acc.ver", _of_query(headers.versioned_accession)),
    "saccver": _spelled("subject acc.ver", _of_subject(headers.versioned_accession)),
    "qtitle": _spelled("query title", _of_query(str)),
    "sdescription": _spelled("subject description", _of_subject(headers.description)),
    "sallseqid": _spelled("subject ids", _of_subject(headers.all_seqids)),
    "salltitles": _spelled("subject titles", _of_subject(headers.all_titles)),
    "sscinames": _spelled("subject sci names", _of_subject(headers.organisms)),
}
STANDARD_COLUMNS = tuple(COLUMNS)[:12]


def choose_columns(names: Sequence[str], known: Collection[str] = COLUMNS) -> list[str]:
    """Returns the named columns. `std` stands for BLAST's twelve, and so does an empty list."""
    chosen: list[str] = []
    for name in map(str.lower, names or ["std"]):
        if name != "std" and name not in known:
            raise UsageError(f"there is no column {name!r}; choose from std {' '.join(known)}")
        chosen += STANDARD_COLUMNS if name == "std" else [name]
    return chosen
