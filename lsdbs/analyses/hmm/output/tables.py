"""Formats HMMER's tables of targets and of domains, which --tblout and --domtblout write."""

from collections.abc import Iterator

from lsdbs.analyses.hmm.hits import HitList, Summary
from lsdbs.analyses.hmm.output.credit import DATE, VERSION
from lsdbs.formats.files import to_bytes

_TARGET_COLUMNS = (
    "  E-value  score  bias   E-value  score  bias   exp reg clu  ov env dom rep inc",
    "--------- ------ ----- --------- ------ -----   --- --- --- --- --- --- --- ---",
)
_DOMAIN_COLUMNS = (
    "  E-value  score  bias   #  of  c-Evalue  i-Evalue  score  bias"
    "  from    to  from    to  from    to  acc",
    "--------- ------ ----- --- --- --------- --------- ------ -----"
    " ----- ----- ----- ----- ----- ----- ----",
)
_TARGET_GROUPS = "--- full sequence ---- --- best 1 domain ---- --- domain number estimation ----"
_DOMAIN_GROUPS = (
    " --- full sequence --- -------------- this domain -------------"
    "   hmm coord   ali coord   env coord"
)
_DESCRIPTION = "description of target", "-" * 21


def size(text: str) -> int:
    """Returns the bytes of a text, by which HMMER lines its columns up."""
    return len(text) if text.isascii() else len(to_bytes(text))


def padded(text: str, width: int) -> str:
    return text + " " * (width - size(text))


class _Names:
    """Formats the names and the accessions of a query and its targets."""

    def __init__(self, summary: Summary) -> None:
        query = summary.query
        self._target = max(20, summary.name_width), max(10, summary.accession_width)
        self._query = max(20, size(query.name)), max(10, size(query.accession))
        self.query = self._pair(query.name, query.accession, self._query)
        self.width = sum(self._target + self._query)

    def target(self, name: str, accession: str) -> str:
        return self._pair(name, accession, self._target)

    def headings(self) -> list[tuple[str, str]]:
        """Returns those of the target and of the query, and then the dashes below them."""
        (name, accession), (own_name, own_accession) = self._target, self._query
        return [
            (self.target("# target name", "accession"),
             self._pair("query name", "accession", self._query)),
            (f"#{'-' * 19:>{name - 1}} {'-' * 10:>{accession}}",
             f"{'-' * 20:>{own_name}} {'-' * 10:>{own_accession}}"),
        ]  # fmt: skip

    @staticmethod
    def _pair(name: str, accession: str, widths: tuple[int, int]) -> str:
        return f"{padded(name, widths[0])} {padded(accession or '-', widths[1])}"


def target_lines(hit_list: HitList, has_heading: bool) -> Iterator[str]:
    summary, names = hit_list.summary, _Names(hit_list.summary)
    if has_heading:
        yield f"#{'':{names.width + 2}} {_TARGET_GROUPS}\n"
        for own, columns, last in zip(names.headings(), _TARGET_COLUMNS, _DESCRIPTION, strict=True):
            yield f"{own[0]} {own[1]} {columns} {last}\n"
    for hit in hit_list.hits():
        counts = (
            *(hit.regions, hit.clustered_regions, hit.overlaps, hit.envelopes, hit.found_domains),
            len(hit.reported_domains),
            sum(domain.is_included for domain in hit.domains),
        )
        yield (
            f"{names.target(*hit.target[:2])} {names.query}"
            f" {summary.evalue(hit.log_p):9.2g} {hit.score:6.1f} {hit.bias:5.1f}"
            f" {summary.evalue(hit.best_log_p):9.2g} {hit.best_score:6.1f} {hit.best_bias:5.1f}"
            f" {hit.expected_domains:5.1f} {' '.join(f'{count:3}' for count in counts)}"
            f" {hit.target.description or '-'}\n"
        )


def domain_lines(hit_list: HitList, has_heading: bool) -> Iterator[str]:
    summary, names = hit_list.summary, _Names(hit_list.summary)
    if has_heading:
        yield f"#{'':{names.width + 14}} {_DOMAIN_GROUPS}\n"
        lengths = (" tlen", " qlen"), ("-----", "-----")
        rows = zip(names.headings(), lengths, _DOMAIN_COLUMNS, _DESCRIPTION, strict=True)
        for (target, query), (target_length, query_length), columns, last in rows:
            yield f"{target} {target_length} {query} {query_length} {columns} {last}\n"
    for hit in hit_list.hits():
        whole = (
            f"{names.target(*hit.target[:2])} {hit.target.length:5}"
            f" {names.query} {summary.query.length:5}"
            f" {summary.evalue(hit.log_p):9.2g} {hit.score:6.1f} {hit.bias:5.1f}"
        )
        for number, each in enumerate(domains := hit.reported_domains, 1):
            yield (
                f"{whole} {number:3} {len(domains):3}"
                f" {summary.conditional_evalue(each.log_p):9.2g} {summary.evalue(each.log_p):9.2g}"
                f" {each.score:6.1f} {each.bias:5.1f} {each.model_from:5} {each.model_to:5}"
                f" {each.sequence_from:5} {each.sequence_to:5}"
                f" {each.envelope_from:5} {each.envelope_to:5}"
                f" {each.accuracy:4.2f} {hit.target.description or '-'}\n"
            )


def table_tail(program: str, queries: str, targets: str, settings: str) -> str:
    """Returns the closing comments, without HMMER's date and folder, so that runs repeat."""
    facts = {
        "Program": program,
        "Version": f"{VERSION} ({DATE})",
        "Pipeline mode": "SCAN" if program == "hmmscan" else "SEARCH",
        "Query file": queries,
        "Target file": targets,
        "Option settings": settings,
    }
    lines = (f"# {name + ':':17}{printable(text)}\n" for name, text in facts.items())
    return f"#\n{''.join(lines)}# [ok]\n"


def printable(text: str) -> str:
    """Keeps a file's name within its comment."""
    return text.replace("\n", "?").replace("\r", "?")
