"""An alignment says how sure each residue and column is, and its tree how sure each branch is."""

import io
import json
import math
from itertools import combinations
from pathlib import Path

import h5py
import numpy as np
import pytest
from Bio import AlignIO, Phylo
from families import columns_of, text_of
from sequences import dna, evolved, mutated, protein
from tools import FAMILY, STORED, refusal, run, write_fasta

import lsdbs


@pytest.fixture(scope="module")
def alignment():
    return lsdbs.msa(FAMILY)


def tree_of(newick):
    return Phylo.read(io.StringIO(newick), "newick")


@pytest.mark.parametrize(("method", "count"), [("accurate", 12), ("fast", 90)])
def test_sure_columns_are_right_and_doubtful_ones_are_not(rng, method, count):
    root = protein(rng, 300)
    halves = (root[:150], 0.15), (root[150:], 0.9)
    relatives = [
        [
            (letter, k and (k, rate))
            for half, rate in halves
            for letter, k in evolved(rng, half, rate)
        ]
        for _ in range(count)
    ]
    found = lsdbs.msa(write_fasta("in.fa", list(map(text_of, relatives))), method=method)
    origins = [[] for _ in found.confidence()]
    for relative, row in zip(relatives, found.rows(), strict=True):
        for (_, origin), column in zip(relative, columns_of(row), strict=True):
            origins[column] += [origin] if origin else []

    def right(columns):
        return np.mean(
            [a == b for k in np.flatnonzero(columns) for a, b in combinations(origins[k], 2)]
        )

    assert (found.confidence() >= 90).sum() > 100
    assert right(found.confidence() >= 90) > 0.9 and right(found.confidence() < 50) < 0.5


