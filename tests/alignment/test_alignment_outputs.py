"""Each format of an alignment, as other programs read it."""

import io
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import h5py
import pytest
from Bio import Align, AlignIO, Phylo
from tools import FAMILY, STORED, needs, read_fasta, refusal, run, write_fasta

import lsdbs
from lsdbs.analyses.msa import rows as rows_module

ENDINGS = ["fasta", "aln", "sto", "phy", "a3m", "html", "nwk"]


@pytest.fixture(scope="module")
def alignment():
    return lsdbs.msa(FAMILY)


@pytest.mark.parametrize(
    ("name", "kind"),
    [("a.fa", "fasta"), ("a.aln", "clustal"), ("a.sto", "stockholm"), ("a.phy", "phylip-relaxed")],
)
def test_biopython_reads_it(alignment, name, kind):
    alignment.write(name)
    records = AlignIO.read(name, kind)
    assert [record.id for record in records] == [title.split()[0] for title in read_fasta(FAMILY)]
    assert [record.seq for record in records] == alignment.rows()
    if kind != "phylip-relaxed":  # its newer reader knows only names of ten letters
        assert list(Align.read(name, kind)) == alignment.rows()


def test_descriptions_stay(alignment):
    alignment.write("a.fa")
    alignment.write("a.sto")
    titles = [f"{record.id} {record.description}" for record in AlignIO.read("a.sto", "stockholm")]
    assert titles == list(read_fasta("a.fa")) == list(read_fasta(FAMILY))


def test_a_tree_and_blocks_in_stripes(alignment, monkeypatch):
    alignment.write("whole.aln")
    wanted = alignment.newick()
    monkeypatch.setattr(rows_module, "_STRIPE_CELLS", 500)
    assert lsdbs.msa(FAMILY, "stripes.aln").newick() == wanted
    assert Path("stripes.aln").read_text() == Path("whole.aln").read_text()


def test_hmmbuild_reads_stockholm(alignment):
    needs(shutil.which("hmmbuild"), "HMMER")
    alignment.write("a.sto")
    subprocess.run(["hmmbuild", "a.hmm", "a.sto"], check=True)
    assert f"\nNSEQ  {len(alignment)}\n" in Path("a.hmm").read_text()


def small(outfmt, rows):
    """With the rows as given, and the first once more."""
    write_fasta("new.fa", {"new": next(iter(rows.values())).replace("-", "")})
    return run("msa", "new.fa", "--add", write_fasta("old.fa", rows), "--outfmt", outfmt).stdout


def test_a3m_is_anchored_on_the_first_sequence():
    text = small("a3m", {"a": "MKW--chY", "b": "-KWPGC-Y"})
    assert text == ">a\nMKWCHY\n>b\n-KWpgC-Y\n>new\nMKWCHY\n"


def test_clustal_marks_conserved_columns():
    text = small("clustal", {"a": "WISKWC", "b": "wVGL-C"})
    assert text.splitlines()[3:] == [f"{a:10}{b}" for a, b in [
        ("a", "WISKWC"), ("b", "wVGL-C"), ("new", "WISKWC"), ("", "*:.  *"),
    ]]  # fmt: skip


def test_the_tree_is_of_the_identities_in_the_alignment():
    tree = Phylo.read(io.StringIO(small("newick", {"a": "MKWCHYFD", "b": "--WCHYAA"})), "newick")
    assert tree.distance("a", "b") == pytest.approx(1 - 4 / 6, abs=1e-5)
    assert tree.distance("a", "new") == 0


def test_hdf5_holds_all_that_the_other_formats_need(alignment):
    run("msa", FAMILY, "-o", "a.h5", "--tree", "beside.nwk")
    with h5py.File("a.h5") as file:
        assert file["sequences/row"].asstr()[:].tolist() == alignment.rows()
    for ending in ENDINGS:
        alignment.write(f"a.{ending}")
        lsdbs.export("a.h5", f"b.{ending}")
        assert Path(f"a.{ending}").read_bytes() == Path(f"b.{ending}").read_bytes()
    assert Path("beside.nwk").read_text() == Path("a.nwk").read_text()
    assert lsdbs.info("a.h5")["method"] == "accurate"


def test_version_1_still_opens():
    assert (
        run("export", STORED / "alignment-1.h5").stdout == (STORED / "alignment.fasta").read_text()
    )


def test_repeated_names_stay_or_are_refused():
    Path("in.fa").write_text(">a\nMKWCHY\n>a\nMKWHY\n")
    done = run("msa", "in.fa")
    assert done.stdout == ">a\nMKWCHY\n>a\nMKW-HY\n" and "used more than once" in done.stderr
    for name in "a.sto", "a.aln":
        assert "cannot hold the name a" in run("msa", "in.fa", "-o", name, status=1).stderr


def test_a_name_that_stockholm_reads_as_markup_is_refused():
    fasta = write_fasta("in.fa", {"#=GC": "MKW", "b": "MKW"})
    assert "cannot hold the name #=GC" in refusal("msa", fasta, "-o", "a.sto")


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_long_name_stays_whole(ending):
    lsdbs.msa(write_fasta("in.fa", {"n" * 300: "MKWCHY", "b": "MKWHY"}), f"a.{ending}")
    assert "n" * 300 in Path(f"a.{ending}").read_text()


def test_the_page_shows_markup_as_text_and_loads_nothing():
    title = """<img/src=x>$rows "'></span><script>alert(1)</script>"""
    lsdbs.msa(write_fasta("in.fa", {title: "MKWCHY", "b": "MKWHY"}), "a.html")
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(Path("a.html").read_text())
    assert [tag for tag, _ in tags].count("script") == 1
    assert not any({"src", "href"} & set(attributes) for _, attributes in tags)
    assert ("span", {"class": "name", "title": title}) in tags
    assert (
        texts.count(title.split()[0]) == 2 and "MKW-HY" in texts
    )  # beside its row, and in the tree
