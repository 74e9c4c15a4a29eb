"""lsdbs-jackhmmer and its kin write what HMMER's programs write."""

import gzip
import os
import re
import sys
from pathlib import Path

import pytest
from Bio import SearchIO
from programs import ALPHAFOLD, MODEL, ours, own, theirs
from sequences import background, dna
from tools import QUERIES, in_ci, read_fasta, refusal, run, write_fasta

import lsdbs
from lsdbs.analyses.hmm import alignment, analysis, fasta_file
from lsdbs.analyses.hmm.extra import easel, plan7, without_denormals
from lsdbs.analyses.hmm.flags import PROGRAMS, Flags
from lsdbs.api.hmmer import run_program


def in_process(words):
    """Takes the words of a command."""
    program, *rest = words.split()
    flags, inputs = Flags.parse(program, rest)
    run_program(flags, *inputs, None, "cpu", None, 0)


@pytest.mark.parametrize(
    "words",
    [
        f"jackhmmer {ALPHAFOLD} queries.fa proteins.fa",
        "jackhmmer -N 3 queries.fa few.fa",
        "hmmsearch library.hmm proteins.fa",
        "hmmscan --acc pressed.hmm few.fa",
        "phmmer queries.fa untidy.fa",
        in_ci("jackhmmer queries.fa proteins.fa"),
        in_ci("jackhmmer -N 2 --notextw queries.fa untidy.fa"),
        in_ci("jackhmmer -N2 -T 5 --domT=1 --incT 30 --incdomT 20 --mx PAM70 queries.fa few.fa"),
        in_ci("jackhmmer -N 2 --wgsc --enone --plaplace --popen 0.1 --seed 7 queries.fa few.fa"),
        in_ci("jackhmmer -N 2 --wblosum --wid 0.5 --eset 3 --pnone --EmN 50 queries.fa few.fa"),
        in_ci("jackhmmer -N 2 --wnone --eclust --eid 0.4 --fragthresh 1 queries.fa few.fa"),
        in_ci("jackhmmer -N 2 --ere 1 --esigma 30 --Eft 0.1 --pextend 0.2 queries.fa few.fa"),
        in_ci("phmmer --max -E 1000 --domE 0.1 --incdomE 50 --incE 50 --nonull2 queries.fa few.fa"),
        in_ci("phmmer --textw 150 --nobias -Z 1e6 --domZ 10 queries.fa proteins.fa"),
        in_ci("hmmsearch --cut_ga -Z 61295632 --acc library.hmm proteins.fa"),
        in_ci("hmmsearch --cut_tc --notextw --noali library.hmm untidy.fa"),
        in_ci("hmmsearch --cut_nc pressed.hmm few.fa"),
        in_ci("hmmsearch --F1 0.1 --F2 0.1 --F3 0.1 -E 100 --domT 500 library.hmm proteins.fa"),
        in_ci("hmmsearch -T0 --tformat fasta library.hmm proteins.fa"),
        in_ci("hmmscan --cut_ga pressed.hmm untidy.fa"),
        in_ci("hmmscan -E 10 -Z 15438 --max pressed.hmm few.fa"),
    ],
)
def test_the_same_as_hmmer(words):
    program, rest = words.split(maxsplit=1)
    words = f"{program} --cpu 1 {rest}"
    wanted = theirs(words)
    for name, lines in ours(words).items():
        assert lines == wanted.pop(name) and len(lines) > 3
    assert not wanted


def test_small_batches_pages_and_blocks_change_nothing(monkeypatch):
    words = (
        "jackhmmer -N 2 -A a.sto -o a.txt queries.fa few.fa",
        "hmmscan -o b.txt library.hmm few.fa",
    )
    found = []
    for _ in range(2):
        for each in words:
            in_process(each)
        found.append([Path(name).read_bytes() for name in ("a.sto", "a.txt", "b.txt")])
        monkeypatch.setattr(analysis, "_BATCH_NODES", 1)
        monkeypatch.setattr(alignment, "_PAGE_CELLS", 1)
        monkeypatch.setattr(fasta_file, "_READ_AT_ONCE", 700)
        monkeypatch.setattr(fasta_file, "_FIRST_LOOK", 7)
        monkeypatch.setattr("lsdbs.formats.spool._MOST_IN_MEMORY", 100)
    assert found[0] == found[1]


