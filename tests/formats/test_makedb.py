"""makedb sorts and groups any input, on any threads, and goes on after it is stopped."""

import logging
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sequences import protein, redundant, substituted
from tools import PROTEINS, STORED, refusal, run, write_fasta

import lsdbs
from lsdbs.database import draft, fasta_batches, id_writer, runs
from lsdbs.database.originals import Originals
from lsdbs.database.reader import Database
from lsdbs.database.sequences import Kinship
from lsdbs.formats.alphabet import decode
from lsdbs.formats.fasta import read_fasta
from lsdbs.formats.files import MemoryFile, to_bytes

AT_ONCE = 1e-9  # seconds between checkpoints


@pytest.fixture
def records(rng, monkeypatch):
    """Those of `in.fa`, which fill several runs and segments, and use every optional file."""
    monkeypatch.setattr(runs, "RUN_BYTES", 20_000)
    monkeypatch.setattr(id_writer, "_SEGMENT_SEQUENCES", 70)
    monkeypatch.setattr(fasta_batches, "_PIECE_SIZE", 1500)
    members = redundant(rng, [protein(rng, rng.choice([40, 41, 90, 150])) for _ in range(60)])
    headers = [f"s{k} OX={k % 7}" + " >other OX=9" * (k % 5 == 0) for k in range(len(members))]
    with Path("in.fa").open("w") as file:
        for k, (header, letters) in enumerate(zip(headers, members, strict=True)):
            file.write(">empty\n" * (k % 90 == 9))
            file.write(f">{header}{' ' * (k % 80 == 3)}\n{letters}{'*' * (k % 11 == 0)}\n")
        file.write(">last\n")
    return list(zip(headers, members, strict=True))


