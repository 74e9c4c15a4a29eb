"""Tests of SNP pairs in HDF5. docs/reference.md describes the layout."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import asdict

import h5py
import numpy as np

from lsdbs.analyses.epistasis.inputs.genotypes import Snp
from lsdbs.analyses.epistasis.options import Options
from lsdbs.analyses.epistasis.report import COLUMNS, FIELDS, Origin, Totals, values
from lsdbs.formats.files import PathLike
from lsdbs.kernels.snps import FINDING, Records
from lsdbs.master.records import Run
from lsdbs.results import hdf5
from lsdbs.results.run import read_run, write_run

KIND = "lsdbs interactions"
_VERSION = 1
_ROWS_AT_ONCE = 1 << 16
_PLACES = {"first": "first", "second": "second"}
_SNP_COLUMNS = ("chromosome", "name", "position", "allele", "other_allele")


def create(path: PathLike) -> AbstractContextManager[hdf5.Editor]:
    return hdf5.create(path, KIND, _VERSION)


class Stored:
    def __init__(self, edit: hdf5.Editor, origin: Origin) -> None:
        self._edit, self._origin = edit, origin
        snps: dict[str, hdf5.Values] = {
            name: [getattr(snp, name) for snp in origin.snps] for name in _SNP_COLUMNS
        }
        snps["position"] = np.array(snps["position"], np.int64)
        with edit() as file:
            file.attrs.update(lsdbs_version=origin.version, input_checksum=origin.checksum)
            file.create_group("options").attrs.update(asdict(origin.options), choice=origin.choice)
            file.create_group("samples").attrs.update(cases=origin.cases, controls=origin.controls)
            hdf5.append_rows(file, "traits", {"name": [origin.phenotype, *origin.covariates]})
            file.create_group("dropped", track_order=True).attrs.update(origin.dropped)
            hdf5.append_rows(file, "snps", snps)
        self._append(np.empty(0, FINDING))  # makes the table

    def write(self, findings: Records) -> None:
        for first in range(0, len(findings), _ROWS_AT_ONCE):
            self._append(findings[first : first + _ROWS_AT_ONCE])

    def end(self, totals: Totals, run: Run) -> None:
        with self._edit() as file:
            file.create_group("totals").attrs.update(totals._asdict())
            write_run(file, run)

    def _append(self, findings: Records) -> None:
        columns = {name: values(self._origin, findings, name) for name in COLUMNS}
        with self._edit() as file:
            hdf5.append_rows(file, "pairs", columns | {side: findings[side] for side in _PLACES})


def read_summary(path: PathLike) -> tuple[Origin, Totals, Run]:
    with hdf5.open_existing(path, KIND, _VERSION) as file, hdf5.reading_from(path):
        snps = {name: hdf5.read_rows(file["snps"][name]) for name in _SNP_COLUMNS}
        snps["position"] = snps["position"].tolist()
        options = hdf5.attributes(file["options"])
        choice = options.pop("choice")
        phenotype, *covariates = hdf5.read_rows(file["traits/name"])
        origin = Origin(
            file.attrs["lsdbs_version"],
            Options(**options),
            list(map(Snp, *snps.values())),
            file.attrs["input_checksum"],
            choice,
            **hdf5.attributes(file["samples"]),
            phenotype=phenotype,
            covariates=covariates,
            dropped=hdf5.attributes(file["dropped"]),
        )
        return origin, Totals(**hdf5.attributes(file["totals"])), read_run(file)


def read_findings(path: PathLike) -> Iterator[Records]:
    with hdf5.open_existing(path, KIND, _VERSION) as file, hdf5.reading_from(path):
        table = file["pairs"]
        for first in range(0, count := len(table["STAT"]), _ROWS_AT_ONCE):
            findings = np.empty(min(count - first, _ROWS_AT_ONCE), FINDING)
            for name, field in (_PLACES | FIELDS).items():
                findings[field] = table[name][first : first + _ROWS_AT_ONCE]
            yield findings


def read_names(path: PathLike) -> list[tuple[str, str]]:
    with hdf5.open_existing(path, KIND, _VERSION) as file, hdf5.reading_from(path):
        table: h5py.Group = file["pairs"]
        return list(zip(hdf5.read_rows(table["SNP1"]), hdf5.read_rows(table["SNP2"]), strict=True))
