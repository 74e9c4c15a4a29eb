"""SAM, BAM, profiles, mutations and HDF5."""

import shutil
import subprocess
from pathlib import Path

import h5py
import pandas as pd
import pysam
import pytest
from sequences import dna, mutated, other_strand
from tools import ISOTYPES, READS, STORED, needs, run, write_fasta
from xopen import xopen

import lsdbs
from lsdbs.analyses.reads import batch, pages

REFERENCE = "GATTACAGGCTCATCGGTACCTTGACGCATAGC"
CHANGED = "GATTACAGGCACATCGGTTTTACCTTGAATAGC"  # a substitution, an insertion and a deletion
OPTIONS = {"gap_open": 4, "gap_extend": 1, "best": True}


def written(reads, outfmt, references=(REFERENCE,), **options):
    paths = write_fasta("reads.fa", reads), write_fasta("references.fa", references)
    lsdbs.align(*paths, "out", outfmt=outfmt, **options)
    return Path("out").read_text()


def test_a_profile_shows_the_users_letters():
    text = written([other_strand("CC" + CHANGED).lower().replace("t", "u")], "profile", **OPTIONS)
    heading, *rows = text.splitlines()
    assert heading.startswith(">s0 s0 strand=- score=128 read_start=1 read_end=33 ")
    assert rows == [
        "GATTACAGGCTCATCGG---TACCTTGACGCATAGC",
        "||||||||||.||||||---||||||||---|||||",
        "gauuacaggcacaucgguuuuaccuuga---auagc",
        "",
    ]


def test_mutations_on_both_strands():
    text = written(["CC" + CHANGED, REFERENCE, other_strand(CHANGED)], "mutations", **OPTIONS)
    assert [line.split("\t") for line in text.splitlines()[1:]] == [
        ["s0", "s0", "+", "1", "substitution", "11", "T", "13", "A"],
        ["s0", "s0", "+", "1", "insertion", "17", "", "20", "TTT"],
        ["s0", "s0", "+", "1", "deletion", "26", "CGC", "30", ""],
        ["s2", "s0", "-", "1", "substitution", "11", "T", "23", "A"],
        ["s2", "s0", "-", "1", "insertion", "17", "", "16", "TTT"],
        ["s2", "s0", "-", "1", "deletion", "26", "CGC", "6", ""],
    ]


def test_sam_has_every_read_with_its_qualities():
    lsdbs.align(READS, ISOTYPES, "out.sam", hits=2, min_score=100)
    table = lsdbs.align(READS, ISOTYPES, hits=2, min_score=100).to_dataframe()
    records = list(pysam.AlignmentFile("out.sam"))
    primary = [record for record in records if not record.is_secondary]
    reads = list(pysam.FastxFile(READS))
    assert [
        (r.query_name, r.get_forward_sequence(), r.get_forward_qualities()) for r in primary
    ] == [(read.name, read.sequence, read.get_quality_array()) for read in reads]
    assert any(record.is_unmapped for record in records) and len(primary) < len(records)
    assert [
        (r.get_tag("AS"), r.reference_start + 1, r.reference_end, r.query_alignment_length)
        for r in records
        if r.is_mapped
    ] == [
        (hit.score, hit.reference_start, hit.reference_end, hit.read_end - hit.read_start + 1)
        for hit in table.itertuples()
    ]


def test_samtools_sorts_indexes_and_finds_nothing_to_change(rng):
    needs(shutil.which("samtools"), "samtools")
    references = [dna(rng, 60).lower(), mutated(rng, dna(rng, 90), 0.1, "NRY")]
    reads = [mutated(rng, rng.choice(references), 0.3, "ACGTNRU") for _ in range(80)] + ["", "NN"]
    sam = written(reads, "sam", references, hits=2, mismatch=-20, gap_extend=2)
    lsdbs.align("reads.fa", "references.fa", "out.bam", hits=2, mismatch=-20, gap_extend=2)

    def samtools(words):
        done = subprocess.run(["samtools", *words.split()], capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return [line for line in done.stdout.splitlines() if line[0] != "@"]

    assert samtools("view out.bam") == [line for line in sam.splitlines() if line[0] != "@"]
    samtools("sort -o sorted.bam out.bam"), samtools("index sorted.bam")
    assert samtools("calmd sorted.bam references.fa") == samtools("view sorted.bam")


@pytest.mark.parametrize(
    ("reads", "references", "complaint"),
    [
        ({"a@b": "ACGT"}, ["ACGT"], r"name of read record 1 \(a@b\)"),
        (["ACGT"], {"p(1)": "ACGT"}, r"reference name p\(1\)"),
        (["ACGT"], {"p 1": "ACGT", "p 2": "ACGT"}, "both called p"),
        (["MKEF"], ["MKEF"], "hold nucleotides"),
    ],
)
def test_what_sam_cannot_hold(reads, references, complaint):
    with pytest.raises(lsdbs.LsdbsError, match=complaint):
        written(reads, "bam", references)
    assert not Path("out").exists()


def test_names_stay_text_in_a_spreadsheet():
    written({"=1+1": REFERENCE, '"a': REFERENCE}, "table", best=True)
    assert list(pd.read_table("out").read) == ["'=1+1", '"a']


@pytest.mark.parametrize("outfmt", ["table", "profile", "mutations", "sam", "bam"])
def test_hdf5_exports_what_align_writes(outfmt, monkeypatch):
    options = {"hits": 2, "min_score": 70}
    lsdbs.align(READS, ISOTYPES, "direct", outfmt=outfmt, **options)
    stored = lsdbs.align(READS, ISOTYPES, "out.h5", **options)
    lsdbs.export("out.h5", "exported", outfmt=outfmt)
    assert Path("exported").read_bytes() == Path("direct").read_bytes()
    with xopen("direct", "rb") as file:
        content = file.read()

    monkeypatch.setattr(pages, "_PAGE_LETTERS", 1000)
    monkeypatch.setattr(batch, "_BATCH_LETTERS", 1000)
    lsdbs.align(READS, ISOTYPES, "direct", outfmt=outfmt, **options)
    lsdbs.export("out.h5", "exported", outfmt=outfmt)
    assert Path("exported").read_bytes() == Path("direct").read_bytes()
    with xopen("exported", "rb") as file:
        assert file.read() == content
    with h5py.File("out.h5") as file:
        assert list(file["hits/score"]) == list(stored["score"]) and len(file["reads/hits"]) == 60


@pytest.mark.parametrize("reads", [[], ["NNN"]])
@pytest.mark.parametrize("outfmt", ["table", "profile", "mutations", "sam"])
def test_outputs_without_a_hit(reads, outfmt):
    direct = written(reads, outfmt)
    assert len(lsdbs.align("reads.fa", "references.fa", "out.h5")) == 0
    lsdbs.export("out.h5", "exported", outfmt=outfmt)
    assert Path("exported").read_text() == direct


def test_a_file_of_version_1_opens():
    stored = STORED / "read-hits-1.h5"
    assert run("export", stored, "--outfmt", "sam").stdout == (STORED / "read-hits.sam").read_text()
    facts = lsdbs.info(stored)
    assert (facts["reads"], facts["most_hits"], facts["min_score"]) == (4, 2, 90)