def files_of(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def groups_of(folder):
    database = Database(Path(folder))
    every = range(len(database.subjects))
    starts = np.flatnonzero(database.kinship(every) == Kinship.STRANGER)
    return [[decode(database.subjects[k]) for k in own] for own in np.split(every, starts[1:])]


def test_the_subjects_are_sorted_across_runs_and_keep_all_that_is_theirs(records):
    lsdbs.makedb("in.fa", "db")
    database, every = Database(Path("db")), range(len(records))
    assert (np.diff(database.subjects.lengths()) <= 0).all()
    assert lsdbs.getseq("db", [f"s{k}" for k in every]) == records
    ordinals, (first, more) = database.ordinals, database.taxa_of(every)
    assert sorted(ordinals[database.with_final_stops(every)]) == list(every[::11])
    assert first.tolist() == [k % 7 or 9 * (k % 5 == 0) for k in ordinals]
    assert sorted(ordinals[more[more[:, 1] == 9, 0]]) == [k for k in every[::5] if k % 7]
    assert database.empty_records() == (len(every[9::90]) + 1, 0)
    assert database.headers_as_written(np.array([83])) == [records[83][0] + " "]


def test_relatives_meet_however_far_apart_they_came(rng, monkeypatch):
    monkeypatch.setattr(runs, "RUN_BYTES", 20_000)
    roots = [protein(rng, length) for length in range(200, 300)]
    near, far = ([substituted(rng, root, count) for root in roots] for count in (3, 100))
    facts = lsdbs.makedb(write_fasta("in.fa", roots + far + near + roots), "db")
    expected = [[a, a, b] for a, b in zip(roots, near, strict=True)] + [[c] for c in far]
    assert sorted(groups_of("db")) == sorted(expected)
    assert (facts["saved_by_copies"], facts["saved_by_groups"]) == (0.25, 0.5)
    assert "saved by groups  50.0% of the residues" in run("info", "db").stdout


def test_a_group_has_few_variants_and_marks_just_its_copies(records):
    lsdbs.makedb("in.fa", "db")
    for members in groups_of("db"):
        counts = [len(set(column)) for column in zip(*members, strict=True)]
        assert max(counts) <= 2 and counts.count(2) <= len(counts) / 8
    database = Database(Path("db"))
    stored = [database.subjects[k] for k in range(len(records))]
    is_copy = database.kinship(range(len(records))) == Kinship.COPY
    assert is_copy[1:].tolist() == list(map(bytes.__eq__, stored, stored[1:])) and is_copy.any()


def test_threads_and_checkpoints_change_no_byte(records):
    lsdbs.makedb("in.fa", "one", threads=1, checkpoint_every=0)
    lsdbs.makedb("in.fa", "many", threads=4, checkpoint_every=AT_ONCE)
    assert files_of("many") == files_of("one")
    assert sorted(path.name for path in Path().iterdir()) == ["in.fa", "many", "one"]


def interrupted(monkeypatch, saves, *arguments, **options):
    """Stops makedb just before a save, and returns the number that it had made."""
    made, save = [], draft.Draft.save_if_due

    def save_or_stop(self):
        if len(made) == saves:
            raise KeyboardInterrupt
        made.append(save(self))

    with monkeypatch.context() as patch:
        patch.setattr(draft.Draft, "save_if_due", save_or_stop)
        try:
            lsdbs.makedb(*arguments, checkpoint_every=AT_ONCE, **options)
        except KeyboardInterrupt:
            assert Path("db.checkpoint").exists() == (saves > 0)
    return len(made)


@pytest.mark.parametrize("append", [False, True])
def test_a_stop_at_any_step_keeps_the_work_before_it(records, monkeypatch, append):
    def start_afresh():
        shutil.rmtree("db", ignore_errors=True)
        shutil.copytree(STORED / "database-1", "db")

    start_afresh()
    steps = interrupted(monkeypatch, None, "in.fa", "db", append=append)
    expected = files_of("db")
    assert steps > 10
    for saves in range(steps):
        start_afresh()
        interrupted(monkeypatch, saves, "in.fa", "db", append=append)
        assert lsdbs.info("db") == lsdbs.info(STORED / "database-1")
        assert interrupted(monkeypatch, None, "in.fa", "db", append=append) == steps - saves
        assert files_of("db") == expected and not Path("db.checkpoint").exists()


def test_a_killed_makedb_goes_on(database):
    die_in_the_merge = (
        "import os, lsdbs; from lsdbs.database.writer import Writer;"
        "Writer.add_places = lambda *arguments: os.kill(os.getpid(), 9);"
        f"lsdbs.makedb({str(PROTEINS)!r}, 'db', checkpoint_every={AT_ONCE})"
    )
    assert subprocess.run([sys.executable, "-c", die_in_the_merge]).returncode == -9
    assert "resuming from" in run("makedb", PROTEINS, "-o", "db").stderr
    assert files_of("db") == files_of(database)


@pytest.mark.parametrize(
    ("changed", "warning"),
    [
        ("in.fa", "is from other inputs"),
        ("db.checkpoint/staged/codes", "is damaged"),
        ("db.checkpoint/database/headers", "is damaged"),
        ("db.checkpoint/makedb.json", "is damaged"),
        (None, "is from lsdbs 0."),
    ],
)
def test_a_checkpoint_that_does_not_fit_is_not_used(records, monkeypatch, caplog, changed, warning):
    interrupted(monkeypatch, 3, "in.fa", "db")
    if changed:
        data = bytearray(Path(changed).read_bytes())
        data[30] ^= 2
        Path(changed).write_bytes(data)
    else:
        monkeypatch.setattr(draft, "VERSION", "99")
    lsdbs.makedb("in.fa", "db"), lsdbs.makedb("in.fa", "fresh")
    assert warning in caplog.text and files_of("db") == files_of("fresh")


def test_a_users_folder_is_not_taken_for_a_checkpoint():
    Path("db.checkpoint").mkdir()
    Path("db.checkpoint/notes").write_text("mine")
    assert "but holds notes" in refusal("makedb", PROTEINS, "-o", "db")
    assert files_of("db.checkpoint") == {"notes": b"mine"}


def test_an_append_to_a_released_database_finds_old_and_new_records(records):
    shutil.copytree(STORED / "database-1", "db")
    old = Database(Path("db"))
    ids = [header.split()[0] for header in old.headers_in(range(len(old.subjects)))]
    expected = lsdbs.getseq("db", ids) + records
    assert lsdbs.makedb("in.fa", "db", append=True)["saved_by_groups"] > 0.3
    assert lsdbs.getseq("db", ids + [f"s{k}" for k in range(len(records))]) == expected


def test_a_database_without_its_groups_is_another_to_ranks_and_checkpoints(records):
    lsdbs.makedb("in.fa", "db")
    (grouped := Database(Path("db"))).manifest.files.pop("kinship")
    grouped.manifest.save(Path("db"))
    assert Database(Path("db")).fingerprint != grouped.fingerprint


CLEAN = [">a b\nMKV\nLLW\n", ">c\nmkvw*\n", ">d\nMK*V**\n\n", ">dna\nACGTACGTAGCTAGCTAA\n"]
ODD = [
    *(
        ">e\n",
        ">e\n*\n",
        ">\nMK\n",
        "> f\nMK\n",
        ">g \nMK\n",
        ">h\ti\nMK\n",
        ">é\nMK\n",
        " >j\nMK\n",
    ),
    *(">ss_pred\nCCHH\n", ">k\nMK V-1\n", ">l\nMK!\n", ">m\r\nMK\r\n", "#note\n", "MKV\n", "\n"),
    *(">P1;n\nText\nMK*\n", ">o\nSequence unavailable\n", f">p\n{'MK' * 20}\n", ">q\x01r\nMK\n"),
]


@given(st.lists(st.sampled_from(CLEAN * 15 + ODD), max_size=30), st.sampled_from([20, 50, 1000]))
def test_the_fast_reader_of_fasta_does_just_as_the_plain_one(parts, size):
    def plain(originals):
        return [(to_bytes(h), codes) for h, codes in read_fasta(file, 30, 8, originals)]

    def fast(originals):
        batches = fasta_batches.read_fasta_batches(file, 30, originals, threads=1)
        return [(b.headers[k], b.sequences[k]) for b in batches for k in range(len(b))]

    def outcome(read):
        said, originals, handler = [], Originals(7), logging.Handler()
        handler.emit = lambda record: said.append(record.getMessage())
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(logging.getLogger("lsdbs"), "handlers", [handler])
            patch.setattr(fasta_batches, "_PIECE_SIZE", size)
            try:
                return read(originals), said, repr(originals.take(100))
            except lsdbs.LsdbsError as error:
                return str(error)

    file = MemoryFile("in.fa", "".join(parts))
    assert outcome(fast) == outcome(plain)
