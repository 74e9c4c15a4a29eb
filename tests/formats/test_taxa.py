"""Sequences with several taxa, from BLAST's databases and from joined titles."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from blast_files import blast, makeblastdb, refseq, write_volume
from tools import STORED, write_fasta

import lsdbs
from lsdbs.database import runs, taxa, temporary
from lsdbs.formats import headers
from lsdbs.formats.batches import NEWLINE, NO_TAXA, Packed
from lsdbs.formats.files import to_bytes

PROTEIN = "MKWCHYFDEWRNCPHIWQYMHCWFYNDKMWEHCRYPWFIMLAGSTVLAGSTVLAGSTVKE"
TAXA = [[9606], [562, 9606, 562], [0], [0, 562], [1423, 562], [10090, 0, 9606], [562]]
LISTS = ["9606", "562;9606", "", "562", "1423;562", "10090;9606", "562"]
FILTERS = [
    *({"taxids": each} for each in ([9606], [562], [1423, 10090])),
    *({"exclude_taxids": each} for each in ([9606], [562], [562, 9606], [10090, 9606])),
]


def accession(record, title=0):
    return f"NP_0000{record}{title}"


def letters(record):
    """The lengths differ, so that the subjects are stored in another order than the records."""
    return PROTEIN + "A" * (record * 3 % 7)


def toy(name):
    titles = [
        [refseq(accession(r, k), "x", t) for k, t in enumerate(own)] for r, own in enumerate(TAXA)
    ]
    return write_volume(name, [(own, letters(record)) for record, own in enumerate(titles)])


def admitted(database, **filters):
    hits = lsdbs.search({"q": PROTEIN}, database, threads=1, **filters)
    return sorted(int(name[7]) for name in hits["sseqid"])


def lists_of(name):
    database = temporary.open_database(name, 0)
    return database.taxon_lists(np.arange(len(database.subjects)))


def assert_as_in_blastp(name, cases):
    query = "-query", write_fasta("q.fa", [PROTEIN]), "-db", name, "-comp_based_stats", 0
    lsdbs.makedb(name, "db")
    for filters in cases:
        ((option, listed),) = filters.items()
        flag = "-taxids" if option == "taxids" else "-negative_taxids"
        found = blast("blastp", *query, flag, ",".join(map(str, listed)), "-outfmt", "6 sacc")
        wanted = sorted(int(word[7]) for word in found.split())
        assert admitted(name, **filters) == admitted("db", **filters) == wanted, filters
    printed = blast("blastp", *query, "-outfmt", "6 sacc staxids").splitlines()
    wanted = [{*line.split()[1].split(";")} - {"0"} for line in sorted(printed)]
    assert [{*each.split(";")} - {""} for each in lists_of(name)] == wanted


def test_one_taxon_is_enough_in_every_form_of_the_database(monkeypatch):
    monkeypatch.setattr(runs, "RUN_BYTES", 1000)
    lsdbs.makedb(toy("b"), "db")
    for name in "b", "db", STORED / "database-1-taxa":
        assert lists_of(name) == LISTS
        for filters in FILTERS:
            wanted, unwanted = filters.get("taxids"), filters.get("exclude_taxids", [])
            passing = [{*own} & {*(wanted or own)} - {*unwanted} for own in TAXA]
            assert admitted(name, **filters) == [k for k, own in enumerate(passing) if own]
    assert temporary.open_database("db", 0).taxon_lists(np.array([1, 2, 5])) == [
        LISTS[k] for k in (1, 2, 5)
    ]
    assert temporary.open_database("b", 0).taxon_lists(np.empty(0, np.int64)) == []


def test_filters_are_those_of_blastp():
    titles = [[f"{accession(r, k)}.1 x" for k in range(len(own))] for r, own in enumerate(TAXA)]
    write_fasta("in.fa", {"\x01".join(own): letters(r) for r, own in enumerate(titles)})
    pairs = (pair for own in zip(titles, TAXA, strict=True) for pair in zip(*own, strict=True))
    Path("map").write_text("".join(f"{title[:-2]} {taxon}\n" for title, taxon in pairs if taxon))
    assert_as_in_blastp(makeblastdb("in.fa", "b", "-parse_seqids", "-taxid_map", "map"), FILTERS)
    assert lists_of("b") == LISTS


def test_the_species_of_a_shared_protein_count_as_in_blastp():
    shared = refseq(accession(0), "MULTISPECIES: x", 1386, links=[1423, 1396])
    write_volume("own", [([shared], PROTEIN), ([refseq(accession(1), "x", 1396)], PROTEIN)])
    makeblastdb("own", "b", "-input_type", "blastdb", "-parse_seqids")
    assert lists_of("own") == ["1386;1423;1396", "1396"]
    assert_as_in_blastp("b", [{"taxids": [1423]}, {"taxids": [1386]}, {"exclude_taxids": [1396]}])


def test_stored_taxa_come_before_those_of_the_header():
    records = [([refseq(accession(k), "x OX=7", taxon)], PROTEIN) for k, taxon in enumerate([5, 0])]
    lsdbs.makedb(write_volume("b", records), "db")
    for name in "b", "db":
        assert lists_of(name) == ["5", "7"] and admitted(name, taxids=7) == [1]


def test_joined_titles_of_fasta_each_have_a_taxon():
    titles = [f"{accession(0)} x OX=5\x01b y TaxID=7\x01c OX=5", f"{accession(1)} a >b OX=7"]
    lsdbs.makedb(write_fasta("in.fa", dict.fromkeys(titles, PROTEIN)), "db")
    for name in "in.fa", "db":
        assert lists_of(name) == ["5;7", "7"]
        assert admitted(name, taxids=7) == [0, 1] and admitted(name, exclude_taxids=7) == [0]


def test_many_headers_at_once_give_the_taxa_of_each(rng):
    parts = " OX=", " TaxID=", "OX=", " >b", " ", "=", "x", "é", "0", "96", "1" * 17, "_", "."
    lines = ["".join(rng.choices(parts, k=rng.randint(0, 7))) for _ in range(9000)]
    rows = taxa.taxa_of_records(Packed.of(list(map(to_bytes, lines)), NEWLINE), NO_TAXA).tolist()
    wanted = [[k, taxon] for k, line in enumerate(lines) for taxon in headers.taxa(line)]
    assert sorted(rows, key=lambda row: row[0]) == wanted and len(wanted) > 200


def test_an_append_adds_taxa_whole_or_not_at_all(monkeypatch):
    monkeypatch.setattr(runs, "RUN_BYTES", 1000)
    lsdbs.makedb({f"{accession(7)} OX=562": PROTEIN}, "db")
    before = {path: path.read_bytes() for path in Path("db").iterdir()}
    with pytest.raises(lsdbs.LsdbsError, match="not an amino acid"):
        lsdbs.makedb([toy("b"), write_fasta("bad.fa", ["MK!"])], "db", append=True)
    assert {path: path.read_bytes() for path in Path("db").iterdir()} == before
    lsdbs.makedb("b", "db", append=True)
    assert lists_of("db") == ["562", *LISTS] and admitted("db", taxids=562) == [1, 3, 4, 6, 7]
    assert lsdbs.makedb({"a": PROTEIN}, "db")["sequences"] == 1  # it may still be replaced


@pytest.mark.parametrize("name", ["more_taxa", "taxon_lists"])
def test_the_files_of_taxa_are_verified_and_identify_the_database(name):
    database = temporary.open_database(shutil.copytree(STORED / "database-1-taxa", "db"), 0)
    assert name in database.manifest.without_index().files
    Path("db", name).write_bytes(bytes(Path("db", name).stat().st_size))
    with pytest.raises(lsdbs.LsdbsError, match=f"db/{name}: the database is damaged"):
        lists_of("db") if name == "taxon_lists" else temporary.open_database(
            "db", 0
        ).distinct_taxa()
