"""Sequences go in as objects, and results come out as objects."""

import gc
import gzip
import inspect
import math
import pickle
import threading
import zlib
from html.parser import HTMLParser
from io import StringIO
from pathlib import Path

import numpy as np
import psutil
import pytest
from Bio import AlignIO, SearchIO, SeqIO
from Bio.Phylo.TreeConstruction import DistanceTreeConstructor
from scipy.spatial.distance import squareform
from tools import (
    FAMILY,
    ISOTYPES,
    PRIMERS,
    PROTEINS,
    QUERIES,
    READS,
    SAMPLES,
    STUDY,
    read_fasta,
    refusal,
)

import lsdbs
from lsdbs.analyses.distances import bands
from lsdbs.analyses.search import pages
from lsdbs.analyses.search.columns import COLUMNS
from lsdbs.master import rank

FORMS = {
    "records": lambda path: SeqIO.parse(path, "fasta"),
    "mapping": read_fasta,
    "pairs": lambda path: iter(read_fasta(path).items()),
}


@pytest.fixture(scope="module")
def hits():
    return lsdbs.search(QUERIES, PROTEINS)


def text(results, outfmt=None):
    results.write("written", outfmt)
    return Path("written").read_text()


class Shown(HTMLParser):
    """The tags and the text of what a notebook shows."""

    def __init__(self, thing):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(thing._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_function_takes_sequences_from_memory(form, hits):
    assert text(lsdbs.search(form(QUERIES), form(PROTEINS))) == text(hits)
    assert lsdbs.makedb(form(PROTEINS), "one") == lsdbs.makedb(PROTEINS, "other")
    for function in lsdbs.msa, lsdbs.distance:
        assert text(function(form(FAMILY))) == text(function(FAMILY))
    given = lsdbs.align(SeqIO.parse(READS, "fastq"), form(ISOTYPES))
    assert text(given, "sam") == text(lsdbs.align(READS, ISOTYPES), "sam")
    counts = lsdbs.demux(SeqIO.parse(READS, "fastq"), "a", tags=SAMPLES, primers=form(PRIMERS))
    assert counts == lsdbs.demux(READS, "b", tags=SAMPLES, primers=PRIMERS)


def test_letters_are_no_path_in_python_and_no_sequence_on_the_command_line():
    with pytest.raises(lsdbs.UsageError, match=r'a str is a path.*\{"name": "MGSNK'):
        lsdbs.search("MGSNKSKPKD" * 50, PROTEINS)
    assert "MGSNKSKPKD: cannot be read" in refusal("search", "MGSNKSKPKD", PROTEINS)


@pytest.mark.parametrize("stored", [False, True])
def test_hits_have_an_attribute_for_each_column(hits, stored, monkeypatch):
    monkeypatch.setattr(pages, "_READ_BYTES", 20_000)
    if stored:
        hits.write("hits.h5")
    results = lsdbs.read_results("hits.h5") if stored else hits
    rows = list(results)
    assert len(rows) == len(hits) > 90 and all(type(row) is lsdbs.Hit for row in rows)
    for name in COLUMNS:
        np.testing.assert_array_equal([getattr(row, name) for row in rows], hits[name])
    assert [type(getattr(rows[0], k)) for k in ("sseqid", "score", "evalue")] == [str, int, float]
    assert repr([results[-1], *results[70:3:-9]]) == repr([rows[-1], *rows[70:3:-9]])
    assert "evalue" in dir(rows[0]) and not hasattr(rows[0], "e_value")
    assert str(pickle.loads(pickle.dumps(rows[5]))) == str(rows[5])
    with pytest.raises(IndexError):
        results[len(results)]


def test_changing_a_column_leaves_the_results_as_they_were():
    results = lsdbs.search(QUERIES, FAMILY)
    before = text(results, "6 score")
    results["score"][:] = 0
    assert text(results, "6 score") == before


def test_hits_group_by_query_with_the_queries_that_have_none(hits, monkeypatch):
    monkeypatch.setattr(pages, "_READ_BYTES", 20_000)
    queries = [("none", "PPPP"), *read_fasta(QUERIES).items(), ("none", "PPPPP")]
    groups = list(lsdbs.search(queries, PROTEINS, evalue=0.01).by_query())
    assert [name for name, _ in groups] == [title.split()[0] for title, _ in queries]
    for name, own in groups:
        wanted = [hit.sseqid for hit in hits if hit.qseqid == name and hit.evalue <= 0.01]
        assert [hit.sseqid for hit in own] == wanted and bool(own) == (name != "none")


def test_a_hit_prints_as_it_stands_in_the_pairwise_report(hits):
    report, end = text(hits, 0), 0
    for hit in hits:
        assert str(hit).startswith(f"> {hit.stitle}\n") and "Sbjct" in str(hit)
        end = report.index(f"\n{hit}\n", end + 1)


def test_read_hits_are_objects_too():
    results = lsdbs.align(READS, ISOTYPES, min_score=70)
    assert "".join(f"{hit}\n\n" for hit in results) == text(results, "profile")
    groups = list(results.by_read())
    assert [name for name, _ in groups] == [each.id for each in SeqIO.parse(READS, "fastq")]
    assert [hit.read for _, own in groups for hit in own] == results["read"]
    assert all(hit.read == name for name, own in groups for hit in own)
    assert {hit.strand for hit in results} == {"+", "-"}
    for hit in results:
        alignment = hit.to_biopython()
        assert (alignment.target.id, alignment.query.id) == (hit.reference, hit.read)
        assert str(hit).split("\n")[1::2] == [alignment[0], alignment[1]]


def test_pairs_of_snps_are_objects_too():
    results = lsdbs.epistasis(STUDY, p_value=0.01)
    assert [(pair.SNP1, pair.p) for pair in results] == [
        *zip(results["SNP1"], results["P"], strict=True)
    ]
    assert results[0].SNP2 in Shown(results).text


@pytest.mark.parametrize("mode", ["local", "global"])
def test_a_hit_becomes_biopythons_alignment(mode):
    subjects = read_fasta(PROTEINS)
    for hit in lsdbs.search(QUERIES, PROTEINS, mode=mode, top=10):
        alignment = hit.to_biopython()
        assert (alignment[0], alignment[1], alignment.score) == (hit.sseq, hit.qseq, hit.score)
        first, last = alignment.coordinates[0, [0, -1]]
        assert subjects[alignment.target.description][first:last] == hit.sseq.replace("-", "")


def test_results_become_what_searchio_parses(hits):
    parsed = SearchIO.parse(StringIO(text(hits, "7 std qseq sseq")), "blast-tab", comments=True)
    names = "hit_id", "query_id", "query_range", "hit_range", "gapopen_num", "mismatch_num"
    for ours, theirs in zip(hits.to_biopython(), parsed, strict=True):
        for one, other in zip(ours.hsps, theirs.hsps, strict=True):
            assert [getattr(one, name) for name in names] == [getattr(other, n) for n in names]
            assert one.hit.seq == other.hit.seq
            assert math.isclose(one.bitscore, other.bitscore, abs_tol=1)


def test_alignments_and_distances_become_biopythons(monkeypatch):
    aligned = lsdbs.msa(FAMILY, "family.afa").to_biopython()
    assert format(aligned, "fasta") == format(AlignIO.read("family.afa", "fasta"), "fasta")
    assert lsdbs.msa({"new": "MKVLAAGIVG"}, add=aligned).names[:-1] == [r.id for r in aligned]

    monkeypatch.setattr(bands, "_BAND_CELLS", 100)
    distances = lsdbs.distance(FAMILY)
    matrix = distances.to_biopython()
    assert [matrix[name] for name in distances.names] == squareform(distances.condensed()).tolist()
    assert DistanceTreeConstructor().nj(matrix).count_terminals() == len(distances)
    with pytest.raises(lsdbs.UsageError, match="two sequences called a"):
        lsdbs.distance([("a", "MKVLAAGIVG")] * 2).to_biopython()


def test_a_notebook_shows_names_as_text():
    name = "<script>$x$</script>\udcff"
    sequences = {name: "MKVLAAGIVGHHWC", "other": "MKVLAGIVGHHWC"}
    found, reads = lsdbs.search(sequences, sequences), lsdbs.align(sequences, sequences)
    tables = found, reads, lsdbs.distance(sequences)
    for thing in (*tables, found[0], reads[0], lsdbs.msa(sequences)):
        shown = Shown(thing)
        assert "<script>$x$</script>?" in shown.text and "script" not in shown.tags
        assert ("table" if any(thing is each for each in tables) else "span") in shown.tags


def test_a_notebook_shows_only_the_first_rows(hits):
    assert Shown(hits).tags.count("tr") == 31 and "the first 30 are shown" in Shown(hits).text
    assert lsdbs.search(QUERIES, FAMILY, "hits.tsv")._repr_html_() is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"top": -1}, "top must be a number of hits, or 0 for all, not -1"),
        ({"top": "all"}, "top must be a number of hits, or 0 for all, not 'all'"),
        ({"rank_by": "global"}, 'rank_by="global" needs mode="hybrid" or mode="global"'),
        ({"mode": "global", "composition": True}, "composition=True cannot be applied"),
        ({"gap_open": -1}, "gap_open is a cost"),
        ({"threads": 0}, "threads must be from 1"),
        ({"outfmt": "xml", "output": "out"}, "outfmt must be 6"),
        ({"ids": "my --top 5 ids.txt"}, "my --top 5 ids.txt: cannot be read"),
    ],
)
def test_errors_name_keywords(options, message):
    with pytest.raises(lsdbs.LsdbsError) as raised:
        lsdbs.search(QUERIES, FAMILY, **options)
    assert str(raised.value).startswith(message)


