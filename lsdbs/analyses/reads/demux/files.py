"""Writes each read to its sample's file, or to that of the unassigned, and counts them."""

import logging
from collections import Counter, defaultdict
from itertools import repeat
from typing import Any

import numpy as np

from lsdbs.analyses.reads.batch import Batch
from lsdbs.analyses.reads.demux.design import Design
from lsdbs.analyses.reads.demux.job import Verdicts
from lsdbs.analyses.reads.demux.modifications import trimmed_header
from lsdbs.analyses.reads.demux.verdicts import AMBIGUOUS, NO_PRIMER, REASONS, VERDICT
from lsdbs.formats.alphabet import reverse_complement
from lsdbs.formats.folders import Folder
from lsdbs.formats.sam_tags import with_remark
from lsdbs.formats.wording import table_cell

log = logging.getLogger("lsdbs")

_UNASSIGNED = "unassigned"
_HELD_CHARACTERS = 1 << 24  # before they are written, so that thousands of files are seldom opened
_MANY_READS, _LARGE_SHARE = 20, 0.05  # ambiguous ones, from which their cause is worth a look


class SampleFiles:
    def __init__(self, folder: Folder, design: Design) -> None:
        self._samples, self._counts = design.samples, Counter[int]()
        self._tagged_primers = design.tagged
        self._summary = folder.start("summary", ".tsv")[1]
        self._files = [folder.start(name) for name in (_UNASSIGNED, *design.samples)]
        self._held: dict[int, list[str]] = defaultdict(list)
        self._held_characters = 0
        self._stale_tags: set[str] = set()

    def write(self, reads: Batch, pieces: list[Verdicts]) -> None:
        verdicts = np.zeros(len(reads), VERDICT)
        verdicts["sample"] = NO_PRIMER
        for (records,) in pieces:
            verdicts[records["read"]] = records
        for k, (_, sample, minus, start, stop) in enumerate(verdicts.tolist()):
            title, letters = reads.titles[k], reads.letters[k]
            qualities = reads.qualities[k] if reads.qualities else ""
            if sample < 0:
                title = with_remark(title, f"reason={REASONS[sample]}")
            else:
                title, stale = trimmed_header(title, letters, bool(minus), start, stop)
                self._stale_tags |= stale
                if minus:
                    letters, qualities = reverse_complement(letters), qualities[::-1]
                letters, qualities = letters[start:stop], qualities[start:stop]
            text = (
                f"@{title}\n{letters}\n+\n{qualities}\n"
                if reads.qualities
                else f">{title}\n{letters}\n"
            )
            self._held[max(sample + 1, 0)].append(text)
            self._held_characters += len(text)
        if self._held_characters >= _HELD_CHARACTERS:
            self._flush()
        self._counts.update(verdicts["sample"].tolist())

    def finish(self) -> dict[str, Any]:
        """Writes summary.tsv, and returns its counts and file names."""
        self._flush()
        self._warn()
        unassigned, *files = (name for name, _ in self._files)
        samples = {name: self._counts[k] for k, name in enumerate(self._samples)}
        reasons = {reason: self._counts[k] for k, reason in REASONS.items()}
        rows = [
            ("sample", "reads", "file", "reason"),
            *zip(map(table_cell, samples), samples.values(), files, repeat("")),
            *((_UNASSIGNED, n, unassigned, reason) for reason, n in reasons.items()),
        ]
        self._summary("".join("\t".join(map(str, row)) + "\n" for row in rows))
        return {
            "reads": self._counts.total(),
            "samples": samples,
            "unassigned": reasons,
            "files": dict(zip(samples, files, strict=True)),
        }

    def _warn(self) -> None:
        if self._stale_tags:
            log.warning(
                "these tags are stale, since they still describe the reads before trimming: %s",
                ", ".join(sorted(self._stale_tags)),
            )
        lost, reads = self._counts[AMBIGUOUS], self._counts.total()
        if self._tagged_primers > 1 and lost >= max(_MANY_READS, _LARGE_SHARE * reads):
            log.warning(
                "%.0f%% of the reads are ambiguous; if a primer has no tags, give it as"
                " --reverse-primers, so that nothing beside it passes for one",
                100 * lost / reads,
            )

    def _flush(self) -> None:
        for place, texts in self._held.items():
            self._files[place][1]("".join(texts))
        self._held.clear()
        self._held_characters = 0
