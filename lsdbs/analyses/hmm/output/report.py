"""Formats HMMER's report: the ranked targets, their domains and the alignments."""

from collections.abc import Iterator
from typing import NamedTuple

from lsdbs.analyses.hmm.flags import Flags
from lsdbs.analyses.hmm.hits import Domain, Hit, HitList, Label, Summary, model_label
from lsdbs.analyses.hmm.options import Options
from lsdbs.analyses.hmm.output.credit import RULE, banner
from lsdbs.analyses.hmm.output.tables import padded, printable, size
from lsdbs.formats.files import to_bytes, to_text

END = "[ok]\n"

_FEWEST_COLUMNS, _SHORTEST_DESCRIPTION = 40, 32
_MARKS = " +-"  # by a hit's change
_TARGETS = (
    "   --- full sequence ---   --- best 1 domain ---    -#dom-\n"
    "    E-value  score  bias    E-value  score  bias    exp  N  {} Description\n"
    "    ------- ------ -----    ------- ------ -----   ---- --  {} -----------\n"
)
_DOMAINS = (
    "   #    score  bias  c-Evalue  i-Evalue hmmfrom  hmm to    alifrom  ali to    envfrom"
    "  env to     acc\n"
    " ---   ------ ----- --------- --------- ------- -------    ------- -------    -------"
    " -------    ----\n"
)
_NO_DOMAIN = (
    "   [No individual domains that satisfy reporting thresholds"
    " (although complete target did)]\n\n"
)


def report_head(flags: Flags, queries: str, targets: str) -> str:
    program = flags.program
    lines = [
        (f"query {'HMM' if program == 'hmmsearch' else 'sequence'} file", queries),
        (f"target {'HMM' if program == 'hmmscan' else 'sequence'} database", targets),
    ]
    for name, flag in flags.declared.items():
        if flags.given.get(name, flag.default) != flag.default:
            lines.append((flag.label, flag.value.format(flags[name])))
    settings = (_setting(label, printable(value)) for label, value in lines)
    return f"{banner(program)}{''.join(settings)}{RULE}\n"


def _setting(label: str, value: str) -> str:
    if label.endswith("filter P threshold"):
        return f"# {label + ':':30}{value}\n"
    return f"# {label + ':':32} {value}\n"