@pytest.mark.parametrize("program", ["jackhmmer -N 2", in_ci("phmmer")])
def test_a_query_in_uniprots_format(program):
    """Its 40 columns also fill a block of malloc's, so that a byte too many would be fatal."""
    Path("q.dat").write_text(
        "ID   TEST_HUMAN   Reviewed;   40 AA.\nAC   P00001; P00002;\nDE   RecName: Full=Test;\n"
        f"SQ   SEQUENCE   40 AA;\n     {list(read_fasta(QUERIES).values())[1][20:60]}\n//\n"
    )
    words = f"{program} --acc q.dat few.fa"
    assert ours(words) == theirs(words)


def test_a_models_name_may_be_any_bytes():
    Path("latin.hmm").write_bytes(re.sub(rb"(NAME|DESC)  ", b"\\1  \xe9", MODEL.read_bytes()))
    words = "hmmsearch --cpu 1 latin.hmm few.fa"
    assert ours(words) == theirs(words)


def test_evalues_become_0_where_hmmers_do(rng):
    query = background(rng, 530)
    write_fasta("starts.fa", [query[:end] for end in range(400, 530, 6)])
    words = f"phmmer --cpu 1 {write_fasta('q.fa', [query])} starts.fa"
    found = ours(words)
    evalues = [float(line.split()[4]) for line in found["out.tbl"] if line[0] != "#"]
    assert found == theirs(words) and evalues[0] == 0 < evalues[-1]


def test_a_deletion_that_fills_a_line(rng):
    query = background(rng, 600)
    files = write_fasta("q.fa", [query]), write_fasta("short.fa", [query[:150] + query[450:]])
    words = "phmmer --cpu 1 --pextend 0.999 {} {}".format(*files)
    found = ours(words)
    assert found == theirs(words) and any("-" * 90 + "   -" in line for line in found["out.txt"])


def test_the_callers_denormals_are_kept():
    with without_denormals():
        assert sys.float_info.min / 2 == 0
    assert sys.float_info.min / 2 > 0


def test_the_files_of_each_round():
    found = []
    for program in theirs, ours:
        program("jackhmmer --cpu 1 -N 2 --chkhmm model --chkali rows queries.fa few.fa")
        texts = [path.read_text() for path in sorted(Path().glob("*-[12].*"))]
        found.append([re.sub(r"(?m)^(HMMER3|DATE|COM|#=GF AU).*\n", "", text) for text in texts])
    assert found[0] == found[1] and len(found[0]) == 4


def test_seq_limit_cuts_the_list_after_it_is_counted():
    write_fasta("q.fa", {"query": list(read_fasta(QUERIES).values())[1]})
    whole, cut = (ours(f"jackhmmer -N 1 {flag} q.fa proteins.fa") for flag in ("", "--seq_limit 5"))

    def rows(found):
        return [line.split() for line in found["out.dom"] if line[0] != "#"]

    assert rows(cut) == rows(whole)[: len(rows(cut))] and len({row[0] for row in rows(cut)}) == 5
    assert len({line.split("/")[0] for line in cut["out.sto"] if line.startswith("#=GS")}) == 5


@pytest.mark.parametrize("program", PROGRAMS[1:])
def test_biopython_reads_the_three_outputs(program):
    inputs = "queries.fa" if program == "phmmer" else "library.hmm"
    flags = "-o a.txt --tblout a.tbl --domtblout a.dom"
    in_process(f"{program} {flags} {inputs} few.fa")
    kind = "hmmscan3-domtab" if program == "hmmscan" else "hmmsearch3-domtab"
    report, table, domains = (
        [(hit.query_id, hit.id, hit.evalue) for result in SearchIO.parse(*each) for hit in result]
        for each in (("a.txt", "hmmer3-text"), ("a.tbl", "hmmer3-tab"), ("a.dom", kind))
    )
    assert report == table == domains and len(report) > 5


