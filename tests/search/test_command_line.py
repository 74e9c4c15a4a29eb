"""Options, streams and refusals, as a user meets them."""

import os
import pty
import shlex
import subprocess
from pathlib import Path

import pytest
from tools import PROTEINS, QUERIES, command, refusal, run

import lsdbs
from lsdbs.cli.common import _LogLines


@pytest.mark.parametrize(
    ("words", "options"),
    [
        (
            "--top 3 --rank-by evalue --keep-ties",
            {"top": 3, "rank_by": "evalue", "keep_ties": True},
        ),
        ("--evalue 1e-5 --db-size 2e10", {"evalue": 1e-5, "db_size": 2 * 10**10}),
        ("--matrix pam30", {"matrix": "PAM30", "gap_open": 9, "gap_extend": 1}),
        ("--gap-open 8 --gap-extend 2 --no-sieve", {"gap_open": 8, "gap_extend": 2}),
    ],
)
def test_options_mean_what_they_do_in_python(database, words, options):
    lsdbs.search(QUERIES, database, "wanted.tsv", **options)
    lsdbs.search(QUERIES, database, "usual.tsv")
    found = run("search", QUERIES, database, *words.split()).stdout
    assert found == Path("wanted.tsv").read_text() != Path("usual.tsv").read_text()


def test_either_input_may_be_piped(database):
    wanted = run("search", QUERIES, database).stdout
    assert run("search", "-", PROTEINS, input=QUERIES.read_text()).stdout == wanted
    assert run("search", QUERIES, "-", input=PROTEINS.read_text()).stdout == wanted


def test_the_summary_goes_to_standard_error_unless_quiet(database):
    summary = run("search", QUERIES, database, "--top", 2).stderr
    assert summary.startswith("lsdbs: 6 hits for 3 queries") and "cut 3 lists short" in summary
    assert run("search", QUERIES, database, "--quiet").stderr == ""


def test_a_terminal_gets_a_bar(database):
    ours, theirs = pty.openpty()
    words = command("search", QUERIES, database, "-o", "hits.tsv")
    subprocess.run(words, stderr=theirs, env=os.environ | {"TERM": "xterm"}, check=True)
    assert b"100%" in os.read(ours, 1 << 16)


def test_a_log_gets_a_plain_line_now_and_then(monkeypatch, capsys):
    monkeypatch.setattr("time.monotonic", iter([0, 1, 6, 11]).__next__)
    progress = _LogLines()
    for done in (0.1, 0.25, 0.3):
        progress(done)
    monkeypatch.undo()
    assert capsys.readouterr().err == "lsdbs: 25.0% done after 6 s, about 25 s to go\n"


def test_a_closed_pipe_ends_quietly(database):
    words = command("search", QUERIES, database, "--evalue", "inf", "--outfmt", 0)
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize(
    ("words", "status", "why"),
    [
        ("--gap-open -11", 2, "--gap-open is a cost, a whole number from 0 to 10000, not -11"),
        ("--top -1", 2, "--top must be a number of hits"),
        ("--evalue nan", 2, "--evalue must be 0 or more"),
        ("--db-size 0", 2, "--db-size must be a number of residues"),
        ("--threads 0", 2, "--threads must be from 1"),
        (
            "--outfmt 11",
            2,
            "--outfmt must be 6, 7, 0, 5, 10, table, fasta, a3m, html, json or hdf5",
        ),
        ("--outfmt 6,nonsense", 2, "there is no column 'nonsense'"),
        ("--outfmt 6 -o hits.h5", 2, "this extension means hdf5, but --outfmt is 6"),
        ("--outfmt hdf5", 2, "HDF5 needs a plain file"),
        ("--matrix BLOSUM63", 1, "BLOSUM63: no such matrix file; built in are"),
        ("-o missing/hits.h5", 1, "missing/hits.h5: cannot be written: No such file"),
        ("-o .", 1, ".: cannot be written: Is a directory"),
        ("-o /dev/full", 1, "/dev/full: cannot be written: No space left"),
        ("--device gpu", 1, "--device gpu: "),
    ],
)
def test_a_refusal_is_one_line_and_leaves_nothing(database, words, status, why):
    no_gpu = {"CUDA_VISIBLE_DEVICES": ""}
    assert why in refusal("search", QUERIES, database, *words.split(), status=status, env=no_gpu)
    assert list(Path().iterdir()) == []


def test_a_failure_keeps_the_older_output(database):
    Path("hits.tsv").write_text("older")
    Path("bad.fa").write_text(">q\nMK?W\n")
    refusal("search", "bad.fa", database, "-o", "hits.tsv")
    assert Path("hits.tsv").read_text() == "older"


def test_an_input_is_not_overwritten(database):
    Path("q.fa").write_text(">q\nMKW\n")
    assert "would overwrite" in refusal("search", "q.fa", database, "-o", "./q.fa", status=2)
    with Path("q.fa").open() as file:
        line = refusal("search", "-", database, "-o", "q.fa", status=2, stdin=file)
    assert "would overwrite" in line


@pytest.mark.parametrize(
    ("shell", "status", "lines"),
    [
        ("echo log >out; {} -o /dev/stdout >>out", 0, 4),
        ("echo log >out; {} -o /proc/self/fd/1 >>out", 0, 4),
        ("{} -o out >&-", 0, 3),
        ("{} -o out 2>&-", 0, 3),
        ("set -o pipefail; {} --top 0 --evalue inf --outfmt 0 | head -2 >out", 141, 2),
        ("touch out; ln -s loop loop; {} -o loop", 1, 0),
    ],
)
def test_a_shells_streams(database, shell, status, lines):
    search = shlex.join(command("search", QUERIES, database, "--top", 1))
    done = subprocess.run(["bash", "-c", shell.format(search)], capture_output=True, text=True)
    assert done.returncode == status and len(done.stderr.splitlines()) <= 1
    assert Path("out").read_text().count("\n") == lines


def test_info_describes_the_machine_a_database_and_results(database):
    run("search", QUERIES, database, "-o", "hits.h5", "--top", 2)
    lines = [run("info", *file).stdout.splitlines() for file in ([], [database], ["hits.h5"])]
    machine, made, results = ([" ".join(line.split()) for line in part] for part in lines)
    assert any(line.startswith("simd") and line.endswith("plain") for line in machine)
    assert "sequences 500" in made
    assert {"hits 6", "top 2", "matrix BLOSUM62"} <= set(results)


def test_a_search_without_a_launcher_loads_no_mpi(database):
    imports = run("search", QUERIES, database, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "numpy" in imports and "mpi4py" not in imports