class Report(NamedTuple):
    """Formats the part of the report that belongs to one query, up to its closing `//`."""

    options: Options
    width: int = 120  # or 0 for any
    has_alignments: bool = True
    prefers_accessions: bool = False

    def lines(self, hit_list: HitList, earlier: Summary | None = None) -> Iterator[str]:
        """`earlier` is jackhmmer's round before this one."""
        summary = hit_list.summary
        yield self._round(summary, earlier) if earlier else self._query(summary.query)
        yield from self._targets(hit_list)
        yield from self._domains(hit_list)
        yield self._statistics(summary)
        if self.options.iterates:
            yield self._outcome(summary, earlier.aligned_rows if earlier else 1)

    def _query(self, query: Label) -> str:
        unit = "M" if self.options.program == "hmmsearch" else "L"
        facts = {"Accession": query.accession, "Description": query.description}
        lines = "".join(f"{name + ':':13}{text}\n" for name, text in facts.items() if text)
        return (
            f"Query:       {query.name}  [{unit}={query.length}]\n{lines}"
            + "\n" * self.options.iterates
        )

    def _round(self, summary: Summary, earlier: Summary) -> str:
        rows = earlier.aligned_rows
        return (
            f"@@\n@@ Round:                  {summary.round}\n"
            f"@@ Included in MSA:        {rows} subsequences"
            f" (query + {rows - 1} subseqs from {earlier.included_targets} targets)\n"
            f"@@ Model size:             {summary.query.length} positions\n@@\n\n"
        )

    def _outcome(self, summary: Summary, rows_before: int) -> str:
        text = (
            f"\n@@ New targets included:   {summary.new_targets}\n"
            f"@@ New alignment includes: {summary.aligned_rows} subseqs (was {rows_before}),"
            " including original query\n"
        )
        if summary.has_converged:
            return f"{text}@@\n@@ CONVERGED (in {summary.round} rounds). \n@@\n\n"
        return text if summary.is_last else f"{text}@@ Continuing to next round.\n\n"

    def _targets(self, hit_list: HitList) -> Iterator[str]:
        summary, scans, is_above = hit_list.summary, self.options.scans, True
        width = max(8, summary.shown_width if self.prefers_accessions else summary.name_width)
        yield f"Scores for complete sequence{'s' * (not scans)} (score includes all domains):\n"
        yield _TARGETS.format(
            padded("Model" if scans else "Sequence", width), padded("-" * 8, width)
        )
        for hit in hit_list.hits():
            if is_above and not hit.is_included:
                is_above = False
                yield "  ------ inclusion threshold ------\n"
            yield (
                f"{_MARKS[hit.change]} {summary.evalue(hit.log_p):9.2g} {hit.score:6.1f}"
                f" {hit.bias:5.1f}  {summary.evalue(hit.best_log_p):9.2g} {hit.best_score:6.1f}"
                f" {hit.best_bias:5.1f}  {hit.expected_domains:5.1f} {len(hit.reported_domains):2}"
                f"  {padded(hit.target.shown(self.prefers_accessions), width)}"
                f"  {self._shortened(hit.target.description, width + 61)}\n"
            )
        if not summary.reported:
            yield "\n   [No hits detected that satisfy reporting thresholds]\n"
        yield "\n\n"

    def _domains(self, hit_list: HitList) -> Iterator[str]:
        summary, kind = hit_list.summary, "model" if self.options.scans else "sequence"
        yield f"Domain annotation for each {kind}{' (and alignments)' * self.has_alignments}:\n"
        for hit in hit_list.hits():
            name = hit.target.shown(self.prefers_accessions)
            yield f">> {name}  {self._shortened(hit.target.description, size(name) + 5)}\n"
            if not (domains := hit.reported_domains):
                yield _NO_DOMAIN
                continue
            model, sequence = self._pair(summary, hit)
            yield _DOMAINS
            for number, each in enumerate(domains, 1):
                yield (
                    f" {number:3} {'?!'[each.is_included]} {each.score:6.1f} {each.bias:5.1f}"
                    f" {summary.conditional_evalue(each.log_p):9.2g}"
                    f" {summary.evalue(each.log_p):9.2g}"
                    f"{_stretch(each.model_from, each.model_to, model.length)}"
                    f"{_stretch(each.sequence_from, each.sequence_to, sequence.length)}"
                    f"{_stretch(each.envelope_from, each.envelope_to, sequence.length)}"
                    f" {each.accuracy:4.2f}\n"
                )
            yield "\n  Alignments for each domain:\n" if self.has_alignments else "\n"
            for number, each in enumerate(domains if self.has_alignments else (), 1):
                yield self.alignment(summary, hit, each, number) + "\n"
        if not summary.reported:
            yield "\n   [No targets detected that satisfy reporting thresholds]\n"
        yield "\n\n"

    def alignment(self, summary: Summary, hit: Hit, domain: Domain, number: int) -> str:
        model, sequence = (each.shown(self.prefers_accessions) for each in self._pair(summary, hit))
        names = max(size(model), size(sequence))
        digits = len(str(max(domain.model_to, domain.sequence_to)))
        step = len(domain.model_row)
        if self.width:
            step = max(self.width - names - 2 * digits - 5, _FEWEST_COLUMNS)
        indent, node, residue = " " * (names + digits + 4), domain.model_from, domain.sequence_from

        def numbered(name: str, first: object, row: str, last: object) -> str:
            return (
                f"  {' ' * (names - size(name))}{name} {first:>{digits}} {row} {last:<{digits}}\n"
            )

        remarks = {"CS": domain.structure_row, "RF": domain.reference_row, "MM": domain.mask_row}
        blocks = []
        for start in range(0, len(domain.model_row), step):
            part = slice(start, start + step)
            upper, lower = domain.model_row[part], domain.sequence_row[part]
            nodes, residues = len(upper) - upper.count("."), len(lower) - lower.count("-")
            ends = (residue, residue + residues - 1) if residues else ("-", "-".rjust(digits))
            blocks.append(
                "".join(f"{indent}{row[part]} {tag}\n" for tag, row in remarks.items() if row)
                + numbered(model, node, upper, node + nodes - 1)
                + f"{indent}{domain.match_row[part]}\n"
                + numbered(sequence, ends[0], lower, ends[1])
                + f"{indent}{domain.posterior_row[part]} PP\n"
            )
            node, residue = node + nodes, residue + residues
        return (
            f"  == domain {number}  score: {domain.score:.1f} bits;"
            f"  conditional E-value: {summary.conditional_evalue(domain.log_p):.2g}\n"
        ) + "\n".join(blocks)

    def _statistics(self, summary: Summary) -> str:
        flags, targets = self.options.chosen, summary.targets
        units = "nodes", "residues searched"
        names = ("Query model(s)", "Target sequences")
        if self.options.scans:
            units, names = units[::-1], ("Query sequence(s)", "Target model(s)")
        lines = [
            (names[0], 1, f"({summary.query.length} {units[0]})"),
            (names[1], targets, f"({summary.target_size} {units[1]})"),
        ]
        f1, f2, f3 = self.options.filter_thresholds
        counts = summary.passed_msv, summary.passed_bias, summary.passed_viterbi
        for name, count, most in zip(
            ("MSV", "bias", "Vit", "Fwd"),
            (*counts, summary.passed_forward),
            (f1, f1, f2, f3),
            strict=True,
        ):
            expectation = f"expected {most * targets:.1f} ({most:.6g})"
            lines.append(
                (f"Passed {name} filter", count, f"({count / max(targets, 1):.6g}); {expectation}")
            )
        counted = "as set by --Z on cmdline" if flags["-Z"] else "actual number of targets"
        lines.append(("Initial search space (Z)", round(summary.db_size), f"[{counted}]"))
        counted = "number of targets reported over threshold"
        counted = "as set by --domZ on cmdline" if flags["--domZ"] else counted
        lines.append(("Domain search space  (domZ)", round(summary.domain_db_size), f"[{counted}]"))
        table = "".join(f"{name + ':':29}{count:15}  {remark}\n" for name, count, remark in lines)
        return f"Internal pipeline statistics summary:\n{'-' * 37}\n{table}"

    def _pair(self, summary: Summary, hit: Hit) -> tuple[Label, Label]:
        """Returns the model and the sequence."""
        if self.options.program in ("jackhmmer", "phmmer"):
            return model_label(summary.query, summary.round), hit.target
        return (hit.target, summary.query) if self.options.scans else (summary.query, hit.target)

    def _shortened(self, description: str, taken: int) -> str:
        if not self.width:
            return description
        return to_text(to_bytes(description)[: max(_SHORTEST_DESCRIPTION, self.width - taken)])


def _stretch(first: int, last: int, length: int) -> str:
    return f" {first:7} {last:7} {'.['[first == 1]}{'.]'[last == length]}"
