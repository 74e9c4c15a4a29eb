"""Makes lsdbs-blastp and lsdbs-blastx, which take the flags of BLAST+ and have its defaults."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from lsdbs.analyses.search.output.style import Style, StyledOutfmt
from lsdbs.api.search import search
from lsdbs.cli.blast_flags import BlastCommand, check_others, declare_flags
from lsdbs.database.blast import AsInBlastp, has_parsed_ids
from lsdbs.errors import LsdbsError, UsageError
from lsdbs.formats.tables import read_list
from lsdbs.version import VERSION

log = logging.getLogger("lsdbs")

_HELP = """Search proteins for each {}, exactly, with the flags of {}.

-help lists the flags that are honoured. One that only tunes BLAST's heuristic or its masking gets a
warning, and any other is refused. It also runs under mpirun.
"""
_TOPICS = {
    "Input": "query query_gencode db subject parse_deflines",
    "Output": "out outfmt num_descriptions num_alignments",
    "Which hits to report": "evalue max_target_seqs max_hsps qcov_hsp_perc",
    "Part of the database": (
        "taxids negative_taxids taxidlist negative_taxidlist taxonomy seqidlist gilist"
    ),
    "Scoring": "task matrix gapopen gapextend comp_based_stats dbsize",
}
_FORMATS = ("0", "5", "6", "7", "10")
_STANDARD_COLUMNS = (
    "qaccver saccver pident length mismatch gapopen qstart qend sstart send evalue bitscore"
)
_SUBJECTS, _ALIGNMENTS = 500, 250  # that BLAST reports by default, the latter in format 0
_AS_BLAST_SPELLS = {
    "--composition": "-comp_based_stats",
    "--db-size": "-dbsize",
    "--evalue": "-evalue",
    "--exclude-taxids": "-negative_taxids",
    "--gap-extend": "-gapextend",
    "--gap-open": "-gapopen",
    "--genetic-code": "-query_gencode",
    "--ids": "-seqidlist",
    "--matrix": "-matrix",
    "--max-hsps": "-max_hsps",
    "--min-query-coverage": "-qcov_hsp_perc",
    "--no-composition": "-comp_based_stats 0",
    "--outfmt": "-outfmt",
    "--taxids": "-taxids",
    "--threads": "-num_threads",
    "--top": "-max_target_seqs",
}
_OTHER_SPELLINGS = {
    "--exclude-taxids": "negative_taxidlist",
    "--ids": "gilist",
    "--taxids": "taxidlist",
    "--top": "num_alignments",
}
_FLAG = re.compile(r"(?<![^\s(])--[a-z-]+")
_NEED_OF_EVALUES = re.compile(r"^--[a-z -]+ cannot be applied: ")  # which BLAST's user always has


def blast_command(program: str) -> click.Command:
    """Returns the command that stands in for `blastp` or for `blastx`."""
    queries = "queries.fasta" if program == "blastp" else "contig.fasta"

    @click.command(
        f"lsdbs-{program}",
        BlastCommand,
        help=_HELP.format("protein" if program == "blastp" else "DNA sequence", program),
        topics=_TOPICS,
        examples=[f"lsdbs-{program} -query {queries} -db swissprot -outfmt 6 -evalue 1e-5"],
        context_settings={"help_option_names": ["-h", "-help", "--help"], "max_content_width": 100},
    )
    @click.version_option(VERSION, "-version", "--version", message="%(prog)s: %(version)s")
    @declare_flags(program)
    def command(**given: Any) -> None:
        log.setLevel(logging.WARNING)  # BLAST prints no progress and no summary
        check_others(program, given)
        keywords = _keywords(program, given)
        with _naming_blasts_flags(given):
            search(**keywords)

    return command


@contextmanager
def _naming_blasts_flags(given: dict[str, Any]) -> Iterator[None]:
    """Makes the errors and warnings of `search` name BLAST's flags in place of its own."""
    others = {own: f"-{name}" for own, name in _OTHER_SPELLINGS.items() if given[name]}
    spellings = _AS_BLAST_SPELLS | others

    def respelled(message: str) -> str:
        return _FLAG.sub(lambda flag: spellings.get(flag[0], flag[0]), message)

    def respell(record: logging.LogRecord) -> bool:
        record.msg, record.args = respelled(record.getMessage()), None
        return True

    log.addFilter(respell)
    try:
        yield
    except LsdbsError as error:
        raise type(error)(respelled(_NEED_OF_EVALUES.sub("", error.args[0]))) from None
    finally:
        log.removeFilter(respell)