def test_help_is_what_alphafold_and_gtdbtk_ask_for():
    text = run("-h", "--seq_limit", 1, program=own("jackhmmer")).stdout
    assert "\n# HMMER 3.4 (Aug 2023)" in text and "--incdomE X" in text


def test_streams_and_archives():
    wanted = run("library.hmm", "few.fa", program=own("hmmsearch")).stdout
    for name in "library.hmm", "few.fa":
        Path(f"{name}.gz").write_bytes(gzip.compress(Path(name).read_bytes()))
    piped = run("library.hmm.gz", "-", program=own("hmmsearch"), input=Path("few.fa").read_text())
    packed = run("-", "few.fa.gz", program=own("hmmsearch"), input=Path("library.hmm").read_text())
    assert [done.stdout.splitlines()[7:] for done in (piped, packed)] == [
        wanted.splitlines()[7:]
    ] * 2


@pytest.mark.parametrize("how", ["beside", "elsewhere", "named", "appended"])
def test_a_database_gives_what_its_fasta_does(how, monkeypatch):
    def results(source):
        in_process(f"phmmer -A a.sto --domtblout a.dom -o a.txt queries.fa {source}")
        return [
            Path(name).read_bytes().replace(source.encode(), b"")
            for name in ("a.sto", "a.dom", "a.txt")
        ]

    text = Path("untidy.fa").read_bytes()
    Path("both.fa").write_bytes(text + b"\n" + Path("few.fa").read_bytes() + text)
    wanted, source = results("both.fa"), "both.fa" if how in ("beside", "elsewhere") else "folder"
    Path("store").mkdir()
    monkeypatch.setenv("LSDBS_DATABASES", f"absent{os.pathsep}store")
    monkeypatch.setattr("lsdbs.database.runs.RUN_BYTES", 3000)
    if how == "appended":
        lsdbs.makedb(["untidy.fa", "few.fa"], source)
        lsdbs.makedb("untidy.fa", source, append=True)
    else:
        lsdbs.makedb(
            "both.fa",
            {"beside": "both.fa.lsdbs", "elsewhere": "store/both.fa.lsdbs"}.get(how, source),
        )
    monkeypatch.delattr(analysis, "_open_fasta")
    assert results(source) == wanted


def test_a_database_that_no_longer_matches_is_not_used(caplog):
    lsdbs.makedb("few.fa", "few.fa.lsdbs")
    Path("few.fa").write_text(Path("few.fa").read_text().replace(">sp|", ">SP|"))
    in_process("hmmsearch --tblout a.tbl -o /dev/null library.hmm few.fa")
    assert "few.fa.lsdbs: does not match few.fa" in caplog.text
    assert "\nSP|" in Path("a.tbl").read_text()
    lsdbs.makedb("few.fa", "few.fa.lsdbs")
    assert Path("few.fa.lsdbs/source.json").exists()


@pytest.mark.parametrize("record", [">dots\nMKW.CHY.\n", ">gap\nMKW-CHY\n", ">ss_pred\nCCHH\n"])
def test_no_database_stands_for_a_file_that_hmmer_reads_otherwise(record, caplog):
    Path("odd.fa").write_text(f">a\nMKWCHYF\n{record}")
    lsdbs.makedb("odd.fa", "odd.fa.lsdbs")
    assert (
        "will not use odd.fa.lsdbs" in caplog.text and not Path("odd.fa.lsdbs/source.json").exists()
    )


