"""Writes the files that the flags of one of HMMER's programs name."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from lsdbs.analyses.hmm.alignment import Alignment
from lsdbs.analyses.hmm.flags import Flags
from lsdbs.analyses.hmm.hits import HitList, Summary
from lsdbs.analyses.hmm.options import Options
from lsdbs.analyses.hmm.output.report import END, Report, report_head
from lsdbs.analyses.hmm.output.stockholm import write_stockholm
from lsdbs.analyses.hmm.output.tables import domain_lines, printable, table_tail, target_lines
from lsdbs.formats.files import to_bytes
from lsdbs.formats.outputs import Write

OUTPUTS = "-A", "--domtblout", "--tblout", "-o"
_TABLES = {"--tblout": target_lines, "--domtblout": domain_lines}


class Outputs(NamedTuple):
    """Writes each output whose flag is in `files`."""

    flags: Flags
    queries: str  # the names of both inputs
    targets: str
    files: Mapping[str, Write]
    scratch: Path | None = None
    open_more: Callable[[str], Write] | None = None  # for the files of jackhmmer's rounds

    def write(self, hit_lists: Iterable[HitList]) -> None:
        flags, program = self.flags, self.flags.program
        options = Options(program=program, flags=flags.deciding())
        width = 0 if flags["--notextw"] else flags["--textw"]
        report = Report(options, width, not flags["--noali"], flags["--acc"])
        self._put("-o", [report_head(flags, self.queries, self.targets)])
        earlier: Summary | None = None
        is_first = True
        for hit_list in hit_lists:
            summary = hit_list.summary
            self._put("-o", report.lines(hit_list, earlier))
            if self.open_more:
                self._keep_round(hit_list, self.open_more)
            earlier = None if summary.is_last else summary
            if summary.is_last:
                for name, lines in _TABLES.items():
                    self._put(name, lines(hit_list, is_first))
                remark, is_first = self._align(hit_list, bool(width)), False
                self._put("-o", [remark, "//\n"] if options.iterates else ["//\n", remark])
        settings = f"{program} {flags.deciding()}".strip()
        for name in _TABLES:
            self._put(name, [table_tail(program, self.queries, self.targets, settings)])
        self._put("-o", [END])

    def _put(self, name: str, lines: Iterable[str]) -> None:
        if write := self.files.get(name):
            for line in lines:
                write(to_bytes(line))

    def _align(self, hit_list: HitList, is_wrapped: bool) -> str:
        """Returns the report's line about it."""
        if not (write := self.files.get("-A")):
            return ""
        alignment = Alignment(hit_list, self.flags.program == "jackhmmer")
        if not alignment.rows:
            return "# No hits satisfy inclusion thresholds; no alignment saved\n"
        write_stockholm(write, alignment, self.flags.program, is_wrapped, self.scratch)
        saved = f"saved to: {printable(self.flags['-A'] or '')}"
        return f"# Alignment of {alignment.rows} hits satisfying inclusion thresholds {saved}\n"

    def _keep_round(self, hit_list: HitList, open_more: Callable[[str], Write]) -> None:
        number = hit_list.summary.round
        if prefix := self.flags["--chkhmm"]:
            open_more(f"{prefix}-{number}.hmm")(to_bytes(hit_list.summary.model_text))
        if prefix := self.flags["--chkali"]:
            write, alignment = open_more(f"{prefix}-{number}.sto"), Alignment(hit_list, True)
            write_stockholm(write, alignment, self.flags.program, False, self.scratch)
