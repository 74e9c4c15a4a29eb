"""HMMER's programs, and `search` with profile HMMs, send their work to a service."""

import shutil
import sys
from pathlib import Path

import pytest
from tools import PROTEINS, QUERIES, ROOT, run

import lsdbs

MODEL = ROOT / "examples/atpase.hmm"


def written(program, *words, **options):
    own = [Path(sys.executable).with_name(f"lsdbs-{program}")]
    done = run("-A", "out-a", "--domtblout", "out-d", *words, program=own, **options)
    files = {path.name: path.read_bytes() for path in Path().glob("out-*")}
    for name in files:
        Path(name).unlink()
    return done.stdout, done.stderr, files


def jobs(service):
    return len(list(service.log.parent.rglob("*.h5")))


def test_a_program_writes_the_same_through_the_service(service):
    lsdbs.makedb(shutil.copy(PROTEINS, "all.fa"), "all.fa.lsdbs")
    words = "-N", 2, "--chkhmm", "out-m", "--textw", 130, "-E", 1, QUERIES, "all.fa"
    before = jobs(service)
    sent = written("jackhmmer", *words, env={"LSDBS_SERVER": service.url})
    assert jobs(service) > before and sent == written("jackhmmer", *words) and len(sent[2]) == 4


def test_a_file_that_the_service_lacks_is_searched_here(service):
    words = MODEL, shutil.copy(QUERIES, "proteins")  # a served database has this name
    report, warning, files = written("hmmsearch", *words, env={"LSDBS_SERVER": service.url})
    assert "is not among the databases at $LSDBS_SERVER" in warning
    assert (report, "", files) == written("hmmsearch", *words)


def test_search_sends_models(service, database):
    sent = lsdbs.search(MODEL, "proteins", server=service.url, cutoffs="trusted")
    assert list(sent) == list(lsdbs.search(MODEL, database, cutoffs="trusted")) != []
    job = service.submit("hmmer", MODEL, flags="--cut_tc --seq_limit 500")
    sent.write("wanted")
    assert service.result(job) == Path("wanted").read_bytes()


@pytest.mark.parametrize(
    ("request_", "why"),
    [
        ({"flags": "-o /etc/passwd"}, "more than the flags that decide"),
        ({"flags": "--cpu 99"}, "more than the flags that decide"),
        ({"flags": "-E x"}, "-E must be above 0"),
        ({"program": "hmmscan"}, "a service has only sequences"),
        ({"fasta": ">a\nMKW"}, "does not start with a whole profile HMM"),
        ({"database": "other"}, "there is no database"),
    ],
)
def test_refusals(service, request_, why):
    answer = service.call("POST", "/api/hmmer", {"fasta": MODEL.read_text()} | request_)
    assert answer.status == 422 and why in answer.json["detail"]
