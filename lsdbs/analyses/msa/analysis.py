"""Reads and checks what is to be aligned, and runs the alignment."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import xxhash

from lsdbs.analyses.msa import methods
from lsdbs.analyses.msa.existing import read_alignment
from lsdbs.analyses.msa.layout import Layout
from lsdbs.analyses.msa.options import Options
from lsdbs.analyses.msa.rows import AlignedRows
from lsdbs.database.family import Family, read_entries, repeated_names
from lsdbs.errors import LsdbsError
from lsdbs.formats.fasta import identifier
from lsdbs.formats.files import PathLike, describe
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress
from lsdbs.results.provenance import Provenance
from lsdbs.trees.newick import read_newick
from lsdbs.trees.tree import Tree


@dataclass(frozen=True, eq=False)
class MsaAnalysis:
    family: Family
    options: Options  # with the method and the alphabet as they were chosen
    core: Layout | None  # of the first sequences, if the others are added to them
    guide: Tree | None

    @classmethod
    def read(cls, memory: int, fasta: PathLike, options: Options) -> Self:
        add, guide_tree = options.add, options.guide_tree
        old, core = ([], None) if add is None else read_alignment(add)
        source = describe(fasta) if add is None else f"{describe(add)} and {describe(fasta)}"
        family = Family.of(old + read_entries(fasta), options.alphabet, source)
        if core is not None:
            methods.check_addition(memory, family)
        guide = None if guide_tree is None else _read_guide(guide_tree, family)
        method = methods.resolve(memory, family, options.method) if core is None else "add"
        chosen = replace(
            options, method=method, alphabet=family.alphabet, add=None, guide_tree=None
        )
        return cls(family, chosen, core, guide)

    def identity(self) -> dict[str, object]:
        """Returns all that must not change when a run resumes."""
        guide, core = self.guide, self.core
        given = {
            "guide tree": guide and xxhash.xxh3_64_hexdigest(str(guide.joins).encode()),
            "alignment": core and (core.width, xxhash.xxh3_64_hexdigest(core.places.data)),
        }
        return self.family.identity() | self.options.identity() | given

    def run(self, master: Master, progress: Progress) -> tuple[AlignedRows, Provenance[Options]]:
        family, core = self.family, self.core
        if core is None:
            layout = methods.align(master, family, self.options.method, self.guide, progress)
        else:
            layout = methods.add(master, family, core, progress)
        letters = np.frombuffer(b"".join(family.letters), np.uint8)
        added = 0 if core is None else len(family) - len(core)
        facts: dict[str, dict[str, Any]] = {
            "/": {"input_checksum": family.checksum},
            "options": {"guide_tree": self.guide is not None, "added": added},
        }
        rows = AlignedRows(family.titles, letters, layout, family.alphabet)
        return rows, Provenance(self.options, facts)


def _read_guide(path: PathLike, family: Family) -> Tree:
    if repeated := repeated_names(family.titles):
        raise LsdbsError(f"{describe(path)}: cannot tell the sequences called {repeated[0]} apart")
    return read_newick(path, list(map(identifier, family.titles)))
