"""Sequences in memory read as those in a file do, or are refused with the right form."""

import io
import pickle
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from Bio import SeqIO
from Bio.Align import MultipleSeqAlignment
from Bio.Seq import MutableSeq, Seq
from Bio.SeqRecord import SeqRecord
from hypothesis import given
from hypothesis import strategies as st

from lsdbs import LsdbsError, UsageError
from lsdbs.database.build import build_database
from lsdbs.database.family import read_entries
from lsdbs.database.temporary import open_database
from lsdbs.formats.alphabet import as_aligned, decode
from lsdbs.formats.fasta import clean_header, read_fasta
from lsdbs.formats.fastq import split_fastq
from lsdbs.formats.files import read_text
from lsdbs.formats.records import as_file

FASTA = ">a first\nMKWCHY\n>b\nHCWF\n"
PAIRS = [("a first", "MKWCHY"), ("b", "HCWF")]
FASTQ = "@HD\nACGT\n+\n@+I~\n@empty\n\n+\n\n@last one\nGG\n+\n!5\n"


def parsed(text=FASTA, kind="fasta"):
    return SeqIO.parse(io.StringIO(text), kind)


def read(sequences):
    return [
        (title, decode(codes)) for title, codes in read_fasta(as_file(sequences, "queries"), 99)
    ]


@pytest.mark.parametrize(
    "sequences",
    [
        PAIRS,
        dict(PAIRS),
        dict(PAIRS).items(),
        iter(PAIRS),
        [["a\nfirst", "mkw\r\nchy\n"], (b"b", b"HCWF")],
        {"a first": Seq("MKWCHY"), "b": MutableSeq("HCWF")},
        parsed(),
        SeqIO.to_dict(parsed()),
        pd.Series(dict(PAIRS)),
    ],
    ids=lambda sequences: type(sequences).__name__,
)
def test_each_form_gives_the_same_records(sequences):
    assert read(sequences) == PAIRS


@pytest.mark.parametrize("description", ["", "a", "a x", "ab x", "x\ny", "<unknown description>"])
def test_a_record_has_the_title_that_biopython_writes(description):
    record = SeqRecord(Seq("MKW"), "a", description=description)
    assert read(record) == [(format(record, "fasta").split("\n")[0][1:], "MKW")]


@given(st.lists(st.text(">#;@P1 a\n\r\t\x85\ufeff") | st.just("P1;a"), min_size=1))
def test_no_name_makes_or_loses_a_record(names):
    entries = read_entries(as_file([(name, "MKW") for name in names], "fasta"))
    titles = [clean_header(name) or f"unnamed_{k}" for k, name in enumerate(names, 1)]
    assert [(entry.header, decode(entry.codes)) for entry in entries] == [
        (title, "MKW") for title in titles
    ]


@pytest.mark.parametrize("mark", ">#;@+")
@pytest.mark.parametrize(("before", "position"), [("", 1), ("MK\n", 3), ("MK\r", 3)])
def test_letters_cannot_start_a_record_or_a_comment(mark, before, position):
    with pytest.raises(LsdbsError) as caught:
        read({"a": f"{before}{mark}b\nCHY", "c": "MKW"})
    assert str(caught.value).startswith(f"queries: record 1 (a): '{mark}' at position {position} ")


def test_an_alignment_keeps_its_gaps():
    rows = MultipleSeqAlignment(parsed(">a\n-MK-W\n>b\nCMKH-\n"))
    entries = read_entries(as_file(rows, "add"))
    assert [as_aligned(entry.body) for entry in entries] == [b"-MK-W", b"CMKH-"]


def test_reads_keep_their_qualities_if_all_have_them(caplog):
    reads = list(parsed(FASTQ, "fastq"))
    found = split_fastq(read_text(as_file(reads, "reads", qualities=True)), "reads", 99)
    assert list(found) == [("HD", "ACGT", "@+I~"), ("empty", "", ""), ("last one", "GG", "!5")]
    assert as_file(reads[:1], "references").text == ">HD\nACGT\n"
    assert not caplog.messages
    assert as_file([reads[0], ("b", "G")], "reads", qualities=True).text == ">HD\nACGT\n>b\nG\n"
    assert caplog.messages == ["reads: only some records have qualities, so none are kept"]


@pytest.mark.parametrize("path", ["-", "swissprot", "PDB", "no/such.fa", "MKWCHY", Path("HCWFY")])
def test_a_path_stays_a_path(path):
    Path("MKWCHY").write_text(FASTA)
    assert as_file(path, "queries") is path


@pytest.mark.parametrize(
    ("sequences", "advice"),
    [
        *((text, '{"name": "MGSNK') for text in ("MGSNK", "acgtacgt", "mgsnk" * 5, "mk-" * 9000)),
        (FASTA * 1000, "SeqIO.parse"),
        (Seq("MKW" * 1000), "of type Seq; give a path, SeqRecords, {"),
        (b"MKW", "of type bytes; give"),
        (None, "of type NoneType; give"),
        (["MK", "CH"], "item 1, of type str, is no SeqRecord or"),
        (("a", "MKW"), '[("name", "MGSNK...")]'),
        ([("a", "MKW", "III")], "item 1, of type tuple"),
        ({"a": float("nan")}, "record 1 (a) has no letters"),
        (SeqRecord(Seq(None, 5), "a"), "record 1 (a) has no letters"),
        ({None: "MKW"}, "has a name of type NoneType"),
        (set(PAIRS), "a set has no order"),
        (pd.DataFrame(PAIRS, columns=["id", "seq"]), "DataFrame; give zip("),
    ],
    ids=lambda value: type(value).__name__,
)
def test_other_forms_are_refused_in_a_line_that_shows_the_right_one(sequences, advice):
    with pytest.raises(UsageError, match=r"^queries: .{1,170}$") as caught:
        as_file(sequences, "queries")
    assert advice in str(caught.value)


def test_a_database_from_memory_is_that_from_a_file():
    Path("in.fa").write_text(FASTA)
    file = pickle.loads(pickle.dumps(as_file(PAIRS, "database")))
    expected = build_database(["in.fa"], "from_file")
    assert build_database([file], "db") == expected
    assert open_database(file, 1 << 30).manifest.without_index() == expected.without_index()
    assert "MKW" not in f"{file} {file!r}"


def test_biopython_is_not_imported():
    code = "import sys, lsdbs.formats.records as r; r.as_file({'a': 'M'}, 'q'); print(*sys.modules)"
    assert "Bio" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()
