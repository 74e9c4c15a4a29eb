"""Relatives from a database inform an alignment, and stay out of it."""

import random
from functools import cache

import pytest
from families import aligned, recovered, text_of
from sequences import background, dna, evolved
from tools import FAMILY, PROTEINS, refusal, run, write_fasta

import lsdbs
from lsdbs.analyses.msa.homologues.database import Homologues


def descendant(rng, relative, rate):
    changed = evolved(rng, text_of(relative), rate)
    return [(letter, None if k is None else relative[k][1]) for letter, k in changed]


@cache
def distant_family():
    """Four far relatives, and a database with the generations between them and their ancestor."""
    rng = random.Random(0)
    root, leaves, between = [(a, k) for k, a in enumerate(background(rng, 200))], [], []
    for _ in range(4):
        relative = root
        for _ in range(7):
            relative = descendant(rng, relative, 0.12)
            between += [text_of(descendant(rng, relative, 0.15)) for _ in range(3)]
        leaves.append(relative)
    return leaves, between + [background(rng, 200) for _ in range(200)]


def test_distant_proteins_are_aligned_better():
    leaves, subjects = distant_family()
    sequences, database = list(map(text_of, leaves)), write_fasta("db.fa", subjects)
    informed = aligned(sequences, homologues=database)
    assert recovered(leaves, informed) > recovered(leaves, aligned(sequences)) + 0.05
    assert aligned(sequences[::-1], homologues=database) == informed[::-1]
    assert aligned(sequences, homologues=write_fasta("back.fa", subjects[::-1])) == informed


def test_any_kind_of_database_gives_the_same_rows(database):
    wanted = lsdbs.msa(FAMILY, "a.h5", homologues=database)
    assert wanted.rows() != lsdbs.msa(FAMILY).rows()
    assert lsdbs.msa(FAMILY, homologues=PROTEINS).rows() == wanted.rows()
    with lsdbs.Session() as session:
        assert session.msa(FAMILY, homologues=session.open(database)).rows() == wanted.rows()
    assert "with homologues from proteins" in str(lsdbs.read_results("a.h5"))


def test_a_large_family_searches_with_a_few(rng, monkeypatch):
    leaves, subjects = distant_family()
    relatives = [descendant(rng, leaf[:100], 0.1) for leaf in leaves for _ in range(25)]
    searches, search = [], Homologues._search
    monkeypatch.setattr(
        Homologues, "_search", lambda s, q, p: searches.append(len(q)) or search(s, q, p)
    )
    sequences, database = list(map(text_of, relatives)), write_fasta("db.fa", subjects)
    rows = aligned(sequences, homologues=database, method="fast")
    assert len(searches) == 2 and max(searches) <= 20 and recovered(relatives, rows) > 0.6


def test_a_database_without_relatives_changes_nothing(rng):
    database = write_fasta("db.fa", [background(rng, 100) for _ in range(20)])
    done = run("msa", FAMILY, "--homologues", database)
    assert done.stdout == run("msa", FAMILY).stdout and "db.fa: adds no homologue" in done.stderr


@pytest.mark.parametrize("sequences", [["MKW"], ["MKW"] * 3, ["XXXXXX", "A", "BZ*JUO"]])
def test_odd_families(database, sequences):
    aligned(sequences, homologues=database)


def test_odd_sequences_beside_relatives():
    leaves, subjects = distant_family()
    sequences = [*map(text_of, leaves), "X" * 50, "W", "BZJUO" + text_of(leaves[0]).lower()]
    aligned(sequences, homologues=write_fasta("db.fa", subjects))


def test_refusals(rng, database):
    genes = write_fasta("genes.fa", [dna(rng, 50), dna(rng, 50)])
    assert "needs proteins" in refusal("msa", genes, "--homologues", database, status=2)
    assert "absent" in refusal("msa", FAMILY, "--homologues", "absent")
    subjects = write_fasta("db.fa", ["MKW"])
    assert "db.fa" in refusal("msa", FAMILY, "--homologues", subjects, "-o", subjects, status=2)