def test_dots_for_stops_are_read_as_hmmer_reads_them():
    write_fasta("dots.fa", {name: f"{text}." for name, text in read_fasta("few.fa").items()})
    words = "hmmsearch --cpu 1 library.hmm dots.fa"
    assert ours(words) == theirs(words)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (">a\nMKW\n>b c\nMK-W\n", "bad.fa: b has '-', which HMMER refuses"),
        (">a\nMKW 10\n", "bad.fa: a has '1', which HMMER refuses"),
        (">a\nMKW\n>\nMKW\n", "bad.fa: a record has no name"),
        (">titin\n" + "A" * 100_001, "titin has over 100,000 residues"),
        ("MKW\n", "bad.fa: starts with 'M', but must be FASTA"),
        ("LOCUS       X\n", "bad.fa: is GenBank, but must be FASTA"),
        ("\n", "bad.fa: holds no sequences"),
    ],
    ids=range(7),
)
def test_a_target_that_hmmer_would_refuse_leaves_nothing_behind(text, why):
    Path("bad.fa").write_text(text)
    before = sorted(Path().iterdir())
    assert why in refusal(
        "-o", "a.txt", "-A", "a.sto", "queries.fa", "bad.fa", program=own("jackhmmer")
    )
    assert sorted(Path().iterdir()) == before


def test_bad_models(rng):
    def why(text, flags=""):
        Path("bad.hmm").write_bytes(text)
        with pytest.raises(lsdbs.LsdbsError) as raised:
            in_process(f"hmmsearch {flags} bad.hmm few.fa")
        assert "\n" not in str(raised.value)
        return str(raised.value)

    good, nucleic = MODEL.read_bytes(), easel.Alphabet.dna()
    gene = easel.TextSequence(name="gene", sequence=dna(rng, 40)).digitize(nucleic)
    with Path("gene.hmm").open("wb") as file:
        plan7.Builder(nucleic).build(gene, plan7.Background(nucleic))[0].write(file)
    assert "the model gene is of nucleotides" in why(Path("gene.hmm").read_bytes())
    assert "has models of nucleotides" in why(good + Path("gene.hmm").read_bytes())
    assert "is damaged after the model ATPase" in why(good + good[:9000])
    assert "the model ATPase is damaged" in why(good + good.replace(b"2.68618", b"x", 9))
    for text in good[:9000], good[:20], b"", Path("few.fa").read_bytes():
        assert "bad.hmm: does not start with a whole profile HMM" in why(text)
    assert "is not calibrated" in why(re.sub(rb"STATS.*\n", b"", good))
    assert "has no trusted cut-offs" in why(re.sub(rb"TC .*\n", b"", good), "--cut_tc")


@pytest.mark.parametrize(
    ("words", "why"),
    [
        ("hmmsearch --pfamtblout x a b", "--pfamtblout cannot be honoured"),
        ("phmmer --seed 0 a b", "results must be repeatable"),
        ("phmmer --cut_ga a b", "option --cut_ga not recognized"),
        ("hmmscan -A x a b", "option -A not recognized"),
        ("hmmsearch -E 0 a b", "-E must be above 0, not '0'"),
        ("hmmsearch -E nan a b", "-E must be above 0"),
        ("hmmsearch -E 1 -E 2 a b", "-E is given twice"),
        ("hmmsearch -T 1 --cut_ga a b", "give -T or --cut_ga, but not both"),
        ("hmmsearch --tformat embl a b", "--tformat must be fasta"),
        ("hmmsearch -o few.fa library.hmm few.fa", "would overwrite the input"),
        ("hmmsearch -o x --tbl x library.hmm few.fa", "needs another file"),
    ],
)
def test_flags_that_cannot_be_honoured(words, why):
    with pytest.raises(lsdbs.UsageError, match=re.escape(why)):
        in_process(words)


def test_a_missing_extra():
    hide = "import sys; sys.modules['pyhmmer'] = None; from lsdbs.cli import hmmsearch; hmmsearch()"
    line = refusal("library.hmm", "few.fa", program=[sys.executable, "-c", hide])
    assert "pip install 'lsdbs[hmmer]'" in line


def test_too_many_hits_are_refused_with_what_would_work(monkeypatch):
    monkeypatch.setattr("lsdbs.analyses.hmm.passes._SURVIVOR_BYTES", 1 << 40)
    with pytest.raises(lsdbs.LsdbsError, match=r"possible hits needs --memory \d+G"):
        in_process("hmmsearch library.hmm few.fa")