def _keywords(program: str, given: dict[str, Any]) -> dict[str, Any]:
    """Returns the arguments of `search` that BLAST's flags stand for."""
    if (database := _only_one(given, "db", "subject")) is None:
        raise UsageError("give -db or -subject")
    if given["db"]:
        database = AsInBlastp(database)
    is_parsed = has_parsed_ids(database) if given["db"] else given["parse_deflines"]
    outfmt, top = _choose_output(given, is_parsed)
    is_short = given["task"] == "blastp-short"
    coverage = _unrounded(given["qcov_hsp_perc"])
    return {
        "queries": given["query"],
        "database": database,
        "output": given["out"],
        "outfmt": outfmt,
        "query_format": "sequences",
        "query_type": "protein" if program == "blastp" else "dna",
        "genetic_code": given.get("query_gencode", 1),
        "top": top,
        "rank_by": "evalue",
        "evalue": given["evalue"],
        "max_hsps": given["max_hsps"] or 0,
        "composition": given["comp_based_stats"] not in ("0", "f"),
        "matrix": given["matrix"] or ("PAM30" if is_short else "BLOSUM62"),
        "gap_open": given["gapopen"],
        "gap_extend": given["gapextend"],
        "db_size": given["dbsize"] or None,
        "min_query_coverage": coverage,
        "filter_hsps": coverage > 0,
        "taxids": _taxa(given, "taxids", "taxidlist"),
        "exclude_taxids": _taxa(given, "negative_taxids", "negative_taxidlist"),
        "ids": _only_one(given, "seqidlist", "gilist"),
        "threads": given["num_threads"],
        **{name: given[name] for name in ("taxonomy", "device", "memory")},
    }


def _choose_output(given: dict[str, Any], parses_subjects: bool) -> tuple[StyledOutfmt, int]:
    """Returns the format, and how many subjects it lists."""
    name, *columns = given["outfmt"].strip("'\"").split() or [""]
    if name not in _FORMATS:
        raise UsageError(f"-outfmt {name} cannot be honoured; there are {', '.join(_FORMATS)}")
    if name not in ("0", "5"):
        columns += ["std"] * all(word.startswith("delim=") for word in columns)
    words = (_STANDARD_COLUMNS if word == "std" else word for word in columns)

    _only_one(given, "max_target_seqs", "num_descriptions")
    alignments = _only_one(given, "max_target_seqs", "num_alignments")
    descriptions = given["max_target_seqs"] or given["num_descriptions"]
    if name != "0":
        if given["num_descriptions"] is not None:
            log.warning("-num_descriptions is only for -outfmt 0; give -max_target_seqs")
        descriptions = alignments = _SUBJECTS if alignments is None else alignments
    style = Style(
        is_blasts=True,
        parses_queries=given["parse_deflines"],
        parses_subjects=parses_subjects,
        has_database=given["subject"] is None,
        most_descriptions=_SUBJECTS if descriptions is None else descriptions,
        most_alignments=_ALIGNMENTS if alignments is None else alignments,
    )
    if not (top := max(style.most_descriptions, style.most_alignments)):
        raise UsageError("-num_alignments and -num_descriptions leave nothing to report")
    return StyledOutfmt.of(" ".join([name, *words]), style), top


def _unrounded(percentage: float) -> float:
    """Returns the least coverage that BLAST would round up to this one. Under 1 it is no limit."""
    least = percentage - 0.5 * (percentage <= 99)
    return least if least >= 1 else 0


def _taxa(given: dict[str, Any], in_line: str, in_file: str) -> list[str] | str | None:
    _only_one(given, in_line, in_file)
    if given[in_file] is None:
        return given[in_line] and str(given[in_line])
    return [cell for row in read_list(given[in_file]) for cell in row.cells]


def _only_one(given: dict[str, Any], first: str, second: str) -> Any:
    """Returns the value of whichever of two flags was given, or None."""
    if given[first] is not None and given[second] is not None:
        raise UsageError(f"give -{first} or -{second}, but not both")
    return given[second] if given[first] is None else given[first]
