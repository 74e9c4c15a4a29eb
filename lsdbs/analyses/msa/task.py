"""What is to be aligned and how, read and checked."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import xxhash

from lsdbs.analyses.msa import methods
from lsdbs.analyses.msa.existing import read_alignment
from lsdbs.analyses.msa.layout import Layout
from lsdbs.analyses.msa.origin import Origin
from lsdbs.analyses.msa.rows import Rows
from lsdbs.database.family import Family, read_entries, repeated_names
from lsdbs.errors import LsdbsError, UsageError
from lsdbs.formats.fasta import identifier
from lsdbs.formats.files import PathLike, describe
from lsdbs.formats.wording import either
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress
from lsdbs.trees.newick import read_newick
from lsdbs.trees.tree import Tree
from lsdbs.version import VERSION


@dataclass(frozen=True, eq=False)
class Task:
    family: Family
    method: str  # never auto
    core: Layout | None  # of the first sequences, if the others are added to them
    guide: Tree | None

    @classmethod
    def read(
        cls,
        memory: int,
        fasta: PathLike,
        method: str,
        add: PathLike | None,
        guide_tree: PathLike | None,
        alphabet: str,
    ) -> Self:
        _check_options(method, add is not None, guide_tree is not None)
        old, core = ([], None) if add is None else read_alignment(add)
        source = describe(fasta) if add is None else f"{describe(add)} and {describe(fasta)}"
        family = Family.of(old + read_entries(fasta), alphabet, source)
        if core is not None:
            methods.check_addition(memory, family)
            return cls(family, "add", core, None)
        guide = None if guide_tree is None else _read_guide(guide_tree, family)
        return cls(family, methods.settle(memory, family, method), None, guide)

    def identity(self) -> dict[str, object]:
        """For a checkpoint."""
        guide, core = self.guide, self.core
        return self.family.identity() | {
            "--method": self.method,
            "guide tree": guide and xxhash.xxh3_64_hexdigest(str(guide.joins).encode()),
            "alignment": core and (core.width, xxhash.xxh3_64_hexdigest(core.places.data)),
        }

    def run(self, master: Master, progress: Progress) -> tuple[Rows, Origin]:
        family, core = self.family, self.core
        if core is None:
            layout = methods.align(master, family, self.method, self.guide, progress)
        else:
            layout = methods.add(master, family, core, progress)
        letters = np.frombuffer(b"".join(family.letters), np.uint8)
        added = 0 if core is None else len(family) - len(core)
        return (
            Rows(family.titles, letters, layout, family.alphabet),
            Origin(VERSION, self.method, self.guide is not None, added, family.checksum),
        )


def _check_options(method: str, adds: bool, guided: bool) -> None:
    if method not in methods.METHODS:
        raise UsageError(f"--method must be {either(methods.METHODS)}, not {method!r}")
    if adds and (method != "auto" or guided):
        raise UsageError(
            "--add places each sequence alone, so it takes no --method or --guide-tree"
        )


def _read_guide(path: PathLike, family: Family) -> Tree:
    if repeated := repeated_names(family.titles):
        raise LsdbsError(f"{describe(path)}: cannot tell the sequences called {repeated[0]} apart")
    return read_newick(path, list(map(identifier, family.titles)))
