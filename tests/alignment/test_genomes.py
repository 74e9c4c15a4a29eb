"""Long nucleotide sequences are aligned between their anchors, and on one strand."""

import logging

import pytest
from families import aligned, recovered, text_of
from sequences import dna, evolved, mutated, other_strand
from tools import read_fasta, refusal, run, write_fasta

import lsdbs
from lsdbs.analyses.msa import anchoring


@pytest.mark.parametrize(("method", "count", "length"), [("auto", 5, 80_000), ("fast", 70, 2200)])
def test_a_simulated_history_is_recovered(rng, method, count, length):
    root = dna(rng, length)
    relatives = [evolved(rng, root, 0.02, "ACGT") for _ in range(count)]
    assert recovered(relatives, aligned(list(map(text_of, relatives)), method=method)) > 0.98


def test_partial_genomes_long_gaps_and_unknown_bases(rng):
    root = dna(rng, 20_000)
    masked = root[:5000] + "N" * 400 + root[5400:]
    rows = aligned([root, root[9000:15_000], root[:3000] + root[4500:], masked, root[100:400]])
    assert rows[0] == root and rows[3] == masked
    assert rows[1] == "-" * 9000 + root[9000:15_000] + "-" * 5000
    assert rows[2].strip("ACGT") == "-" * 1500 and rows[4].startswith("-" * 100 + root[100:400])


def test_genomes_are_added_to_a_reference(rng):
    root = dna(rng, 20_000)
    new = write_fasta("new.fa", [root[:7000] + dna(rng, 30) + root[7000:], root[50:]])
    rows = lsdbs.msa(new, add=write_fasta("old.fa", [root]), keep_length=True).rows()
    assert rows == [root, root, "-" * 50 + root[50:]]


def test_an_estimate_comes_first_if_anchors_are_few(rng, monkeypatch, caplog):
    monkeypatch.setattr(anchoring, "_NOTABLE_SECONDS", 0)
    root = dna(rng, 2500)
    with caplog.at_level(logging.INFO, "lsdbs"):
        aligned([root, mutated(rng, root, 0.03, "ACGT")])
        assert "exact matches" not in caplog.text
        aligned([root, mutated(rng, root, 0.03, "ACGT"), dna(rng, 2500)])
    assert "2 of 3 pairs share too few exact matches" in caplog.text
    assert "will take about" in caplog.text


def test_unrelated_genomes_that_would_not_fit_are_refused(rng):
    fasta = write_fasta("in.fa", [dna(rng, 900_000) for _ in range(2)])
    assert "--memory" in refusal("msa", fasta, "--memory", "1G")


@pytest.mark.parametrize(("length", "rate"), [(300, 0.2), (9000, 0.05)])
@pytest.mark.parametrize("backward", [{0}, {1, 4, 5, 9}])
def test_the_fewer_are_turned(rng, length, rate, backward):
    root = dna(rng, length)
    forward = [mutated(rng, root, rate, "ACGT")[rng.randrange(length // 4) :] for _ in range(11)]
    given = [other_strand(s) if k in backward else s for k, s in enumerate(forward)]
    run("msa", write_fasta("in.fa", given), "--adjust-direction", "-o", "out.fa")
    titles = [f"s{k}" + " [reverse complement]" * (k in backward) for k in range(11)]
    assert read_fasta("out.fa") == dict(zip(titles, aligned(forward), strict=True))


def test_without_the_option_there_is_a_warning(rng):
    root = dna(rng, 200)
    fasta = write_fasta("in.fa", [root, root[9:], other_strand(root), dna(rng, 200)])
    done = run("msa", fasta, "-o", "out.fa")
    assert "fits better for 1 sequence: s2; --adjust-direction would turn it" in done.stderr
    assert read_fasta("out.fa")["s2"].replace("-", "") == other_strand(root)


def test_added_sequences_follow_the_alignment_and_keep_their_letters(rng):
    root = dna(rng, 200)
    as_rna = str.maketrans("ACGT", "acgu")
    new = write_fasta("new.fa", [other_strand(root[k:]).translate(as_rna) for k in range(3)])
    rows = lsdbs.msa(new, add=write_fasta("old.fa", [root]), adjust_direction=True).rows()
    assert rows == [root, *("-" * k + root[k:].translate(as_rna) for k in range(3))]


def test_unrelated_sequences_and_palindromes_stay(rng):
    half = dna(rng, 100)
    sequences = [*(dna(rng, 200) for _ in range(60)), *[half + other_strand(half)] * 2]
    aligned(sequences, adjust_direction=True)
