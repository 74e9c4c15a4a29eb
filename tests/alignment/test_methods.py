"""Each method of `msa` gives a valid alignment of anything, and a good one of relatives."""

import re
from pathlib import Path

import numpy as np
import pytest
from families import aligned, columns_of, recovered, text_of
from sequences import AMINO_ACIDS, dna, evolved, mutated, protein
from tools import FAMILY, read_fasta, refusal, run, write_fasta

import lsdbs
from lsdbs.analyses.msa.ends import gather_ends
from lsdbs.analyses.msa.layout import Layout
from lsdbs.analyses.msa.placing import PlaceJob
from lsdbs.analyses.msa.sizing import choose_method

# Of a simulated history. ClustalW's way suits it poorly, since no two sequences share a gap.
LEAST = {"accurate": 0.85, "fast": 0.85, "clustalw": 0.55}
METHODS = list(LEAST)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("letters", "rate"), [(AMINO_ACIDS, 0.3), ("ACGT", 0.12), ("acgu", 0.12)])
def test_a_simulated_history_is_recovered(rng, method, letters, rate):
    root = protein(rng, 150, letters)
    relatives = [evolved(rng, root, rate, letters) for _ in range(90)]
    rows = aligned(list(map(text_of, relatives)), method=method)
    assert recovered(relatives, rows) > LEAST[method]


@pytest.mark.parametrize("method", METHODS)
def test_the_walker_motif_of_real_atpases_is_in_one_column(method):
    rows = lsdbs.msa(FAMILY, method=method).rows()
    motifs = [re.search("G....GK[ST]", row.replace("-", "")).start() for row in rows]
    assert len({columns_of(row)[k] for row, k in zip(rows, motifs, strict=True)}) == 1


@pytest.mark.parametrize("method", METHODS)
def test_fragments_and_a_giant_find_their_places(rng, method):
    root = protein(rng, 120)
    relatives = [evolved(rng, root, 0.15) for _ in range(70)]
    relatives[:10] = [relative[8 * k : 8 * k + 30] for k, relative in enumerate(relatives[:10])]
    flank = [(letter, None) for letter in protein(rng, 17_440)]
    relatives[-1] = flank + relatives[-1] + flank[::-1]
    rows = aligned(list(map(text_of, relatives)), method=method)
    for some in slice(0, 12), slice(-3, None):
        assert recovered(relatives[some], rows[some]) > LEAST[method] - 0.05


@pytest.mark.parametrize("letters", [AMINO_ACIDS, "ACGT"])
def test_an_exact_fragment_stays_in_one_piece(rng, letters):
    for _ in range(40):
        whole = protein(rng, 120, letters)
        whole = whole[40] + whole[1:-1] + whole[69]  # its ends invite the fragment's
        assert aligned([whole, whole[40:70]])[1] == "-" * 40 + whole[40:70] + "-" * 50


@pytest.mark.parametrize("method", ["accurate", "fast"])
def test_the_ends_of_fragments_stay_with_their_rows(rng, method):
    """Each fragment has a few unrelated residues at both ends, as a search's hit has."""
    root, fragments = protein(rng, 400), []
    for _ in range(150):
        first = rng.randrange(300)
        piece = mutated(rng, root[first : first + rng.randint(50, 100)], 0.4)
        fragments.append(protein(rng, 3) + piece + protein(rng, 3))
    rows = aligned([root, *fragments], method=method)
    far_end = re.compile(r"-*\w{1,3}-{30,}\w")
    assert sum(bool(far_end.match(row) or far_end.match(row[::-1])) for row in rows) <= 1


def test_an_end_crosses_a_gap_only_if_it_is_sure():
    places = np.array([*range(80), 0, 1, *range(50, 80), 0, 1, *range(50, 80)], np.int32)
    confidence = np.full(len(places), 99, np.int8)
    confidence[80:82] = 60
    gathered = gather_ends(Layout(places, np.array([0, 80, 112, 144]), 80, confidence))
    assert gathered[1].tolist() == list(range(48, 80)) and gathered[2][:3].tolist() == [0, 1, 50]
    assert gathered.confidence[80:83].tolist() == [0, 0, 99]


