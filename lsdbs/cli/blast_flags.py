"""Declares every flag of blastp and blastx as honoured, as without effect, or as refused."""

import logging
from collections.abc import Callable
from typing import Any

import click

from lsdbs.cli.common import device_option, memory_option, together
from lsdbs.cli.help import TopicalCommand
from lsdbs.errors import UsageError
from lsdbs.formats.records import PathArgument
from lsdbs.formats.wording import either

log = logging.getLogger("lsdbs")

_HEURISTIC = (
    "word_size",
    "threshold",
    "window_size",
    "xdrop_ungap",
    "xdrop_gap",
    "xdrop_gap_final",
)
_MASKING = ("seg", "soft_masking", "lcase_masking", "db_soft_mask", "db_hard_mask")
_ALWAYS_SO = ("use_sw_tback", "mt_mode")
_REFUSED = {
    "query_loc": "cut the query instead",
    "subject_loc": "cut the subject instead",
    "ungapped": "every alignment may have gaps",
    "remote": "`lsdbs search --server` uses a service of your own",
    "entrez_query": "give -taxids or -seqidlist",
    "negative_seqidlist": "list the sequences to keep, with -seqidlist",
    "negative_gilist": "list the sequences to keep, with -gilist",
    "ipglist": "give -seqidlist",
    "negative_ipglist": "give -seqidlist",
    "searchsp": "give -dbsize",
    "culling_limit": "`lsdbs search --top-per-region` is much like it",
    "best_hit_overhang": "`lsdbs search --top-per-region` is much like it",
    "best_hit_score_edge": "`lsdbs search --top-per-region` is much like it",
    "subject_besthit": "give -max_hsps 1",
    "html": "`lsdbs search -o FILE.html` writes a page",
    "show_gis": "ids are shown as the database has them",
    "line_length": "alignments have 60 columns",
    "sorthits": "subjects come by E-value",
    "sorthsps": "HSPs come by score",
    "import_search_strategy": "give the flags themselves",
    "export_search_strategy": "there is no strategy to save",
}
_REFUSED_BY_BLASTX = {
    "strand": "all six frames are searched; the column qframe tells the strand",
    "sum_stats": "each HSP has the E-value that blastx gives a single one by default",
    "max_intron_length": "HSPs are not linked",
}
_SWITCHES = {
    *("lcase_masking", "use_sw_tback", "ungapped", "remote", "subject_besthit", "html", "show_gis")
}
# With these values, a flag asks for what lsdbs does anyway.
_OFF, _ON = ("no", "n", "false", "f", "0"), ("yes", "y", "true", "t", "1")
_HARMLESS = {
    "seg": _OFF,
    "soft_masking": _OFF,
    "sum_stats": _ON,
    "strand": ("both",),
    "line_length": ("60",),
    **dict.fromkeys(("sorthits", "sorthsps", "searchsp", "culling_limit"), ("0",)),
    "max_intron_length": ("0",),
}


