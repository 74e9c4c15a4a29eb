"""Declares the options of `msa`."""

from dataclasses import dataclass

from lsdbs import options
from lsdbs.analyses.options import alphabet_option, correction_option, percentage, tree_option
from lsdbs.errors import UsageError
from lsdbs.formats.files import PathLike
from lsdbs.options import Range, Scope, option

METHODS = ("auto", "accurate", "fast", "clustalw")


@dataclass(frozen=True, eq=False)
class Options(options.Options):
    method: str = option(
        "auto",
        "How to align. [auto: accurate for up to some hundreds of sequences, and else fast]",
        choices=METHODS,
    )
    homologues: object = option(
        None,
        "Let the proteins' relatives in this database inform the alignment.",
        "DATABASE",
        scope=Scope.SERVED,
        accepts=str,
    )
    add: PathLike | None = option(
        None,
        "Add the sequences to this alignment. Its columns are kept.",
        "ALIGNMENT",
        scope=Scope.UPLOADED,
    )
    keep_length: bool = option(False, "With --add, drop the residues that would need new columns.")
    adjust_direction: bool = option(
        False, "Reverse-complement the sequences that are on the other strand."
    )
    guide_tree: PathLike | None = option(
        None, "Join the sequences along this Newick tree.", "FILE", scope=Scope.UPLOADED
    )
    min_confidence: float = option(
        0.0, "Drop the columns that are less sure than this.", "PERCENT", check=percentage
    )
    tree: PathLike | None = tree_option()
    correct_distances: bool = correction_option("the tree's distances")
    bootstrap: int = option(
        0,
        "Label the tree with its support in this many resamplings of the columns.",
        "N",
        check=Range(0, 100_000, whole=True),
    )
    alphabet: str = alphabet_option()

    def __post_init__(self) -> None:
        has_homologues = self.homologues is not None
        if self.add is not None and (self.method != "auto" or self.guide_tree is not None):
            raise UsageError(
                "--add places each sequence alone, so it takes no --method or --guide-tree"
            )
        if self.add is not None and has_homologues:
            raise UsageError("--add goes by the alignment's own rows, so it takes no --homologues")
        if self.keep_length and self.add is None and self.method != "add":
            raise UsageError("--keep-length needs --add")
        if self.keep_length and self.min_confidence:
            raise UsageError("--keep-length keeps every column, so it takes no --min-confidence")
        if self.method == "clustalw" and (has_homologues or self.min_confidence):
            flag = "--homologues" if has_homologues else "--min-confidence"
            raise UsageError(f"{flag} needs the pair HMM, which --method clustalw does not use")

    def check_use_of_tree(self, outfmt: str) -> None:
        """Refuses the tree's options if the run writes an output in this format, and no tree."""
        if self.tree is None and outfmt not in ("", "html", "newick", "hdf5"):
            given = {"--bootstrap": self.bootstrap, "--correct-distances": self.correct_distances}
            for flag in filter(given.get, given):
                raise UsageError(f"{flag} needs --tree, or an output that has the tree")
