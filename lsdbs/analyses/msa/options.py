"""Declares the options of `msa`."""

from dataclasses import dataclass

from lsdbs import options
from lsdbs.analyses.options import alphabet_option, tree_option
from lsdbs.errors import UsageError
from lsdbs.formats.files import PathLike
from lsdbs.options import Scope, option

METHODS = ("auto", "accurate", "fast", "clustalw")


@dataclass(frozen=True, eq=False)
class Options(options.Options):
    method: str = option(
        "auto",
        "How to align. [auto: accurate for up to some hundreds of sequences, and else fast]",
        choices=METHODS,
    )
    add: PathLike | None = option(
        None,
        "Add the sequences to this alignment. Its columns are kept.",
        "ALIGNMENT",
        scope=Scope.UPLOADED,
    )
    guide_tree: PathLike | None = option(
        None, "Join the sequences along this Newick tree.", "FILE", scope=Scope.UPLOADED
    )
    tree: PathLike | None = tree_option()
    alphabet: str = alphabet_option()

    def __post_init__(self) -> None:
        if self.add is not None and (self.method != "auto" or self.guide_tree is not None):
            raise UsageError(
                "--add places each sequence alone, so it takes no --method or --guide-tree"
            )