def test_a_session_starts_its_devices_and_opens_its_database_once(hits, monkeypatch):
    started, open_devices = [], rank.open_devices
    monkeypatch.setattr(rank, "open_devices", lambda *a: started.append(a) or open_devices(*a))
    before, wanted = threading.active_count(), text(hits)
    Path("proteins.fa.gz").write_bytes(gzip.compress(PROTEINS.read_bytes()))
    with lsdbs.Session(threads=2) as session:
        proteins = session.open("proteins.fa.gz")
        Path("proteins.fa.gz").unlink()
        assert len(proteins) == len(read_fasta(PROTEINS))
        with pytest.raises(lsdbs.UsageError, match="top must be"):
            session.search(QUERIES, proteins, top=-1)
        with pytest.raises(ZeroDivisionError):
            session.search(QUERIES, proteins, progress=lambda done: 1 / 0)
        rows = session.msa(FAMILY).rows()
        found = session.search(SeqIO.parse(QUERIES, "fasta"), proteins)
        assert len(started) == 1
    assert threading.active_count() == before
    assert text(found) == wanted and rows == lsdbs.msa(FAMILY).rows()


def test_a_session_refuses_what_it_cannot_do():
    with lsdbs.Session(threads=1) as session, lsdbs.Session(threads=1) as other:
        family = session.open(read_fasta(FAMILY))
        other.open(PROTEINS)
        for search in other.search, lsdbs.search:
            with pytest.raises(lsdbs.UsageError, match="another session"):
                search(QUERIES, family)
        with pytest.raises(lsdbs.UsageError, match="from the start"):
            session.search(QUERIES, family, threads=2)
        session.close(family)
        with pytest.raises(lsdbs.UsageError, match="has been closed"):
            session.search(QUERIES, family)
    with pytest.raises(lsdbs.UsageError, match="the session is closed"):
        session.msa(FAMILY)
    assert "top" in inspect.signature(session.search).parameters


