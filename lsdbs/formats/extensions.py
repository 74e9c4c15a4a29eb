"""Chooses an output's format from its extension and `--outfmt`, and checks output paths."""

import logging
import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from lsdbs.errors import UsageError
from lsdbs.formats.files import COMPRESSED, STANDARD, PathLike, extension, writing
from lsdbs.formats.outputs import compression_of, is_stream, refuse_overwriting
from lsdbs.formats.wording import either

log = logging.getLogger("lsdbs")

# The names that `--outfmt` takes, perhaps each with the extensions that it declares as its own.
Formats = Sequence[str] | Mapping[str, Collection[str]]

TAB_SEPARATED = (".m8", ".tab", ".tsv")

# These choose an output's format, and are refused with any other.
_EXTENSIONS = {
    "a2m": (".a2m",),
    "a3m": (".a3m",),
    "bam": (".bam",),
    "clustal": (".aln", ".clustal", ".clw"),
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
# These only promise a format, so an output in another is written with a warning.
_PROMISES = {
    "clustal": (".clu",),
    "fasta": (".ffn", ".frn", ".fsa", ".pep"),
    "hdf5": (".hdf", ".he5"),
    "html": (".xhtml",),
    "newick": (".nh", ".nhx", ".nw", ".ph", ".tre", ".treefile"),
    "stockholm": (".sth",),
    "table": TAB_SEPARATED,
}
_OTHER_ARCHIVES = ".7z .bgz .br .bzip2 .gzip .lz .lz4 .lzma .rar .tar .tbz2 .tgz .txz .z .zip .zstd"
_OTHER_FORMATS = """
    .arrow .avro .csv .db .duckdb .feather .h5ad .jsonl .ndjson .npy .npz .orc .parquet .pickle .pkl
    .pq .rda .rdata .rds .sqlite .sqlite3 .toml .xml .yaml .yml .zarr
    .doc .docx .md .numbers .ods .odt .pptx .rtf .tex .xls .xlsb .xlsm .xlsx
    .bmp .eps .gif .jpeg .jpg .pdf .png .ps .svg .tif .tiff .webp
    .axt .bai .bb .bcf .bed .bedgraph .bedpe .bgen .bigbed .bigwig .bim .bw .chain .cram .daa .delta
    .fam .gaf .gfa .gff .gff2 .gff3 .gtf .maf .paf .ped .pgen .psl .ubam .vcf .wig
    .2bit .asn .asn1 .biom .cif .dmnd .embl .gb .gbff .gbk .genbank .hhm .hhr .hmm .meg .mega .nexml
    .pdb .phyloxml .qza .selex .sff .xmfa
"""
_PROMISING = {*_OTHER_FORMATS.split(), *_OTHER_ARCHIVES.split()}.union(
    *_EXTENSIONS.values(), *_PROMISES.values()
)
_OWN_FORMATS = {"tree": "Newick", "save_pssm": "PSSM"}


def implied_format(path: PathLike) -> str | None:
    return next(
        (name for name, extensions in _EXTENSIONS.items() if extension(path) in extensions), None
    )


def choose_format(path: PathLike, outfmt: str | int | None, formats: Formats) -> str:
    """Returns the output's format, and warns if its extension promises another."""
    name = check_format(path, outfmt, formats)
    declared = formats if isinstance(formats, Mapping) else {}
    own = {each: {*_extensions_of(each), *declared.get(each, ())} for each in formats}
    fitting = [each for each in formats if extension(path) in own[each]]
    if name not in fitting and (fitting or extension(path) in _PROMISING):
        written = "a tab-separated table" if ".tsv" in own[name] else f"--outfmt {name}"
        _warn_of_extension(path, written, fitting)
    return name


def check_format(path: PathLike, outfmt: str | int | None, formats: Formats) -> str:
    """Returns the output's format, which must be among `formats`. The first is the default."""
    implied = implied_format(path)
    if implied and implied not in formats:
        hint = f"; the formats are {either([*formats])}" if len(formats) > 1 else ""
        raise UsageError(
            f"{path}: these results cannot be written as {extension(path)} files{hint}"
        )
    name = (implied or next(iter(formats))) if outfmt is None else str(outfmt).strip().lower()
    if name not in formats:
        raise UsageError(f"--outfmt must be {either([*formats])}, not {name!r}")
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
    paths = {name: path for name, path in {"output": output, **others}.items() if path is not None}
    flags = {name: f"--{name.replace('_', '-')}" for name in paths} | {"output": "the output"}
    check_distinct({flags[name]: path for name, path in paths.items()}, inputs)
    for name, path in paths.items():
        own = _OWN_FORMATS.get(name)
        if own and implied_format(path) not in (None, own.lower()):
            raise UsageError(f"{path}: {flags[name]} writes {own}, and not {extension(path)} files")
        if own and extension(path) in _PROMISING - _extensions_of(own.lower()):
            _warn_of_extension(path, own)


def check_output_folder(output: PathLike, inputs: Sequence[PathLike], item: str) -> None:
    """Refuses an output that cannot be a folder with a file for each `item`, such as a sample."""
    check_outputs(output, None, inputs)
    if not os.fspath(output) or is_stream(output) or Path(output).is_file():
        raise UsageError(f"each {item} gets a file, so name a folder, not {str(output)!r}")
    check_folder_name(output)


def check_distinct(outputs: Mapping[str, PathLike], inputs: Sequence[PathLike]) -> None:
    """Refuses outputs, each under its flag, that would overwrite an input or each other."""
    if list(inputs).count(STANDARD) > 1:
        raise UsageError("standard input can be only one of the inputs")
    taken: dict[str, str] = {}
    for flag, path in outputs.items():
        refuse_overwriting(path, inputs)
        if (first := taken.setdefault(os.path.realpath(path), flag)) != flag:
            raise UsageError(f"{flag} needs another file than {first}")


def check_folder_name(path: PathLike) -> None:
    """Warns if a folder that is about to be made is named like a file. Databases are often .db."""
    is_file_name = extension(path) in _PROMISING - {".db"} or compression_of(path)
    if is_file_name and not _is_folder(path):
        log.warning("%s: is written as a folder, not as a %s file", path, Path(path).suffix)


def _extensions_of(name: str) -> set[str]:
    return {*_EXTENSIONS.get(name, ()), *_PROMISES.get(name, ())}


def _is_folder(path: PathLike) -> bool:
    with writing(path):
        return os.fspath(path).endswith(os.sep) or Path(path).is_dir()


def _warn_of_extension(path: PathLike, written: str, fitting: Sequence[str] = ()) -> None:
    if _is_folder(path):
        return
    advice = f"; --outfmt {either(fitting)} would give that" if fitting else ""
    if extension(path) in _OTHER_ARCHIVES.split():
        advice = f"; {either(COMPRESSED)} would compress it"
    log.warning("%s: is written as %s, not as %s%s", path, written, extension(path), advice)
