"""--all-against-all and --reciprocal give the same bytes on any devices, and after a kill."""

from pathlib import Path

import emulator
import pytest
from running import kill, running
from tools import run, spread, thorough


@pytest.fixture(params=["--all-against-all", "--reciprocal"])
def words(request, workload):
    fasta = workload[2].with_name("subjects.fa")
    if request.param == "--reciprocal":
        return "search", fasta, workload[2], "--reciprocal", "--keep-ties"
    return "search", workload[2], "--all-against-all", "--top", 5, "--min-identity", 20


def test_ranks(words):
    assert spread(*words, "--threads", 2, ranks=2, devices=4).stdout == run(*words).stdout != ""


@thorough
def test_an_emulated_gpu(workload):
    _, queries, database, *_ = workload
    words = "search", queries, database, "--reciprocal"
    done = spread(*words, "--device", "gpu", env=emulator.environment({}), devices=1)
    assert done.stdout == run(*words).stdout != ""
    records = database.with_name("subjects.fa").read_text().splitlines(keepends=True)
    Path("some.fa").write_text("".join(records[:400]))
    words = "search", "some.fa", "--all-against-all"
    done = spread(*words, "--device", "gpu", env=emulator.environment({}), devices=1)
    assert done.stdout == run("search", "some.fa", "some.fa").stdout != ""


def test_a_kill(words):
    with running(*words, "-o", "hits.tsv", "--checkpoint-every", 0.05, "--threads", 1) as process:
        process.await_pieces("hits.tsv", 2)
        kill(process)
        process.end()
    assert "after 1 restart" in run(*words, "-o", "hits.tsv").stderr
    assert Path("hits.tsv").read_text() == run(*words).stdout
