"""BLAST's databases: their records, their names and aliases, and damage to them."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
from blast_files import blast, dumped, makeblastdb, refseq, unparsed, write_volume
from serving import serving
from tools import PROTEINS, QUERIES, STORED, contents, read_fasta, refusal, run, write_fasta

import lsdbs
from lsdbs.database import runs, temporary
from lsdbs.database.blast import AsInBlastp, files_behind, has_parsed_ids
from lsdbs.database.originals import Originals
from lsdbs.database.sources import Sources
from lsdbs.formats import headers
from lsdbs.formats.alphabet import decode
from lsdbs.formats.blast import volume

PROTEIN = "MKWCHYFDEWRNCPHIWQYMHCWFYNDKMWEHCRYPWFIMLAGSTVLAGSTVLAGSTVKE"
# The first kinds are those whose hits blastp 2.12 can print.
PRINTABLE_IDS = """
    sp|P01308.1|INS_HUMAN tr|A0A000|A0A000_9ACTN gi|123|ref|NP_000004.1| gb|AAA12345.1|LOCUS
    emb|CAA12345.2| dbj|BAA12345.1| pir||S12345 pir|A123|NAME prf||1234567A pdb|1ABC|A pdb|1ABC|a
    pdb|1ABD|AAA gnl|center|locus_1 gnl|center|77 lcl|local.1 lcl|55 pat|US|RE33188|1
    tpg|DAA12345.1| tpe|CAD12345.1| tpd|FAA12345.1| plain
    sp||ONLY_NAME sp|P12345-2|A_B gi|77|gnl|db|tag|gb|AAA99999.1| gi|78|pir||S99 gi|79|pdb|3ABC|B
"""
OTHER_IDS = """
    bbs|1234 bbm|1235 gim|1236 pdb|1ABE| NP_000198.1 P12346 2XYZ_B gi|80|lcl|x gi|6|bbs|7
    gb|AAB11113.1||sp|P11113.1|A_C ref|NP_111111.1||gb|AAB11111.1| gb|AAB11118||emb|CAA11119.1|
    gi|124 lcl|e|gb|AAB11120.1| gpp|GPC_123456789.1| nat|AT_123456789.1|
