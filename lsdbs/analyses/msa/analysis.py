"""Reads and checks what is to be aligned, and runs the alignment."""

import logging
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import xxhash

from lsdbs.analyses.msa import methods, sizing
from lsdbs.analyses.msa.bootstrap import bootstrap
from lsdbs.analyses.msa.existing import read_alignment
from lsdbs.analyses.msa.homologues.database import Homologues
from lsdbs.analyses.msa.layout import Layout
from lsdbs.analyses.msa.options import Options
from lsdbs.analyses.msa.output.writing import check_tree_memory
from lsdbs.analyses.msa.rows import AlignedRows
from lsdbs.analyses.search.subjects import OpenDatabase
from lsdbs.database.family import Family, read_entries, repeated_names
from lsdbs.errors import LsdbsError, UsageError
from lsdbs.formats.fasta import identifier
from lsdbs.formats.files import PathLike, describe
from lsdbs.formats.wording import counted, some
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress, stage
from lsdbs.results.provenance import Provenance
from lsdbs.trees.newick import read_newick
from lsdbs.trees.tree import Tree

log = logging.getLogger("lsdbs")

_STRANDS_PART, _ALIGNING_PART = 0.005, 0.7  # of the progress


@dataclass(frozen=True, eq=False)
class MsaAnalysis:
    family: Family
    options: Options  # with the method and the alphabet as they were chosen
    core: Layout | None  # of the first sequences, if the others are added to them
    guide: Tree | None
    subjects: PathLike | OpenDatabase | None  # the database of homologues

    @classmethod
    def read(
        cls,
        memory: int,
        fasta: PathLike,
        options: Options,
        subjects: PathLike | OpenDatabase | None = None,
    ) -> Self:
        add, guide_tree = options.add, options.guide_tree
        old, core = ([], None) if add is None else read_alignment(add)
        source = describe(fasta) if add is None else f"{describe(add)} and {describe(fasta)}"
        family = Family.of(old + read_entries(fasta), options.alphabet, source)
        if subjects is not None and family.alphabet == "dna":
            raise UsageError(f"--homologues needs proteins, but {source} has nucleotides")
        if options.adjust_direction and family.alphabet != "dna":
            raise UsageError(f"--adjust-direction needs nucleotides, but {source} has proteins")
        if core is not None:
            sizing.check_addition(memory, family)
        if options.bootstrap:
            check_tree_memory("newick", family, memory)
        guide = None if guide_tree is None else _read_guide(guide_tree, family)
        method = sizing.resolve(memory, family, options.method) if core is None else "add"
        files: dict[str, Any] = dict.fromkeys(["add", "guide_tree", "homologues"])
        chosen = replace(options, method=method, alphabet=family.alphabet, **files)
        return cls(family, chosen, core, guide, subjects)

    def run(self, master: Master, progress: Progress) -> tuple[AlignedRows, Provenance[Options]]:
        """Aligns the family, and resumes from the master's checkpoint if it has one."""
        options, added = self.options, 0 if self.core is None else len(self.family) - len(self.core)
        facts: dict[str, dict[str, Any]] = {
            "/": {"input_checksum": self.family.checksum},
            "options": {"guide_tree": self.guide is not None, "added": added},
        }
        aligning = _ALIGNING_PART if options.bootstrap else 1
        with ExitStack() as stack:
            homologues = None
            if self.subjects is not None:
                homologues = stack.enter_context(Homologues.open(master, self.subjects))
                facts["options"] |= homologues.facts()
            master.resume(self._identity() | (homologues.identity() if homologues else {}))
            rows = self._align(master, homologues, stage(progress, 0, aligning))
        if options.min_confidence:
            rows = _trimmed(rows, options.min_confidence)
        if options.keep_length or options.min_confidence:
            _warn_of_empty_rows(rows)
        if options.bootstrap:
            tree = bootstrap(master, rows, options.bootstrap, stage(progress, aligning, 1))
            rows = replace(rows, given_tree=tree)
        return rows, Provenance(options, facts)

    def _identity(self) -> dict[str, object]:
        """Returns all that must not change when a run resumes, but for the homologues."""
        guide, core = self.guide, self.core
        given = {
            "guide tree": guide and xxhash.xxh3_64_hexdigest(str(guide.joins).encode()),
            "alignment": core and (core.width, xxhash.xxh3_64_hexdigest(core.places.data)),
            "--homologues": "off" if self.subjects is None else "on",
        }
        return self.family.identity() | self.options.identity() | given

    def _align(
        self, master: Master, homologues: Homologues | None, progress: Progress
    ) -> AlignedRows:
        family, core, options = self.family, self.core, self.options
        if family.alphabet == "dna":
            family = self._oriented(master, stage(progress, 0, _STRANDS_PART))
            progress = stage(progress, _STRANDS_PART, 1)
        letters = np.frombuffer(b"".join(family.letters), np.uint8)
        if core is None:
            layout = methods.align(master, family, options.method, self.guide, homologues, progress)
        else:
            layout, is_placed = methods.add(master, family, core, options.keep_length, progress)
            letters = letters[is_placed]
            if (dropped := family.sequences.lengths() - layout.lengths()).any():
                log.info(
                    "--keep-length has dropped %s from %s",
                    counted(int(dropped.sum()), "inserted residue"),
                    counted(int(np.count_nonzero(dropped)), "sequence"),
                )
        return AlignedRows(
            family.titles, letters, layout, family.alphabet, options.correct_distances
        )

    def _oriented(self, master: Master, progress: Progress) -> Family:
        """Turns the sequences that are on the other strand, or else warns of them."""
        family, fixed = self.family, len(self.core or ())
        which = np.flatnonzero(methods.on_other_strand(master, family, fixed, progress)).tolist()
        if not which:
            return family
        count, names = (
            counted(len(which), "sequence"),
            [identifier(family.titles[k]) for k in which],
        )
        if self.options.adjust_direction:
            log.info("reverse-complemented %s: %s", count, some(names))
            return family.turned(which)
        log.warning(
            "the other strand fits better for %s: %s; --adjust-direction would turn %s",
            count,
            some(names),
            "them" if which[1:] else "it",
        )
        return family


def _trimmed(rows: AlignedRows, least: float) -> AlignedRows:
    """Drops the columns whose confidence is below `least`, or unknown."""
    is_sure, layout = rows.confidence >= least, rows.layout
    if not is_sure.any():
        raise LsdbsError(f"no column is as sure as --min-confidence {least:g}")
    log.info(
        "--min-confidence keeps %s of %s", f"{is_sure.sum():,}", counted(layout.width, "column")
    )
    is_kept = is_sure[layout.places]
    layout = layout.only_residues(is_kept).only_columns(is_sure)
    return replace(rows, letters=rows.letters[is_kept], layout=layout)


def _warn_of_empty_rows(rows: AlignedRows) -> None:
    lengths = rows.layout.lengths().tolist()
    if empty := [name for name, length in zip(rows.names, lengths, strict=True) if not length]:
        log.warning("no residue is left of %s: %s", counted(len(empty), "sequence"), some(empty))


def _read_guide(path: PathLike, family: Family) -> Tree:
    if repeated := repeated_names(family.titles):
        raise LsdbsError(f"{describe(path)}: cannot tell the sequences called {repeated[0]} apart")
    return read_newick(path, list(map(identifier, family.titles)))
