"""Chooses an output's format from its extension and `--outfmt`, and checks output paths."""

import os
from collections.abc import Sequence
from pathlib import Path

from lsdbs.errors import UsageError
from lsdbs.formats.files import COMPRESSED, STANDARD, PathLike, extension
from lsdbs.formats.outputs import refuse_overwriting
from lsdbs.formats.wording import either

_EXTENSIONS = {
    "a2m": (".a2m",),
    "a3m": (".a3m",),
    "bam": (".bam",),
    "clustal": (".aln", ".clustal", ".clw"),
    "excel": (".xls", ".xlsx"),
    "fasta": (".afa", ".fa", ".faa", ".fas", ".fasta", ".fna", ".mfa"),
    "fastq": (".fastq", ".fq"),
    "hdf5": (".h5", ".hdf5"),
    "html": (".htm", ".html"),
    "json": (".json",),
    "msf": (".msf",),
    "newick": (".dnd", ".newick", ".nwk", ".tree"),
    "nexus": (".nex", ".nexus", ".nxs"),
    "phylip": (".phy", ".phylip"),
    "pir": (".pir",),
    "pssm": (".pssm",),
    "sam": (".sam",),
    "stockholm": (".stk", ".sto", ".stockholm"),
}
_OWN_FORMATS = {"tree": "Newick", "save_pssm": "PSSM"}


def implied_format(path: PathLike) -> str | None:
    return next(
        (name for name, extensions in _EXTENSIONS.items() if extension(path) in extensions), None
    )


def choose_format(path: PathLike, outfmt: str | int | None, formats: Sequence[str]) -> str:
    """Returns the output's format, which must be among `formats`. The first is the default."""
    implied = implied_format(path)
    if implied and implied not in formats:
        raise UsageError(f"{path}: these results cannot be written as {extension(path)} files")
    name = (implied or formats[0]) if outfmt is None else str(outfmt).strip().lower()
    if name not in formats:
        raise UsageError(f"--outfmt must be {either(formats)}, not {name!r}")
    if implied and name != implied:
        raise UsageError(f"{path}: this extension means {implied}, but --outfmt is {name}")
    if name == "bam" and Path(path).suffix.lower() in COMPRESSED:
        raise UsageError(f"{path}: BAM is compressed already; name it .bam")
    if name == "hdf5" and (path == STANDARD or Path(path).suffix.lower() in COMPRESSED):
        raise UsageError("HDF5 needs a plain file of its own, such as results.h5")
    return name


def check_outputs(
    output: PathLike | None, outfmt: object, inputs: Sequence[PathLike], **others: PathLike | None
) -> None:
    """Refuses outputs that would overwrite an input or each other. Keywords name options."""
    if output is None and outfmt is not None:
        raise UsageError("outfmt needs an output")
    if list(inputs).count(STANDARD) > 1:
        raise UsageError("standard input can be only one of the inputs")
    taken: dict[str, str] = {}
    for name, path in {"output": output, **others}.items():
        if path is None:
            continue
        option, own = f"--{name.replace('_', '-')}", _OWN_FORMATS.get(name)
        refuse_overwriting(path, inputs)
        if own and implied_format(path) not in (None, own.lower()):
            raise UsageError(f"{path}: {option} writes {own}, and not {extension(path)} files")
        if (first := taken.setdefault(os.path.realpath(path), option)) != option:
            raise UsageError(
                f"{option} needs another file than {'the output' if first == '--output' else first}"
            )