def test_repeats_make_a_compact_alignment(rng):
    root = "".join("G" + protein(rng, 2, "PPPAAEKRQ") for _ in range(150))
    pieces = [root[3 * rng.randrange(50) :][:300] for _ in range(20)]
    changed = ("".join(a if a == "G" or rng.random() < 0.7 else "P" for a in p) for p in pieces)
    assert len(aligned([root, *changed])[0]) < 1.05 * len(root)


def test_a_protein_of_more_than_65535_residues(rng):
    whole = protein(rng, 70_000)
    assert aligned([whole, whole[69_000:69_050]])[1].index(whole[69_000:69_050]) == 69_000


def test_nucleotides_among_proteins_get_a_warning(rng):
    fasta = write_fasta("in.fa", {"a": protein(rng, 90), "gene": dna(rng, 60), "short": "GATTACA"})
    assert "but 1 looks like DNA or RNA: gene\n" in run("msa", fasta).stderr
    assert "warning" not in run("msa", fasta, "--alphabet", "protein").stderr


def test_a_giant_guides_no_short_sequence(rng, monkeypatch):
    root, sizes, make = protein(rng, 60), [], PlaceJob.__init__
    monkeypatch.setattr(
        PlaceJob, "__init__", lambda s, *a, **k: make(s, *a, **k) or sizes.append(s.size)
    )
    aligned([protein(rng, 5000) + root, *(mutated(rng, root) for _ in range(200))], method="fast")
    assert 0 < max(sizes) < 140 * 16 * 80 * 80


@pytest.mark.parametrize("method", METHODS)
def test_odd_families(rng, method):
    one = protein(rng, 50)
    assert aligned([one], method=method) == [one]
    assert aligned([one] * 70, method=method) == [one] * 70
    assert aligned([one, one[10:]], method=method) == [one, "-" * 10 + one[10:]]
    aligned([protein(rng, rng.randint(1, 80)) for _ in range(100)], method=method)
    aligned([protein(rng, rng.randint(1, 4)) for _ in range(200)], method=method)
    aligned(["W" * k for k in range(1, 80)], method=method)
    aligned(["XXXXXX", "XXX", "BZJUO", "MK*W", "mkWc"], method=method)


@pytest.mark.parametrize("method", METHODS)
def test_the_inputs_order_and_gaps_do_not_matter(rng, method):
    root = protein(rng, 50)
    sequences = [mutated(rng, root, 0.4) for _ in range(80)]
    rows = aligned(sequences, method=method)
    assert lsdbs.msa(write_fasta("again.fa", rows[::-1]), method=method).rows() == rows[::-1]


def test_insertions_that_few_share_are_aligned_by_the_fast_method(rng):
    root, loop = protein(rng, 80), protein(rng, 25)
    sequences = [mutated(rng, root, 0.2) for _ in range(5)]
    write_fasta("old.fa", aligned(sequences))
    rows = aligned([root[:40] + loop[k:] + root[40:] for k in (0, 4, 8)], add="old.fa")
    assert len({row.index(loop[10:20]) for row in rows[-3:]}) == 1


def test_auto_goes_by_the_work():
    assert choose_method(np.full(300, 250)) == choose_method(np.full(100, 5000)) == "accurate"
    assert choose_method(np.full(1000, 250)) == "fast"
    assert "by the accurate method" in run("msa", FAMILY).stderr


@pytest.mark.parametrize(
    ("lengths", "words", "advice"),
    [
        ([100] * 5000, "--method accurate --memory 1G", "use --method fast"),
        ([20] * 20_000, "--method clustalw --memory 1G", "use --method fast"),
        ([20] * 20_000, "-o a.html --memory 1G", "ask for no tree"),
        ([200_000] * 2, "--memory 1G", "--memory"),
    ],
)
def test_too_large_a_job_is_refused_with_advice(rng, lengths, words, advice):
    fasta = write_fasta("in.fa", [protein(rng, length) for length in lengths])
    assert advice in refusal("msa", fasta, *words.split())