def test_every_format_has_the_same_confidence(alignment):
    for name in "a.json", "a.sto", "a.h5":
        alignment.write(name)
    rows = np.array([alignment.confidence(k) for k in range(len(alignment))])
    assert np.isnan(rows).tolist() == [[a == "-" for a in row] for row in alignment.rows()]
    assert alignment.confidence() == pytest.approx(np.nanmean(rows, axis=0))
    residues = [row[~np.isnan(row)].tolist() for row in rows]

    stated = json.loads(Path("a.json").read_text())
    assert [each["confidence"] for each in stated["sequences"]] == residues
    assert stated["confidence"] == np.floor(alignment.confidence()).tolist()
    with h5py.File("a.h5") as file:
        assert file["residues/confidence"][:].tolist() == np.concatenate(residues).tolist()
        assert file["columns/confidence"][:].tolist() == alignment.confidence().tolist()

    def as_in_hmmer(values):
        return "".join("." if v != v else "*" if v >= 95 else str(int(v + 5) // 10) for v in values)

    records = AlignIO.read("a.sto", "stockholm")
    lines = [record.letter_annotations["posterior_probability"] for record in records]
    assert lines == list(map(as_in_hmmer, rows))
    assert records.column_annotations["posterior_probability"] == as_in_hmmer(
        alignment.confidence()
    )


def test_what_has_no_confidence_claims_none():
    for found in (
        lsdbs.msa(FAMILY, method="clustalw"),
        lsdbs.read_results(STORED / "alignment-1.h5"),
    ):
        found.write("a.h5")
        assert np.isnan(lsdbs.read_results("a.h5").confidence()).all()
        assert " PP" not in run("export", "a.h5", "--outfmt", "stockholm").stdout
        assert "confidence" not in run("export", "a.h5", "--outfmt", "json").stdout
    added = lsdbs.msa(
        write_fasta("new.fa", ["MKWCHYFDE"]), add=write_fasta("old.fa", ["MKWCHYFDEW"])
    )
    assert np.isnan(added.confidence(0)).all() and (added.confidence(-1)[:9] > 90).all()


def test_doubtful_columns_are_dropped(alignment):
    trimmed, is_sure = lsdbs.msa(FAMILY, min_confidence=80), alignment.confidence() >= 80
    assert 0.1 < is_sure.mean() < 0.9
    assert trimmed.rows() == ["".join(np.array(list(row))[is_sure]) for row in alignment.rows()]
    assert trimmed.confidence().tolist() == alignment.confidence()[is_sure].tolist()
    assert trimmed.newick() != alignment.newick()


@pytest.mark.parametrize("ending", ["fasta", "aln", "sto", "phy", "a3m", "json", "html", "nwk"])
def test_a_row_may_lose_all_of_its_residues(rng, ending):
    root = protein(rng, 60, "ADEKR")
    fasta = write_fasta("in.fa", ["WW", *(root[k:] for k in range(3))])
    done = run("msa", fasta, "--min-confidence", 99.5, "-o", "a.h5")
    assert "no residue is left of 1 sequence: s0" in done.stderr
    lsdbs.export("a.h5", f"a.{ending}")
    assert "s0" in Path(f"a.{ending}").read_text()


def test_no_column_is_sure_enough():
    fasta = write_fasta("in.fa", ["WWWWWW", "DDDDD"])
    assert "no column is as sure as --min-confidence 99" in refusal(
        "msa", fasta, "--min-confidence", 99
    )


@pytest.mark.parametrize(
    ("letters", "formula"),
    [
        ("ACGT", lambda p: -0.75 * math.log(1 - 4 * p / 3)),
        ("WCHYFMKE", lambda p: -math.log(1 - p - 0.2 * p * p)),
    ],
)
def test_distances_are_corrected_by_the_textbooks_formulas(rng, letters, formula):
    one = protein(rng, 200, letters)
    other = "".join(letters[letters.index(a) - 1] if k % 5 == 2 else a for k, a in enumerate(one))
    fasta = write_fasta("in.fa", [one, other])
    assert lsdbs.distance(fasta, correct_distances=True).condensed() == pytest.approx(formula(0.2))
    tree = tree_of(lsdbs.msa(fasta, correct_distances=True).newick())
    assert tree.distance("s0", "s1") == pytest.approx(formula(0.2), abs=1e-5)


def test_a_distance_too_large_to_correct():
    done = run("distance", write_fasta("in.fa", ["WWWWWW", "DDDDD"]), "--correct-distances")
    assert "5.000000" in done.stdout and "1 pair differs too much to be corrected" in done.stderr


def test_true_branches_have_support_and_a_star_has_little(rng):
    def support(sequences):
        tree = tree_of(lsdbs.msa(write_fasta("in.fa", sequences), bootstrap=100).newick())
        return {
            frozenset(leaf.name for leaf in clade.get_terminals()): clade.confidence
            for clade in tree.get_nonterminals()[1:]
        }

    root = dna(rng, 600)
    parents = [mutated(rng, root, 0.1, "ACGT") for _ in range(4)]
    found = support([mutated(rng, parent, 0.03, "ACGT") for parent in parents for _ in range(2)])
    assert [value for clade, value in found.items() if len(clade) in (2, 6)] == [100] * 4
    assert np.mean([*support([mutated(rng, root, 0.1, "ACGT") for _ in range(12)]).values()]) < 70
    assert set(support([root] * 6).values()) == {0}


def test_support_is_the_share_of_resamplings_that_favour_a_branch():
    """Of the 40 columns, 3 join a with b and 2 join a with c."""
    rows = {"a": "AAAAA", "b": "AAACC", "c": "CCCAA", "d": "CCCCC"}
    old = write_fasta("old.fa", {name: "GT" * 10 + row + "G" * 15 for name, row in rows.items()})
    drawn = np.random.default_rng(0).multinomial(40, [3 / 40, 2 / 40, 35 / 40], 100_000)
    new = write_fasta("new.fa", {"twin": "GT" * 10 + rows["a"] + "G" * 15})
    tree = tree_of(lsdbs.msa(new, add=old, bootstrap=2000).newick())
    tree.root_with_outgroup("a")
    wanted = 100 * np.mean(drawn[:, 0] > drawn[:, 1])
    assert any(
        c.confidence == pytest.approx(wanted, abs=4)
        for c in tree.get_nonterminals()
        if c.confidence
    )


def test_a_stored_tree_keeps_its_support():
    options = "--bootstrap", 20, "--correct-distances", "--min-confidence", 50
    run("msa", FAMILY, *options, "-o", "a.h5", "--tree", "a.nwk")
    assert run("export", "a.h5", "--outfmt", "newick").stdout == Path("a.nwk").read_text()
    assert 'class="support"' in run("export", "a.h5", "--outfmt", "html").stdout


def test_a_stored_file_with_confidence_and_support_still_opens():
    for outfmt, ending in ("stockholm", "sto"), ("newick", "nwk"):
        exported = run("export", STORED / "alignment-1-confidence.h5", "--outfmt", outfmt).stdout
        assert exported == (STORED / f"alignment.{ending}").read_text()