class BlastCommand(TopicalCommand):
    """Refuses a flag that is unknown or repeated, as BLAST does.

    Click would take an unknown flag for a row of short ones, and keep the last of two values.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = (each for each in self.get_params(ctx) if isinstance(each, click.Option))
        takes_value = {flag: not each.is_flag for each in options for flag in each.opts}
        words, seen = iter(args), set[str]()
        for word in words:
            flag, equals, _ = word.partition("=")
            if not flag.startswith("-"):
                continue
            if flag not in takes_value:
                raise UsageError(f"there is no flag {flag}; -help lists those that are honoured")
            if flag in seen:
                raise UsageError(f"{flag} is given twice")
            seen.add(flag)
            if takes_value[flag] and not equals:
                next(words, None)
        return super().parse_args(ctx, args)


def declare_flags(program: str) -> Callable[[Any], Any]:
    others = (*_HEURISTIC, *_MASKING, *_ALWAYS_SO, *_refused(program))
    hidden = (click.option(f"-{name}", is_flag=name in _SWITCHES, hidden=True) for name in others)
    return together(*_honoured(program), *hidden, device_option, memory_option)


def check_others(program: str, given: dict[str, Any]) -> None:
    """Refuses the flags that cannot be honoured, and notes those that have no effect."""

    def is_given(name: str) -> bool:
        value = given[name]
        return value not in (None, False) and str(value).lower() not in _HARMLESS.get(name, ())

    for name in filter(is_given, refused := _refused(program)):
        raise UsageError(f"-{name} cannot be honoured; {refused[name]}")
    heuristic = [*filter(is_given, _HEURISTIC), *["task"] * given["task"].endswith("-fast")]
    for names, reason in (
        (heuristic, "the search is exact"),
        (filter(is_given, _MASKING), "nothing is masked"),
    ):
        if flags := ", ".join(f"-{name}" for name in names):
            log.warning("%s: without effect, since %s", flags, reason)


def _refused(program: str) -> dict[str, str]:
    return _REFUSED | (_REFUSED_BY_BLASTX if program == "blastx" else {})


def _honoured(program: str) -> list[Callable[[Any], Any]]:
    def flag(name: str, help: str, metavar: str | None = "N", **details: Any) -> Any:
        details.setdefault("type", int if metavar == "N" else PathArgument)
        return click.option(name, help=help, metavar=metavar, show_default=True, **details)

    def choice(*words: str) -> click.Choice[str]:
        return click.Choice(words, case_sensitive=False)

    from_zero, from_one = click.IntRange(0), click.IntRange(1)
    tasks = [program, f"{program}-fast", *["blastp-short"] * (program == "blastp")]
    flags = [
        flag("-query", "The queries.", "FILE", default="-"),
        flag("-db", "A database of BLAST's or of lsdbs's, or a FASTA file.", "NAME"),
        flag("-subject", "A FASTA file, in place of -db.", "FILE"),
        flag("-out", "The output.", "FILE", default="-"),
        flag("-outfmt", '0 or 5; or "6", "7" or "10", with any columns.', "FORMAT", default="0"),
        flag("-evalue", "The highest E-value.", "X", type=float, default=10),
        flag("-max_target_seqs", "Subjects per query. [500]", type=from_one),
        flag("-max_hsps", "HSPs per subject. [all]", type=from_one),
        flag("-num_descriptions", "Subjects that format 0 lists. [500]", type=from_zero),
        flag("-num_alignments", "Subjects whose alignments it shows. [250]", type=from_zero),
        flag("-qcov_hsp_perc", "The least coverage of the query by an HSP.", "X", default=0,
             type=click.FloatRange(0, 100)),
        flag("-task", f"{either(tasks)}.", "NAME", type=choice(*tasks), default=program),
        flag("-matrix", "The substitution matrix. [BLOSUM62]", "NAME"),
        flag("-gapopen", "The cost of opening a gap. [the matrix's]"),
        flag("-gapextend", "The cost of each position of a gap. [the matrix's]"),
        flag("-comp_based_stats", "0 turns the correction for composition off.", default="2",
             type=choice(*"0123ftd")),
        flag("-dbsize", "The database's size, for E-values.", type=from_zero),
        flag("-taxids", "Search only these taxa.", "N,N..."),
        flag("-negative_taxids", "Leave these taxa out.", "N,N..."),
        flag("-taxidlist", "Search only the taxa that this file lists.", "FILE"),
        flag("-negative_taxidlist", "Leave the taxa out that this file lists.", "FILE"),
        flag("--taxonomy", "NCBI's nodes.dmp, to give taxa their descendants.", "FILE"),
        flag("-seqidlist", "Search only the sequences that this file of text lists.", "FILE"),
        flag("-gilist", "The same, for GI numbers.", "FILE"),
        click.option("-parse_deflines", is_flag=True, help="Take the queries' ids apart."),
        flag("-num_threads", "CPU threads per rank.", default=1),
    ]  # fmt: skip
    return flags + [flag("-query_gencode", "The genetic code.", default=1)] * (program == "blastx")
