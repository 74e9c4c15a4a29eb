"""The index of ids, against a plain reading of every header."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from tools import QUERIES, STORED, refusal, run, write_fasta

import lsdbs
from lsdbs.database import id_sorter, id_writer, reader, runs, temporary
from lsdbs.database.id_index import find_ids
from lsdbs.database.id_keys import header_entries, word_entries
from lsdbs.database.reader import Database
from lsdbs.formats import headers

FORMS = [
    "sp|P{0:05}|G{0}_HUMAN x OS=Homo sapiens",
    "UniRef90_Q{0:05} x n=1 RepID=R{0}_MOUSE",
    "WP_{0:09}.1 x >gi|{0}|ref|NP_{0:06}.2| y >pdb|1A{0:02}|A z",
    "jgi|Fungus|{0}",
    "twin x",
    "Ünï.{0} x",
]


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.fixture
def records(rng):
    return [(FORMS[k % 6].format(k), "W" * rng.randint(1, 50)) for k in range(300)]


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(runs, "RUN_BYTES", 20_000)
    monkeypatch.setattr(reader, "_STRETCH", 16)
    for name, size in ("_HEADERS_AT_ONCE", 7), ("_RUN_ENTRIES", 90), ("_MERGE_ENTRIES", 60):
        monkeypatch.setattr(id_sorter, name, size)


def assert_finds_all(database, titles):
    wanted = {}
    for ordinal, title in enumerate(titles):
        for name in {name.lower() for name in headers.names(title)}:
            wanted.setdefault(name, []).append(ordinal)
    assert find_ids(database, [*wanted, "absent", "fungus", "P00000.7"]) == wanted


@pytest.mark.parametrize("way", ["at once", "appended", "in segments", "temporary"])
def test_every_name_is_found_however_the_database_was_made(records, small_pieces, monkeypatch, way):
    if way == "in segments":
        monkeypatch.setattr(id_writer, "_SEGMENT_SEQUENCES", 130)
    for part in (records[:1], records[1:99], records[99:]) if way == "appended" else [records]:
        lsdbs.makedb(part, "db", append=Path("db").exists())
    Path("db.fa").write_text("".join(f">{title}\n{letters}\n" for title, letters in records))
    database = temporary.open_database("db.fa" if way == "temporary" else "db", 0)
    assert len(database.id_segments()) == {"at once": 1, "temporary": 0}.get(way, 3)
    assert_finds_all(database, [title for title, _ in records])
    for ordinals in [0], [150, 299], range(0, 300, 3):
        subjects = np.flatnonzero(np.isin(database.ordinals, ordinals))
        assert database.subjects_of(np.array(ordinals)).tolist() == subjects.tolist()


def test_the_index_does_not_depend_on_how_it_was_sorted(records, request):
    lsdbs.makedb(records, "roomy")
    request.getfixturevalue("small_pieces")
    lsdbs.makedb(records, "tight")
    assert Path("tight/ids").read_bytes() == Path("roomy/ids").read_bytes()


def test_the_keys_of_a_name_are_among_those_of_its_header(rng):
    def keys(word):
        return set(word_entries([word], np.zeros(1, np.int64)))

    tags = "sp|", "gi|", "pdb|", "gnl|", "lcl|", "ref|", "UniRef50_"
    parts = *tags, *"|||._Aa1ß", "a:b", "A.1", "12345", "1ABC"
    for header in ("".join(rng.choices(parts, k=rng.randint(1, 7))) for _ in range(3000)):
        for name in headers.names(header):
            own = keys(name.lower())
            if name == header or own != keys(""):  # a bare `UniRef50_` is no name
                assert own <= set(header_entries([header], 0)), (header, name)


def test_one_id_reads_one_header(records, small_pieces, monkeypatch):
    lsdbs.makedb(records, "db")
    read, plain = [], Database._read_headers
    monkeypatch.setattr(Database, "_read_headers", lambda *a: read.extend(a[1]) or plain(*a))
    assert find_ids(Database(Path("db")), ["jgi|Fungus|3"]) == {"jgi|Fungus|3": [3]}
    assert read == [3]


def test_damage_to_the_index_is_found_by_a_look_up(records):
    lsdbs.makedb(records, "db")
    Path("db/ids").write_bytes(bytes(Path("db/ids").stat().st_size))
    with pytest.raises(lsdbs.LsdbsError, match="db/ids: the database is damaged"):
        find_ids(Database(Path("db")), ["twin"])


def test_a_database_without_an_index_gets_one_and_keeps_its_identity():
    old = Database(Path(shutil.copytree(STORED / "database-1", "db")))
    titles = old.headers_in(range(len(old.subjects)))
    assert_finds_all(old, titles)
    assert old.fingerprint == old.manifest.fingerprint() and not lsdbs.info("db")["has_index"]

    Path("bad.fa").write_text(">a\nMK!\n")
    refusal("makedb", "bad.fa", "-o", "db", "--append")
    assert contents("db") == contents(STORED / "database-1")

    run("makedb", "--append", "-o", "db")
    new = Database(Path("db"))
    assert new.indexed == len(titles) and new.fingerprint == old.fingerprint
    assert_finds_all(new, titles)
    assert "at least one FASTA file" in refusal("makedb", "-o", "db", status=2)


def test_an_append_indexes_the_older_sequences_too():
    old = Database(Path(shutil.copytree(STORED / "database-1", "db")))
    Path("db/ids").write_text("left by a killed run")
    lsdbs.makedb(write_fasta("more.fa", {"new": "MKW"}), "db", append=True)
    new = Database(Path("db"))
    assert new.indexed == len(old.subjects) + 1
    assert_finds_all(new, [*old.headers_in(range(len(old.subjects))), "new"])


def test_a_stored_index_still_finds_its_ids():
    """It has two segments, and then a sequence that a version without indexes has appended."""
    database = Database(STORED / "database-1-indexed")
    assert (database.indexed, len(database.subjects)) == (6, 7)
    assert_finds_all(database, [*(form.format(k) for k, form in enumerate(FORMS)), "late"])
    Path("ids").write_text("NP_000002\nlate\n")
    hits = lsdbs.search(QUERIES, STORED / "database-1-indexed", ids="ids", evalue=1e9)
    assert set(hits["sseqid"]) == {"WP_000000002.1", "late"}
