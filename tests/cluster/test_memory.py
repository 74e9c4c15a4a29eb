"""What a rank may use, and that a search larger than that gives the same result."""

import math
from pathlib import Path

import pytest
from tools import QUERIES, refusal

import lsdbs
from lsdbs.analyses.search import analysis, hit_lists, pages, queries
from lsdbs.analyses.search import subjects as opening
from lsdbs.database import runs, temporary
from lsdbs.master import collector, dispatch
from lsdbs.master.memory import parse_memory


@pytest.mark.parametrize("text", ["1.5G", "1536m", " 1.5 GiB", "1536MB", "1610612736", 3 << 29])
def test_sizes_as_people_type_them(text):
    assert parse_memory(text) == 3 << 29


@pytest.mark.parametrize(("text", "why"), [("4000", "at least 256M"), ("lots", "such as 800M")])
def test_a_useless_size_is_refused(text, why):
    assert why in refusal("makedb", QUERIES, "-o", "db", "--memory", text, status=2)


@pytest.mark.parametrize("outfmt", [0, 7, "hdf5"])
@pytest.mark.parametrize(
    "options",
    [
        {"top": 0, "evalue": math.inf},
        {"top": 300, "evalue": math.inf, "keep_ties": True},
        {"top": 200, "evalue": 1e4, "rank_by": "evalue"},
    ],
)
def test_hits_that_do_not_fit_go_through_the_disk(workload, monkeypatch, outfmt, options):
    def text(name):
        found = lsdbs.search(workload[1], subjects, name, outfmt=outfmt, threads=2, **options)
        if outfmt == "hdf5":
            found.write(name := f"{name}.txt", 7)
        return Path(name).read_text(), str(found).partition(";")[2]

    subjects = workload[2].with_name("subjects.fa")
    wanted, spills = text("roomy"), []
    spill = hit_lists.HitSorter._spill
    monkeypatch.setattr(hit_lists.HitSorter, "_spill", lambda lists: spills.append(spill(lists)))
    monkeypatch.setattr(hit_lists, "_HELD_HITS", 100)
    monkeypatch.setattr(hit_lists, "_BLOCK_HITS", 7)
    monkeypatch.setattr(collector, "MOST_HELD_BYTES", 1000)
    monkeypatch.setattr(dispatch, "room_for_work", lambda memory: 100_000)
    monkeypatch.setattr(pages, "_READ_BYTES", 200_000)
    monkeypatch.setattr(analysis, "_PAGE_CELLS", (10**7, 10**7))
    monkeypatch.setattr(queries, "_HELD_BYTES", 10)
    monkeypatch.setattr(runs, "RUN_BYTES", 50_000)
    monkeypatch.setattr(opening, "open_database", with_no_memory)
    assert text("tight") == wanted and len(spills) > 3


def with_no_memory(path, memory):
    return temporary.open_database(path, 0)
