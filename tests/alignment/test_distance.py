"""The command `distance`."""

import io
from itertools import combinations
from pathlib import Path

import h5py
import numpy as np
import pandas
import pytest
from scipy.spatial.distance import squareform
from sequences import mutated, protein
from tools import FAMILY, STORED, refusal, run, write_fasta

import lsdbs
from lsdbs.analyses.distances import bands
from lsdbs.formats.alphabet import encode
from lsdbs.kernels.pairwise import reference
from lsdbs.scoring.scheme import load_nucleotide_scoring, load_scoring


def plain_distances(scoring, sequences):
    return [
        1 - reference.identities(scoring, encode(a), encode(b)) / min(len(a), len(b))
        for a, b in combinations(sequences, 2)
    ]


@pytest.fixture(params=[1 << 21, 200], ids=["one band", "many bands"])
def _bands(request, monkeypatch):
    monkeypatch.setattr(bands, "_BAND_CELLS", request.param)


@pytest.mark.usefixtures("_bands")
def test_distances_are_the_references(rng):
    root = protein(rng, 40)
    sequences = [mutated(rng, root, rng.random())[rng.randint(0, 15) :] for _ in range(40)]
    sequences += ["W", root, root, protein(rng, 90)]
    found = lsdbs.distance(write_fasta("s.fa", sequences)).condensed()
    assert found.tolist() == plain_distances(load_scoring(), sequences)


def test_the_scoring_can_be_chosen(rng):
    sequences = [mutated(rng, "MKWCHYFDEWLLAVKRPQGSTNDE", 0.5) for _ in range(8)]
    found = lsdbs.distance(write_fasta("s.fa", sequences), matrix="PAM30", gap_open=2)
    assert found.condensed().tolist() == plain_distances(load_scoring("PAM30", 2), sequences)


def test_dna_and_rna_are_the_same(rng):
    root = protein(rng, 60, "ACGT")
    sequences = [mutated(rng, root, 0.3, "ACGT") for _ in range(6)]
    mixed = [*sequences[:3], *(each.replace("T", "U").lower() for each in sequences[3:])]
    found = lsdbs.distance(write_fasta("s.fa", mixed)).condensed()
    assert found.tolist() == plain_distances(load_nucleotide_scoring(), sequences)


@pytest.mark.usefixtures("_bands")
def test_every_output_holds_the_same_numbers():
    results = lsdbs.distance(FAMILY)
    wanted, names = results.condensed(), results.names
    for name in "d.phy", "d.tsv", "d.h5", "d.nwk":
        lsdbs.distance(FAMILY, name, tree="beside.nwk")
        assert Path("beside.nwk").read_text() == results.newick()

    count, *lines = Path("d.phy").read_text().splitlines()
    rows = zip(names, squareform(wanted), strict=True)
    assert int(count) == len(names)
    assert [line.split() for line in lines] == [[n, *(f"{d:.6f}" for d in row)] for n, row in rows]
    table = pandas.read_table("d.tsv")
    assert list(zip(table["first"], table["second"], strict=True)) == list(combinations(names, 2))
    assert np.allclose(table["distance"], wanted, rtol=0, atol=5.1e-7)
    with h5py.File("d.h5") as file:
        assert file["distances"][:].tolist() == wanted.tolist()
    for name in "d.phy", "d.tsv", "d.nwk":
        lsdbs.export("d.h5", f"again-{name}")
        assert Path(f"again-{name}").read_text() == Path(name).read_text()


def test_one_sequence():
    one = write_fasta("one.fa", ["MKW"])
    assert run("distance", one, "--tree", "t.nwk").stdout == "1\ns0         0.000000\n"
    assert Path("t.nwk").read_text() == "(s0:0.000000);\n"
    assert len(lsdbs.distance(one, "d.h5").condensed()) == 0


def test_names_stay_whole_and_stay_text():
    names = ["=1+1", "a" * 300, 'say"what']
    fasta = write_fasta("s.fa", dict.fromkeys(names, "MKWCHY"))
    assert [line.split()[0] for line in run("distance", fasta).stdout.splitlines()[1:]] == names
    table = pandas.read_table(io.StringIO(run("distance", fasta, "--outfmt", "table").stdout))
    assert [*table["first"][:1], *table["second"][:2]] == ["'=1+1", *names[1:]]


@pytest.mark.parametrize(
    ("words", "status", "why"),
    [
        ("-o d.aln", 2, "cannot be written as .aln files"),
        ("--outfmt hdf5", 2, "HDF5 needs a plain file"),
        ("-o d.txt --tree d.txt", 2, "--tree needs another file"),
        ("--alphabet dna", 1, "which is no nucleotide"),
        ("--tree missing/t.nwk", 1, "missing/t.nwk"),
    ],
)
def test_a_refusal_is_one_line_and_leaves_nothing(words, status, why):
    assert why in refusal("distance", FAMILY, *words.split(), status=status)
    assert not list(Path().iterdir())


def test_a_tree_too_large_for_the_memory_is_refused():
    fasta = write_fasta("s.fa", ["MKWCHY"] * 20_000)
    why = refusal("distance", fasta, "--tree", "t.nwk", "--memory", "1G")
    assert "without a tree" in why and "--memory" in why


def test_version_1_still_opens():
    wanted = (STORED / "distances.phy").read_text()
    assert run("export", STORED / "distances-1.h5").stdout == wanted
    assert run("distance", STORED / "alignment.fasta").stdout == wanted
    assert lsdbs.info(STORED / "distances-1.h5")["sequences"] == 4
