import gzip
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from tools import PROTEINS, QUERIES, contents, refusal, run

import lsdbs
from lsdbs.database.manifest import DATA_FILES, GROUP_FILES, INDEX_FILES, MANIFEST


def hits(database):
    return lsdbs.search(QUERIES, database, evalue=1000).to_dataframe()


def test_several_files_make_the_database_of_their_join(database):
    text = PROTEINS.read_text()
    middle = text.index(">", len(text) // 2)
    Path("a.fa.gz").write_bytes(gzip.compress(text[:middle].encode()))
    made = run("makedb", "a.fa.gz", "-", "-o", "db", input=text[middle:])
    assert made.stderr == "lsdbs: db has 500 sequences and 182,564 residues\n"
    assert lsdbs.info("db") == lsdbs.info(database)
    assert hits("db").equals(hits(PROTEINS))


@pytest.mark.parametrize("name", [MANIFEST, *DATA_FILES, *INDEX_FILES, *GROUP_FILES])
@pytest.mark.parametrize("harm", ["flipped", "cut"])
def test_damage_to_any_file_is_found(database, name, harm):
    file = Path(shutil.copytree(database, "db"), name)
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 1
    file.write_bytes(data if harm == "flipped" else file.read_bytes()[:-9])
    for use in (lsdbs.info, hits):
        with pytest.raises(lsdbs.LsdbsError, match=f"db/{name}: the database is damaged"):
            use("db")


def test_a_newer_format_is_refused(database):
    file = Path(shutil.copytree(database, "db"), MANIFEST)
    file.write_text(json.dumps(json.loads(file.read_text()) | {"version": 99}))
    assert "db: needs a newer lsdbs, for format 99" in refusal("search", QUERIES, "db")


def test_makedb_replaces_only_a_database_and_only_when_it_succeeds(database):
    shutil.copytree(database, "db")
    Path("bad.fa").write_text(">a\nMK!\n")
    refusal("makedb", QUERIES, "bad.fa", "-o", "db")
    assert lsdbs.info("db")["sequences"] == 500
    assert lsdbs.makedb(QUERIES, "db")["sequences"] == 3
    assert "would replace the current folder" in refusal("makedb", QUERIES, "-o", ".", status=2)
    assert sorted(path.name for path in Path().iterdir()) == ["bad.fa", "db"]


@pytest.mark.parametrize("names", [["uniref.fasta.part"], ["headers", MANIFEST], ["notes"]])
def test_makedb_deletes_nothing_of_a_users(names):
    Path("mine").mkdir()
    for name in names:
        Path("mine", name).write_text("mine")
    assert "is not a database that makedb may replace" in refusal("makedb", QUERIES, "-o", "mine")
    assert [path.read_text() for path in Path("mine").iterdir()] == ["mine"] * len(names)


def test_a_replaced_database_stays_private():
    Path("db").mkdir(0o700)
    lsdbs.makedb(QUERIES, "db")
    assert Path("db").stat().st_mode & 0o777 == 0o700


@pytest.fixture
def halves():
    text = PROTEINS.read_text()
    middle = text.index(">", len(text) // 2)
    Path("a.fa").write_text(text[:middle]), Path("b.fa").write_text(text[middle:])
    return lsdbs.makedb("a.fa", "db")


def test_an_appended_database_searches_like_one_made_at_once(database, halves):
    assert "has 500 sequences" in run("makedb", "b.fa", "-o", "db", "--append").stderr
    assert contents("db") == contents(database) and hits("db").equals(hits(database))


def test_an_append_that_fails_changes_nothing(halves, monkeypatch):
    monkeypatch.setattr("lsdbs.database.runs.RUN_BYTES", 10_000)
    before = {path: path.read_bytes() for path in Path("db").iterdir()}
    Path("bad.fa").write_text(">a\nMK!\n")
    with pytest.raises(lsdbs.LsdbsError, match="not an amino acid"):
        lsdbs.makedb(["b.fa", "bad.fa"], "db", append=True)
    assert {path: path.read_bytes() for path in Path("db").iterdir()} == before
    assert "no such database" in refusal("makedb", "b.fa", "-o", "bd", "--append")


def test_an_append_does_not_cut_a_hard_linked_database_short(halves):
    shutil.copytree("db", "snapshot", copy_function=os.link)
    lsdbs.makedb("b.fa", "db", append=True)
    assert "is hard-linked" in refusal("makedb", QUERIES, "-o", "snapshot", "--append")
    assert lsdbs.info("db")["sequences"] == 500 and lsdbs.info("snapshot") == halves


def test_an_append_does_not_bless_damage(halves):
    Path("db/residues").write_bytes(Path("db/residues").read_bytes()[:-2] + b"\x1a\x1b")
    assert "is damaged" in refusal("makedb", "b.fa", "-o", "db", "--append")


@pytest.mark.parametrize("append", [False, True])
def test_a_killed_makedb_leaves_the_old_database_whole(database, halves, append):
    die_before_the_manifest = (
        "import os, lsdbs; from lsdbs.database.manifest import Manifest;"
        "Manifest.save = lambda *arguments: os.kill(os.getpid(), 9);"
        f"lsdbs.makedb({str(PROTEINS)!r}, 'db', append={append})"
    )
    assert subprocess.run([sys.executable, "-c", die_before_the_manifest]).returncode == -9
    assert lsdbs.info("db") == halves and hits("db").equals(hits("a.fa"))
    lsdbs.makedb("b.fa", "db", append=True)
    assert hits("db").equals(hits(database))
    assert sorted(path.name for path in Path().iterdir()) == ["a.fa", "b.fa", "db"]
