"""A results file stays readable when later releases add options and columns."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import h5py
import pytest
from tools import STORED

import lsdbs
from lsdbs.options import option
from lsdbs.results.hdf5 import open_results
from lsdbs.results.table import Column

SAMPLES = {
    "results-1.h5": (lsdbs.SearchResults, "hits"),
    "distances-1.h5": (lsdbs.Distances, "sequences"),
    "alignment-1.h5": (lsdbs.Alignment, "sequences"),
    "read-hits-1.h5": (lsdbs.ReadHits, "hits"),
    "interactions-1.h5": (lsdbs.Interactions, "pairs"),
}


def add_to(results, table, monkeypatch):
    """Gives a class of results the option `frames`, and one of its tables two columns."""
    kind = results._KIND

    @dataclass(frozen=True, eq=False)
    class Later(kind.options):
        frames: int = option(6, "How many frames are searched.")

    columns = {**kind.inputs, **kind.tables}[table]
    monkeypatch.setitem(columns, "frame", Column(int, default=1))
    monkeypatch.setitem(columns, "remark", Column(str, default=""))
    monkeypatch.setattr(results, "_KIND", replace(kind, options=Later))


@pytest.mark.parametrize("name", SAMPLES)
def test_a_column_and_an_option_that_a_file_predates_have_their_defaults(name, monkeypatch):
    results, table = SAMPLES[name]
    lsdbs.export(STORED / name, "before")
    facts = lsdbs.info(STORED / name)
    add_to(results, table, monkeypatch)

    lsdbs.export(STORED / name, "after")
    assert Path("after").read_bytes() == Path("before").read_bytes()
    assert lsdbs.info(STORED / name) == facts | {"frames": 6}
    with open_results(STORED / name, results._KIND) as store:
        count, columns = store.count(table), store.read(table, slice(1, None))
    assert count > 1 and columns["frame"].tolist() == [1] * (count - 1)
    assert columns["remark"].tolist() == [""] * (count - 1)


def test_the_defaults_are_written_to_a_new_file(monkeypatch):
    add_to(lsdbs.SearchResults, "hits", monkeypatch)
    lsdbs.export(STORED / "results-1.h5", "new.h5")
    with h5py.File("new.h5") as file:
        assert file["options"].attrs["frames"] == 6
        assert list(file["hits/frame"]) == [1] * len(file["hits/score"])


def test_a_released_column_that_is_lacking_is_damage():
    with h5py.File(shutil.copy(STORED / "results-1.h5", "cut.h5"), "r+") as file:
        del file["hits/score"]
    with pytest.raises(lsdbs.LsdbsError, match="is damaged"):
        lsdbs.export("cut.h5", "hits.tsv")
