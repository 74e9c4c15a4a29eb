"""Finds the genotype files of a study, from their prefix or the name of any one of them."""

import os
from collections.abc import Callable
from pathlib import Path

from lsdbs.analyses.epistasis.inputs.genotypes import GenotypeFile
from lsdbs.analyses.epistasis.inputs.plink import read_bed, read_ped
from lsdbs.analyses.epistasis.inputs.vcf import read_vcf
from lsdbs.errors import LsdbsError
from lsdbs.formats.files import PathLike

Reader = Callable[..., GenotypeFile]

_READERS: dict[tuple[str, ...], Reader] = {
    (".bed", ".bim", ".fam"): read_bed,
    (".ped", ".map"): read_ped,
    (".vcf",): read_vcf,
    (".vcf.gz",): read_vcf,
    (".vcf.bgz",): read_vcf,
}


def find_genotypes(prefix: PathLike) -> tuple[Reader, list[Path]]:
    """Returns the reader for the format, and the files that it takes."""
    name = os.fspath(prefix)
    for extensions, reader in _READERS.items():
        stems = (name.removesuffix(each) for each in extensions if name.endswith(each))
        if stem := next(stems, None):
            return reader, [Path(stem + each) for each in extensions]
    for extensions, reader in _READERS.items():
        if Path(name + extensions[0]).exists():
            return reader, [Path(name + each) for each in extensions]
    raise LsdbsError(f"{name}: there is no such .bed, .ped, .vcf or .vcf.gz")
