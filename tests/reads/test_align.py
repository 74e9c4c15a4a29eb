"""`lsdbs align`: which hits there are, in what order, and what it refuses."""

import gzip
import re
import shutil
import subprocess
import sys
from itertools import chain, islice, product, repeat
from pathlib import Path

import numpy as np
import pandas as pd
import parasail
import pytest
from sequences import dna, mutated, other_strand, protein
from tools import ISOTYPES, READS, ROOT, command, needs, refusal, run, write_fasta

import lsdbs
from lsdbs.analyses.reads import batch, pages
from lsdbs.formats.fastq import _TidyLines, split_fastq

PRIMER = "GATTACAGGCTCATCGGTAC"


def align(reads, references, **options):
    paths = write_fasta("reads.fa", reads), write_fasta("references.fa", references)
    return lsdbs.align(*paths, **options).to_dataframe()


def rows(table, columns):
    return list(table[columns.split()].itertuples(index=False, name=None))


def test_the_table():
    write_fasta("r.fa", {"one x": "ttttGATTACAGCTCATCGCTACtt", "two": other_strand(PRIMER) + "AA"})
    done = run("align", "r.fa", write_fasta("p.fa", {"p": PRIMER}), "--min-score", 60)
    assert [line.split("\t") for line in done.stdout.splitlines()] == [
        line.split()
        for line in (
            "read reference strand score read_start read_end reference_start reference_end matches"
            " mismatches gaps identity relative_score base_score read_coverage reference_coverage"
            " cigar",
            "one p + 82 5 23 1 20 18 1 1 90.00 4.100 4.100 76.00 100.00 7M1D12M",
            "two p - 100 1 20 1 20 20 0 0 100.00 5.000 5.000 90.91 100.00 20M",
        )
    ]
    assert "2 hits for 2 of 2 reads" in done.stderr


def test_each_read_reference_and_strand_has_a_row_in_order(rng, monkeypatch):
    monkeypatch.setattr(pages, "_BATCH_ROWS", 100)
    reads, references = [dna(rng, rng.randint(20, 90)) for _ in range(50)], [dna(rng, 30)] * 2
    table = align(reads, references)
    matrix = parasail.matrix_create("ACGT", 5, -3)
    wanted = [
        (k, -parasail.sw(letters, references[0], 5, 5, matrix).score, f"s{n}", strand)
        for k, read in enumerate(reads)
        for strand, letters in (("+", read), ("-", other_strand(read)))
        for n in range(2)
    ]
    assert rows(table, "read score reference strand") == [
        (f"s{k}", -score, *rest) for k, score, *rest in sorted(wanted)
    ]


@pytest.mark.parametrize(("strand", "sign"), [("plus", "+"), ("minus", "-")])
def test_one_strand(strand, sign):
    both = lsdbs.align(READS, ISOTYPES).to_dataframe()
    one = lsdbs.align(READS, ISOTYPES, strand=strand).to_dataframe()
    assert one.equals(both[both.strand == sign].reset_index(drop=True))


def test_a_primer_that_occurs_twice():
    read = "CC" + PRIMER[:9] + PRIMER[10:] + "CCCCC" + PRIMER + "CC"
    table = align([read], [PRIMER], hits=5, min_score=70)
    assert rows(table, "score read_start read_end") == [(100, 27, 46), (90, 3, 21)]


def test_further_hits_are_lalign36s(rng):
    needs(shutil.which("lalign36"), "lalign36")
    unit = dna(rng, 60)
    read = "".join(
        mutated(rng, unit, rate, "ACGT") + dna(rng, 40) for rate in (0.1, 0.02, 0.3, 0.2)
    )
    table = align([read], [unit], hits=4, strand="plus", gap_open=12, gap_extend=4)
    words = "lalign36 -q -n -3 -r +5/-3 -f -12 -g -4 -E 1e9 -K 4 -T 1 -m 10 reads.fa references.fa"
    text = subprocess.run(words.split(), capture_output=True, text=True, check=True).stdout
    assert list(table.score) == list(map(int, re.findall(r"; lsw_score: (\d+)", text)))[:4]