def test_a_closed_database_and_a_forgotten_session_are_freed_at_once(request):
    gc.collect()
    gc.disable()
    request.addfinalizer(gc.enable)
    process = psutil.Process()
    before, session = threading.active_count(), lsdbs.Session(threads=2, device="cpu")
    files = process.num_fds()
    session.search(QUERIES, family := session.open(FAMILY))
    assert process.num_fds() > files
    session.close(family)
    session.distance(FAMILY)  # by now no device holds its last task of the search
    assert process.num_fds() == files
    del session
    assert threading.active_count() == before


def test_a_session_refuses_calls_that_could_never_end():
    with lsdbs.Session(threads=1, device="cpu") as session:
        with pytest.raises(lsdbs.UsageError, match="in a call"):
            session.search(QUERIES, FAMILY, progress=lambda done: session.close())
        with pytest.MonkeyPatch.context() as forked:
            forked.setattr("os.getpid", lambda: 0)
            with pytest.raises(lsdbs.UsageError, match="parent process"):
                session.msa(FAMILY)
        assert len(session.msa(FAMILY)) == len(read_fasta(FAMILY))


def test_rows_by_number_are_equal_to_those_in_turn(hits, monkeypatch):
    monkeypatch.setattr(pages, "_READ_BYTES", 20_000)
    hits.write("hits.h5")
    stored = lsdbs.read_results("hits.h5")
    assert list(reversed(stored)) == list(hits)[::-1] and len(set(hits)) == len(hits)
    assert hits[0] in stored and hits[0] != hits[1]


def test_subjects_with_one_id_share_a_hit_of_searchio():
    subjects = [("a one", "MKVLAAGIVGHHWC"), ("a two", "MKVLAGIVGHHWC")]
    (result,) = lsdbs.search({"q": "MKVLAAGIVGHHWC"}, subjects).to_biopython()
    assert SearchIO.write(result, "hits.tsv", "blast-tab") == (1, 1, 2, 2)


@pytest.mark.parametrize("evalue", [10, 0])
def test_compressed_text_starts_with_its_first_hits(evalue):
    words = {"q": "MKVLAAGIVGHHWC"}, {"s": "MKVLAGIVGHHWC"}
    lsdbs.search(*words, "hits.tsv.gz", evalue=evalue)
    first_stream = zlib.decompress(Path("hits.tsv.gz").read_bytes(), 31).decode()
    assert first_stream == text(lsdbs.search(*words, evalue=evalue))
    assert bool(first_stream) == bool(evalue)


def test_a_mask_chooses_hits():
    hits = lsdbs.search(QUERIES, FAMILY)
    assert hits[hits["pident"] >= 40] == [hit for hit in hits if hit.pident >= 40] != []
    for wrong in [True], hits["score"]:
        with pytest.raises(IndexError, match="True or False for each"):
            hits[wrong]