"""
JOINED = (
    "ref|WP_000000001.1| kinase [Bacillus]\x01ref|NP_000000002.2| kinase [Bacillus subtilis]"
    "\x01sp|P99991.1|KIN_BACSU RecName: Full=Kinase\x01pdb|4XYZ|B Chain B\x01pir||S777 kinase"
)


def records_of(name):
    """Returns the headers and letters of a database, which must be the same after makedb."""
    lsdbs.makedb(name, "converted")
    found = []
    for database in temporary.open_database(name, 0), temporary.open_database("converted", 0):
        ordinals = np.arange(len(database.subjects))
        letters = map(decode, database.sequences(ordinals))
        found.append(list(zip(database.headers(ordinals), letters, strict=True)))
    assert found[0] == found[1]
    return found[0]


def ids_of(name):
    return [header for header, _ in records_of(name)]


def volumes(*names):
    for name in names:
        write_volume(name, [([unparsed(name)], PROTEIN)])


@pytest.fixture(autouse=True)
def _no_search_path(monkeypatch):
    monkeypatch.delenv("BLASTDB", raising=False)


@pytest.mark.parametrize("version", [4, 5])
def test_several_volumes_give_the_bytes_of_their_fasta(version, database, monkeypatch):
    makeblastdb(PROTEINS, "b", "-max_file_sz", "50KB", "-blastdb_version", version)
    assert lsdbs.info("b")["volumes"] > 3 and not has_parsed_ids("b")
    outfmt = "--outfmt", "6 std stitle sseq"
    wanted = run("search", QUERIES, PROTEINS, *outfmt).stdout
    assert run("search", QUERIES, "b", *outfmt).stdout == wanted != ""

    monkeypatch.setattr(volume, "_BATCH_BYTES", 5000)
    monkeypatch.setattr(volume, "_OFFSETS_AT_ONCE", 33)
    monkeypatch.setattr(runs, "RUN_BYTES", 70_000)
    assert records_of("b") == [(h.strip(), letters) for h, letters in read_fasta(PROTEINS).items()]
    assert lsdbs.info("converted") == lsdbs.info(database)


@pytest.mark.parametrize(
    "words", [[], ["-parse_seqids"], ["-parse_seqids", "-taxid", 9606, "-blastdb_version", 4]]
)
def test_headers_are_those_of_blastdbcmd(words):
    ids = (PRINTABLE_IDS + OTHER_IDS).split()
    titles = [
        *(f"{word} a  title." for word in ids),
        JOINED,
        "alone",
        "own a\x01ref|XP_000007.1| b",
    ]
    if words == ["-parse_seqids"]:  # makeblastdb cannot index these in version 5
        titles = [
            title for title in titles if not title.startswith(("bbm", "gim", "gi|124", "bbs"))
        ]
    makeblastdb(write_fasta("in.fa", dict.fromkeys(titles, PROTEIN)), "b", *words)
    assert records_of("b") == dumped("b") and len(dumped("b")) == len(titles)
    assert has_parsed_ids("b") == bool(words)


def test_columns_are_those_of_blastp():
    titles = [*(f"{word} a title" for word in PRINTABLE_IDS.split()), JOINED, "alone"]
    fasta = write_fasta("in.fa", dict.fromkeys(titles, PROTEIN))
    makeblastdb(fasta, "b", "-parse_seqids")
    makeblastdb(fasta, "plain")
    query = "-query", write_fasta("q.fa", [PROTEIN]), "-comp_based_stats", 0

    def printed(name, columns):
        return sorted(blast("blastp", *query, "-db", name, "-outfmt", f"6 {columns}").splitlines())

    def ours(name, *columns):
        return sorted("\t".join(column(header) for column in columns) for header in ids_of(name))

    wanted = printed("b", "saccver sallseqid salltitles")
    for name in fasta, AsInBlastp("b"):
        columns = headers.versioned_accession, headers.all_seqids, headers.all_descriptions
        assert ours(name, *columns) == wanted
    assert ours("b", headers.versioned_accession) == printed("b", "saccver")
    assert ours("plain", headers.all_titles) == printed("plain", "salltitles")


def test_the_stored_sample_reads_as_blastdbcmd_printed_it():
    name = STORED / "blast-5/toy"
    assert records_of(name) == [*read_fasta(STORED / "blast-5/toy.fasta").items()]
    facts = lsdbs.info(name)
    assert (facts["volumes"], facts["sequences"], facts["has_parsed_ids"]) == (2, 5, True)
    assert facts["residues"] == sum(len(letters) for _, letters in records_of(name))


@pytest.mark.parametrize("definite", [False, True])
def test_fields_that_lsdbs_does_not_need_are_skipped(definite):
    date = (1, {0: 2008, 1: 11, 2: 3})
    deflines = [
        refseq("WP_000001", "x" * 300, 2, memberships=[4], links=[562, 1423], other_info=[77]),
        {0: "old chain", 1: [(11, 3_000_000_000), (14, {0: "1ABC", 1: ord("B"), 2: date})]},
        {0: "new chain", 1: [(14, {0: "7XYZ", 1: 32, 2: date, 3: "AAA"})], 9: [[1, "a"], (40, 1)]},
        {0: "future", 1: [(25, {0: "unknown"}), (8, {0: 3, 1: {0: "US", 1: (1, "99"), 2: "A"}})]},
    ]
    write_volume("b", [(deflines, PROTEIN)], 5, definite)
    titles = "WP_000001.1 " + "x" * 300, "1ABC_B old chain", "7XYZ_AAA new chain", "US99_3 future"
    assert ids_of("b") == [" >".join(titles)]
    assert headers.all_seqids(ids_of(AsInBlastp("b"))[0]) == (
        "ref|WP_000001.1|;gi|3000000000|pdb|1ABC|B;pdb|7XYZ|AAA;pgp|US|99|3"
    )


def test_odd_records_are_read_as_in_fasta(caplog):
    given = {"a\tb \x01c é": "MUOJ*BZX-A-*", "gaps": "--", "": "MK**", " stop": "*", " last ": "W"}
    write_volume("b", [([unparsed(title)], letters) for title, letters in given.items()])
    wanted = [("a b >c é", "MUOJ*BZXA"), ("unnamed_2", "MK*"), ("last", "W")]
    assert records_of("b") == wanted == records_of(write_fasta("b.fa", given))
    assert "b: 2 empty records are skipped" in caplog.messages


def test_makeblastdb_keeps_the_rare_letters():
    given = {"usual": PROTEIN * 9, "rare": PROTEIN + "UOJ*BZX-acd*"}
    assert records_of(makeblastdb(write_fasta("in.fa", given), "b")) == records_of("in.fa")


def test_makedb_mixes_and_appends(database):
    records = [*read_fasta(PROTEINS).items()]
    for name, part in ("a", records[:100]), ("c", records[200:]):
        write_volume(name, [([unparsed(title)], letters) for title, letters in part])
    run("makedb", "a", write_fasta("b.fa", dict(records[100:200])), "-o", "db")
    run("makedb", "c.pin", "-o", "db", "--append")
    assert contents("db") == contents(database)


def test_names_are_looked_up_as_blastp_does(monkeypatch):
    volumes("x/nr.00", "x/nr.01", "y/b", "y/a", "with blank", "SWISS")
    Path("x/nr.pal").write_text("# comment\nTITLE nr\nDBLIST nr.00 nr.01\n")
    assert ids_of("x/nr") == ids_of("x/nr.pal") == ["x/nr.00", "x/nr.01"]
    assert ids_of("x/nr.01.pin") == ids_of(Path("x/nr.01").absolute()) == ["x/nr.01"]
    assert ids_of("with blank") == ["with blank"] and ids_of("SWISS") == ["SWISS"]
    assert "cannot be read" in refusal("search", QUERIES, "nr")
    monkeypatch.setenv("BLASTDB", "y:x")
    Path("nr").mkdir()  # a folder that is no database does not hide one
    assert ids_of('nr b "with blank" a y/b') == ["y/a", "y/b", "x/nr.00", "x/nr.01", "with blank"]
    assert "nr c: there is no BLAST database c" in refusal("search", QUERIES, "nr c")
    assert [str(file) for file in files_behind("nr")][:2] == ["x/nr.pal", "x/nr.00.pin"]
    with lsdbs.Session(threads=1) as session:
        assert len(session.search({"q": PROTEIN}, session.open("SWISS"))) == 1


def test_what_is_at_the_path_comes_first():
    volumes("a.fa", "b")
    write_fasta("a.fa", {"fasta": PROTEIN})
    lsdbs.makedb(write_fasta("c.pal", {"folder": PROTEIN}), "b")
    assert ids_of("a.fa") == ["fasta"] and ids_of(AsInBlastp("a.fa")) == ["a.fa"]
    assert lsdbs.getseq("b", "folder") == [("folder", PROTEIN)] and files_behind("b") == ["b"]


def test_aliases_nest_as_in_blast():
    for name in "x/b", "x/c", "y/a", "y/b", "y/d":
        Path(name).parent.mkdir(exist_ok=True)
        makeblastdb(write_fasta("in.fa", {name: PROTEIN}), name)
    blast("blastdb_aliastool", "-dblist", "y/d y/a", "-dbtype", "prot", "-out", "t", "-title", "t")
    Path("x/b.pal").write_text('TITLE own name\r\n\r\nDBLIST  b\t"../y/b" \r\n#GILIST none\r\n')
    Path("x/all.pal").write_text(f"DBLIST c b ../t {Path('y/a').absolute()}\n")
    assert records_of("x/all") == dumped("x/all") and len(dumped("x/all")) == 5


@pytest.mark.parametrize(
    "key", ["OIDLIST", "GILIST", "SEQIDLIST", "TAXIDLIST", "MEMB_BIT", "FIRST_OID", "LAST_OID"]
)
def test_a_subset_is_refused_by_name(key):
    volumes("nr")
    Path("part.pal").write_text(f"DBLIST nr\n{key} 1\n")
    Path("outer.pal").write_text("DBLIST part\n")
    with pytest.raises(lsdbs.LsdbsError, match=f"part.pal: selects a subset by {key}"):
        lsdbs.search(QUERIES, "outer")


def test_an_alias_that_states_another_size_gets_a_warning(caplog):
    volumes("a")
    for length, warnings in (len(PROTEIN), 0), (1000, 1):
        Path("b.pal").write_text(f"DBLIST a\nLENGTH {length}\n")
        lsdbs.search(QUERIES, "b")
        assert sum("states 1,000 residues" in line for line in caplog.messages) == warnings


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"b.pal": "DBLIST a lost"}, "b.pal: lists the volume lost, but lost.pin is missing"),
        ({"b.pal": "DBLIST c", "c.pal": "DBLIST b"}, "the aliases form a loop"),
        ({"b.pal": "TITLE nothing"}, "has no DBLIST"),
        ({"b.nal": "DBLIST a"}, "b.nal: is a BLAST database of nucleotides"),
        ({"b.pal": "DBLIST a n", "n.nin": ""}, "n.nin: is a BLAST database of nucleotides"),
        ({"b.psq": ""}, "b.pin: cannot be read"),
        ({"b.pin": "not an index"}, "not the index of a BLAST database of version 4 or 5"),
    ],
)
def test_a_name_that_leads_nowhere_is_explained(files, cause):
    volumes("a")
    for name, text in files.items():
        Path(name).write_text(text)
    assert cause in refusal("search", QUERIES, "b")


def test_nucleotides_and_no_sequences_are_refused():
    write_volume("dna", [([unparsed("a")], "ACGT")], is_protein=False)
    assert "of nucleotides" in refusal("makedb", "dna", "-o", "db")
    for records in [], [([unparsed("a")], "-")]:
        with pytest.raises(lsdbs.LsdbsError, match="b: holds no sequences"):
            lsdbs.search(QUERIES, write_volume("b", records))


@pytest.mark.parametrize("extension", volume.EXTENSIONS)
def test_damage_is_an_error_and_never_a_crash(extension):
    write_volume("b", [([refseq(f"NP_{k}", "x", 5, links=[7])], "MKW") for k in range(2)], 5)
    file = Path("b" + extension)
    sound, causes = file.read_bytes(), set()
    for size in range(len(sound)):
        file.write_bytes(sound[:size])
        with pytest.raises(
            lsdbs.LsdbsError, match=f"b{extension}: .*damaged: this file is cut off"
        ):
            temporary.open_database("b", 0)
    for place in range(len(sound)):
        for byte in 0, 0x1B, 0x84, 0xFF:
            file.write_bytes(sound[:place] + bytes([byte]) + sound[place + 1 :])
            try:
                list(Sources(["b"]).read(Originals(0), 1))
            except lsdbs.LsdbsError as error:
                causes.add(str(error))
    wanted = {
        ".pin": ["out of order", "do not add up"],
        ".psq": ["record 2 has a code that is no amino acid", "record 1 does not end where"],
        ".phr": ["the defline of record 2 is malformed"],
    }
    assert all(cause in "".join(causes) for cause in wanted[extension])


def test_a_hit_with_a_malformed_defline_ends_the_search():
    volumes("b")
    Path("b.phr").write_bytes(Path("b.phr").read_bytes().replace(b"\x1a", b"\x02"))
    assert "defline of record 1 is malformed" in refusal("search", write_fasta("q", [PROTEIN]), "b")


def test_a_database_that_tmpdir_cannot_hold_is_refused_at_once(monkeypatch):
    volumes("nr")
    usage = shutil.disk_usage(tempfile.gettempdir())._replace(free=100)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage)
    with pytest.raises(lsdbs.LsdbsError, match="convert it once with `lsdbs makedb nr -o DB`"):
        lsdbs.search(QUERIES, "nr")
    assert lsdbs.makedb("nr", "db")["sequences"] == 1


def test_the_fingerprint_covers_residues_titles_taxa_and_the_spelling_of_ids():
    def fingerprint(name, title="a", taxon=1, letters="MKW"):
        write_volume(name, [([refseq("NP_1", title, taxon)], letters)])
        return temporary.open_database(name, 0).fingerprint

    changes = {}, {"title": "b"}, {"taxon": 2}, {"letters": "MKY"}
    assert len({fingerprint(AsInBlastp("b")), *(fingerprint("b", **each) for each in changes)}) == 5
    assert fingerprint("b") == fingerprint("elsewhere/c")


def test_ranks_give_the_same_bytes():
    records = enumerate(read_fasta(PROTEINS).items())
    write_volume("b", [([unparsed(h), unparsed("x", k % 3)], r) for k, (h, r) in records])
    words = "search", QUERIES, "b", "--taxids", 2
    assert run(*words, ranks=2).stdout == run(*words).stdout != ""


def test_the_service_serves_one(monkeypatch):
    monkeypatch.setenv("BLASTDB", str(STORED / "blast-5"))
    with serving("toy") as service:
        server = f"http://127.0.0.1:{service.port}"
        hits = lsdbs.search({"q": PROTEIN}, "toy", server=server, taxids=9606)
    assert sorted(hits["sseqid"]) == ["P99990.2", "WP_000000001.1", "local"]
