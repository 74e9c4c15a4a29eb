"""From `-o` and `--outfmt` to the name of a format."""

import os
from collections.abc import Sequence
from pathlib import Path

from lsdbs.errors import UsageError
from lsdbs.formats.files import COMPRESSED, STANDARD, PathLike, ending
from lsdbs.formats.outputs import refuse_overwriting
from lsdbs.formats.wording import either

_ENDINGS = {
    "a2m": (".a2m",),
    "a3m": (".a3m",),
    "bam": (".bam",),
    "clustal": (".aln", ".clustal", ".clw"),
    "excel": (".xls", ".xlsx"),
    "fasta": (".afa", ".fa", ".faa", ".fas", ".fasta", ".fna", ".mfa"),
    "hdf5": (".h5", ".hdf5"),
    "html": (".htm", ".html"),
    "msf": (".msf",),
    "newick": (".dnd", ".newick", ".nwk", ".tree"),
    "nexus": (".nex", ".nexus", ".nxs"),
    "phylip": (".phy", ".phylip"),
    "pir": (".pir",),
    "sam": (".sam",),
    "stockholm": (".stk", ".sto", ".stockholm"),
}


def implied_format(path: PathLike) -> str | None:
    return next((name for name, endings in _ENDINGS.items() if ending(path) in endings), None)


def choose_format(path: PathLike, outfmt: str | None, formats: Sequence[str]) -> str:
    """One of the formats that a command can write, of which the first is its default."""
    implied = implied_format(path)
    if implied and implied not in formats:
        raise UsageError(f"{path}: these results cannot be written as {ending(path)} files")
    name = (implied or formats[0]) if outfmt is None else outfmt.strip().lower()
    if name not in formats:
        raise UsageError(f"--outfmt must be {either(formats)}, not {name!r}")
    if implied and name != implied:
        raise UsageError(f"{path}: this ending means {implied}, but --outfmt is {name}")
    if name == "hdf5" and (path == STANDARD or Path(path).suffix.lower() in COMPRESSED):
        raise UsageError("HDF5 needs a plain file of its own, such as -o results.h5")
    return name


def check_outputs(
    output: PathLike | None, outfmt: object, tree: PathLike | None, inputs: Sequence[PathLike]
) -> None:
    """Refuses outputs that would overwrite an input, or each other."""
    if output is None and outfmt is not None:
        raise UsageError("outfmt needs an output")
    named = [path for path in (output, tree) if path is not None]
    for path in named:
        refuse_overwriting(path, inputs)
    if tree is not None:
        if implied_format(tree) not in (None, "newick"):
            raise UsageError(f"{tree}: --tree writes Newick, and not {ending(tree)} files")
        if len({os.path.realpath(path) for path in named}) < len(named):
            raise UsageError("--tree needs another file than the output")