@pytest.mark.parametrize(
    "column",
    ["score", "base_score", "relative_score", "identity", "read_coverage", "reference_coverage"],
)
@pytest.mark.parametrize("best", [False, True])
def test_a_filter_drops_rows_and_changes_none(column, best):
    whole = lsdbs.align(READS, ISOTYPES, hits=2).to_dataframe()
    least = np.sort(whole[column])[len(whole) * 2 // 3]
    wanted = whole[whole[column] >= least]
    if best:
        firsts = wanted.drop_duplicates("read")[["read", "reference", "strand"]]
        wanted = wanted.merge(firsts)
    found = lsdbs.align(READS, ISOTYPES, hits=2, best=best, **{f"min_{column}": least})
    assert found.to_dataframe().equals(wanted.reset_index(drop=True))
    assert 0 < len(found) < len(whole)


def test_the_best_reference_depends_on_the_ranking():
    references = {"short": PRIMER, "long": PRIMER + "ACCA" + "G" * 30}
    for rank_by, name in (("score", "long"), ("base_score", "short")):
        table = align([PRIMER + "ACCA"], references, best=True, rank_by=rank_by)
        assert rows(table, "reference strand") == [(name, "+")]


def test_the_guides_recipe_finds_the_isotypes():
    recipe = re.search(
        r"## Tell isotypes.*?```sh\n(.*?)```", (ROOT / "docs/reads.md").read_text(), re.S
    )
    Path("examples").symlink_to(ROOT / "examples")
    script = f'lsdbs() {{ {" ".join(command())} "$@"; }}\n{recipe[1]}'
    subprocess.run(["bash", "-euo", "pipefail", "-c", script], check=True, capture_output=True)
    truth = dict(re.findall(r"@(\w+) \S+ isotype=(Ig.)", READS.read_text()))
    assert dict(rows(pd.read_table("isotypes.tsv"), "read reference")) == truth
    assert set(pd.read_table("mutations.tsv").read) < set(truth)


def test_rna_and_ambiguity_codes():
    table = align(
        ["gauuacaggcucaucgguac", "GATTACANNCTCATCGGTAC"], ["RATTAYAGGCTCATCGGTWC"], best=True
    )
    assert rows(table, "score matches mismatches") == [(100, 20, 0), (90, 18, 2)]


def test_empty_reads_and_those_of_n_have_no_hit():
    assert list(align(["", "NNNNNNNN", PRIMER, ""], [PRIMER + "NNNN"], best=True).read) == ["s2"]
    assert align([], [PRIMER]).shape == (0, 17)


def test_proteins(rng):
    reference = protein(rng, 80)
    read = mutated(rng, reference)
    assert list(align([read], [reference]).score) == [
        parasail.sw(read, reference, 12, 1, parasail.blosum62).score
    ]
    assert list(align(["MKWEF"], ["MKWEF"], match=2).score) == [10]


@pytest.mark.parametrize("fourth", "TU")
def test_a_matrix_of_nucleotides_has_rows_for_the_read(fourth):
    Path("m").write_text(
        f"A C G {fourth}\nA 1 -9 3 -9\nC -9 1 -9 -9\nG -9 -9 1 -9\n{fourth} -9 -9 -9 2"
    )
    assert list(align(["CACT"], ["CGCT"], matrix="m", strand="plus").score) == [7]
    with pytest.raises(lsdbs.LsdbsError, match="has N, which the matrix m lacks"):
        align(["CANT"], ["CGCT"], matrix="m")


def test_fastq_as_people_save_it():
    text, wanted = READS.read_text(), run("align", READS, ISOTYPES, "--outfmt", "sam").stdout
    records = re.findall(r"(@.*)\n(.{50})(.*)\n\+\n(.{50})(.*)\n", text)
    wrapped = "".join("{0}\n{1}\n{2}\n+{0}\n{3}\n{4}\n\n".format(*each) for each in records)
    uneven = "".join("{}\n{}{}\n+renamed\n{}\n {}\n".format(*each) for each in records)
    joined = text.replace("\n@", "\n\ufeff@", 1).replace("\n", "\r\n")
    for variant in (wrapped, uneven, "\ufeff" + joined, text.rstrip(), "\n" + text):
        Path("v.gz").write_bytes(gzip.compress(variant.encode()))
        lsdbs.align("v.gz", ISOTYPES, "v.sam")
        assert Path("v.sam").read_text() == wanted
    assert run("align", "-", ISOTYPES, "--outfmt", "sam", input=text).stdout == wanted


@pytest.mark.parametrize(
    ("second", "complaint"),
    [
        ("@b x\nACGT\n", r"record 2 \(b\) is cut off"),
        ("@b\nACGT\n+\nII", r"record 2 \(b\) is cut off: it has 4 letters, but 2 qualities"),
        ("@b\nACGT\n+\nII\n@c\nA\n+\nI\n", r"record 2 \(b\) has 4 letters, but not as many"),
        ("@b\nAC\n+\nIII\n", "has 2 letters, but not as many qualities"),
        ("@b\nAC\nII\n@c\n", r"record 2 \(b\) lacks its '\+' line"),
        ("ACGT\n", "record 2 should start with '@', but starts with 'ACGT'"),
        ("@b\nACG\n+\nI I\n", "has ' ' among its qualities"),
        ("@b\nACéG\n+\nIIII\n", r"record 2 \(b\): 'é' at position 3 is not a nucleotide"),
    ],
)
def test_bad_fastq_names_its_record(second, complaint):
    Path("r.fq").write_text("@a\nACGT\n+\n@III\n" + second)
    with pytest.raises(lsdbs.LsdbsError, match=complaint):
        lsdbs.align("r.fq", ISOTYPES, "out.tsv")
    assert not Path("out.tsv").exists()


def test_a_line_of_qualities_may_start_like_a_header_or_a_caption():
    text = "@a\nACGTACGT\n+\nIII\n@II\n+I\n@b\nAC\nGT\n+\n@III\n@empty\n+"
    found = list(split_fastq([text], "reads", 99))
    assert found == [("a", "ACGTACGT", "III@II+I"), ("b", "ACGT", "@III"), ("empty", "", "")]


@pytest.mark.parametrize(
    "odd", ["@o\nAC\nG\n+\n@II\n", "\n @o \nACG\n+o\n@\nII\n", "@o\nACG\n+\n@II\n"]
)
def test_fastq_may_stop_being_plain_anywhere(odd):
    plain, record = "@a b \nAC\n+a\n@+\n", ("a b", "AC", "@+")
    for size, before in product(range(1, 60), range(4)):
        text = plain * before + odd + plain + "@cut\nA"
        found = split_fastq((text[k : k + size] for k in range(0, len(text), size)), "reads", 99)
        assert list(islice(found, before + 2)) == [*[record] * before, ("o", "ACG", "@II"), record]
        with pytest.raises(lsdbs.LsdbsError, match=rf"record {before + 3} \(cut\) is cut off"):
            next(found)


def test_plain_fastq_does_not_wait_for_biopython(monkeypatch):
    monkeypatch.setitem(sys.modules, "Bio.SeqIO.QualityIO", None)
    assert len(batch.ReadFile(READS).whole()) == 60


def test_the_first_header_comes_by_next_too_as_older_biopython_needs():
    lines = _TidyLines(["@a\nAC\n+a\nII\n"], 99)
    assert [next(lines), *lines][:4] == ["@a", "AC", "+", "II"]
    assert next(_TidyLines(["\n"], 99), None) is None


def test_an_endless_fastq_record_is_refused():
    with pytest.raises(lsdbs.LsdbsError, match=r"record 1 \(a\) has over 99 letters"):
        list(split_fastq(chain(["@a\n"], repeat("A" * 999)), "reads", 99))


def test_a_read_past_the_limit_is_refused():
    with pytest.raises(lsdbs.LsdbsError, match=r"record 1 \(s0\) has over 10,000,000 letters"):
        align(["A" * (batch.LONGEST_READ + 1)], [PRIMER])


@pytest.mark.parametrize(
    "options",
    [
        {"mismatch": 3},
        {"match": 0},
        {"hits": 0},
        {"gap_extend": 0},
        {"min_identity": 0.9},
        {"min_base_score": float("nan")},
        {"strand": "up"},
        {"matrix": "BLOSUM62", "match": 1},
        {"strand": "minus", "matrix": "BLOSUM62"},
    ],
    ids=str,
)
def test_wrong_usage(options):
    with pytest.raises(lsdbs.UsageError, match=rf"(?<!-)\b{next(iter(options))}\b"):
        lsdbs.align(READS, ISOTYPES, **options)


def test_an_input_is_not_overwritten():
    shutil.copy(READS, "reads")
    assert "overwrite" in refusal("align", "reads", ISOTYPES, "-o", "reads", status=2)