@pytest.mark.parametrize("old", ["old.fa", "old.aln", "old.sto", "old.phy", "old.h5"])
def test_added_sequences_leave_the_columns_as_they_were(rng, old):
    root = protein(rng, 100)
    relatives = [evolved(rng, root, 0.25) for _ in range(30)]
    before = lsdbs.msa(write_fasta("first.fa", list(map(text_of, relatives[:8]))), old).rows()
    rows = aligned(list(map(text_of, relatives[8:])), add=old)
    columns = [column for column in zip(*rows[:8], strict=True) if set(column) != {"-"}]
    assert columns == list(zip(*before, strict=True))
    assert recovered(relatives, rows) > 0.85


def test_keep_length_drops_the_insertions(rng):
    root = protein(rng, 80)
    write_fasta("old.fa", [root[:20] + "--" + root[20:], root[:20] + "--" + root[20:]])
    new = write_fasta("new.fa", ["MM" + root[:50] + protein(rng, 9) + root[50:], root[30:]])
    done = run("msa", new, "--add", "old.fa", "--keep-length", "-o", "out.h5")
    assert "has dropped 11 inserted residues from 1 sequence" in done.stderr
    rows = lsdbs.read_results("out.h5").rows()
    assert rows == [rows[0]] * 3 + ["-" * 32 + root[30:]] and len(rows[0]) == 82


@pytest.mark.parametrize(
    ("words", "why"),
    [
        ("--keep-length", "--keep-length needs --add"),
        ("--add a.fa --keep-length --min-confidence 50", "takes no --min-confidence"),
        ("--add a.fa --homologues a.fa", "takes no --homologues"),
        ("--method clustalw --homologues a.fa", "--homologues needs the pair HMM"),
        ("--method clustalw --min-confidence 50", "--min-confidence needs the pair HMM"),
        ("--bootstrap 10", "--bootstrap needs --tree"),
        ("--correct-distances", "--correct-distances needs --tree"),
        ("--adjust-direction", "needs nucleotides, but a.fa has proteins"),
    ],
)
def test_options_that_do_not_go_together(words, why):
    assert why in refusal("msa", write_fasta("a.fa", ["MKW", "MEW"]), *words.split(), status=2)


def test_a_copy_of_an_old_row_gets_its_columns():
    before = lsdbs.msa(FAMILY, "old.fa", method="clustalw").rows()
    assert lsdbs.msa(FAMILY, add="old.fa").rows() == before * 2


def test_the_order_of_added_sequences_does_not_matter(rng):
    root, loop = protein(rng, 60), protein(rng, 20)
    write_fasta("old.fa", [root])
    new = [root[:30] + mutated(rng, loop * 2, 0.5)[:20] + root[30:] for _ in range(12)]
    assert aligned(new, add="old.fa")[1:] == aligned(new[::-1], add="old.fa")[:0:-1]


def test_even_a_poor_alignment_stays():
    write_fasta("old.fa", {"a": "MKWCHY---------", "b": ".........MKWCHY"})
    assert aligned(["WCHY"], add="old.fa")[:2] == ["MKWCHY---------", "---------MKWCHY"]


def test_an_alignment_with_ragged_rows_is_refused():
    write_fasta("old.fa", {"a": "MKW-CHY", "b": "MKW"})
    assert "has 3 columns, but the first has 7" in refusal("msa", FAMILY, "--add", "old.fa")


@pytest.mark.parametrize("method", METHODS)
def test_a_guide_tree_decides_the_order_of_joins(method):
    names = [header.split()[0] for header in read_fasta(FAMILY)]
    found = set()
    for order in names, names[::-1]:
        Path("t.nwk").write_text(f"({','.join(order)},stranger);")
        found.add(tuple(lsdbs.msa(FAMILY, method=method, guide_tree="t.nwk").rows()))
    assert len(found) == 2


@pytest.mark.parametrize(
    ("tree", "why"),
    [
        ("(s0,s1);", "has no leaf for 1 sequence, first s2"),
        ("(s0,s1,(s2,s0));", "has two leaves called s0"),
        ("(s0,(s1,s2);", "is not a Newick tree"),
        ("#NEXUS", "is not a Newick tree"),
        ("(s0,s1,s2);\n(s0,s2,s1);", "must hold one Newick tree"),
    ],
)
def test_a_guide_tree_that_does_not_fit(tree, why):
    Path("t.nwk").write_text(tree)
    assert why in refusal("msa", write_fasta("in.fa", ["MKW"] * 3), "--guide-tree", "t.nwk")
