"""How jobs share the ranks, and outlive the service."""

import resource
import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from sequences import protein
from serving import kill, serving
from tools import FAMILY, PROTEINS, QUERIES, STORED, in_ci, read_fasta, refusal, run, thorough

import lsdbs
from lsdbs.service.queue import next_group
from lsdbs.service.work import Estimate

SLOW = {"LSDBS_SIMD": "plain"}
ENDLESS = {"iterations": 100, "top": 0, "evalue": "inf", "inclusion_evalue": 1e9}
FAULT = """
from lsdbs.errors import LsdbsError
from lsdbs.kernels import pairwise

def scanner(cpu, problem, sieve, sound=pairwise.scanner):
    if problem.scoring.gap_open == 9:
        raise LsdbsError("a planted fault")
    return sound(cpu, problem, sieve)

pairwise.scanner = scanner
"""
OPENINGS = """
from lsdbs.database.reader import Database
from lsdbs.worker.worker import Worker

def noting(method):
    def noted(self, *words, **options):
        with open("openings", "a") as file:
            print(type(self).__name__, file=file)
        method(self, *words, **options)
    return noted

for kind in (Database, Worker):
    kind.__init__ = noting(kind.__init__)
"""
DEATH = """
import os
from lsdbs.service import work

work.run = lambda *given: os.kill(os.getpid(), 9)
"""
SINGLES = [f">{title}\n{letters}\n" for title, letters in list(read_fasta(PROTEINS).items())[:12]]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def wanted(text, database, **options):
    Path("q").write_text(text)
    lsdbs.search("q", database, "wanted", **options)
    return Path("wanted").read_bytes()


def test_which_jobs_start():
    waiting = {
        "long": Estimate(90, "x", 9000),
        "a": Estimate(9, "x", 5000),
        "b": Estimate(1, "y", 1),
        "c": Estimate(2, "x", 4000),
        "d": Estimate(2, "x", 99),
    }
    assert next_group(waiting, []) == ["long"]
    assert next_group(waiting, [100]) == ["a", "d"]
    assert next_group(waiting, [100, 9]) == ["b"]
    assert next_group(waiting, [3]) == []


@pytest.mark.parametrize("ranks", [None, in_ci(2)])
def test_short_jobs_pass_a_long_one_which_can_be_cancelled(database, ranks):
    with serving(database, "--threads", 1, ranks=ranks) as service:
        endless = service.submit("search", PROTEINS, **ENDLESS)
        long = service.submit("search", "".join(SINGLES * 8), top=3)
        wait_for(lambda: service.status(endless)["progress"] > 0)
        with ThreadPoolExecutor(6) as pool:
            jobs = list(pool.map(lambda text: service.submit("search", text, top=4), SINGLES))
        aligned = service.submit("msa", FAMILY)
        for job, text in zip(jobs, SINGLES, strict=True):
            assert service.result(job, "7") == wanted(text, database, top=4, outfmt=7)
        assert service.result(aligned).decode() == run("msa", FAMILY).stdout
        assert service.result(long) == wanted("".join(SINGLES * 8), database, top=3)
        assert service.status(endless)["state"] == "running"
        assert service.call("DELETE", f"/api/jobs/{endless}").json["state"] == "cancelled"
        assert service.result(service.submit("search", PROTEINS.read_text()[:60_000], top=1))
        assert service.stop() == 0 and "stopped" in service.log.read_text()


@pytest.mark.parametrize("ranks", [None, in_ci(2)])
def test_a_search_passes_an_alignment_of_giants(database, ranks, rng):
    """Each pair is one long task, since its score needs the widest and slowest lanes."""
    core = protein(rng, 70_000)
    giants = "".join(f">g{k}\n{core}{'W' * k}\n" for k in range(3))
    with serving(database, "--threads", 1, ranks=ranks, env=SLOW) as service:
        long = service.submit("msa", giants, method="clustalw")
        time.sleep(0.5)
        assert service.result(service.submit("search", SINGLES[0])) == wanted(SINGLES[0], database)
        assert (service.status(long)["state"], service.status(long)["progress"]) == ("running", 0)
        with ThreadPoolExecutor(1) as pool:
            waiting = pool.submit(service.status, long, 60)
            time.sleep(0.3)
            assert service.stop() == 0 and waiting.result()["state"] == "running"


def test_a_command_waits_for_a_service_that_goes_at_the_last_moment(database):
    def restart(done):
        if done == 1 and first.process.poll() is None:
            kill(first.process)
            services.enter_context(serving(FAMILY, database, port=first.port))

    with ExitStack() as services:
        first = services.enter_context(serving(database, FAMILY))
        lsdbs.search(QUERIES, None, "sent", server=first.url, progress=restart)
    assert Path("sent").read_bytes() == wanted(QUERIES.read_text(), database)


def test_a_full_disk_is_not_the_requests_fault(database):
    with serving(database) as service:
        service.result(job := service.submit("search", QUERIES), "hdf5")
        route = f"/api/jobs/{job}/result?outfmt=json"
        assert service.call("GET", route, Range="bytes=999999999-").status == 416
        wait_for(lambda: not any(Path("jobs/.scratch").iterdir()))
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (2000, -1))
        assert service.call("GET", route).status == 503
        assert "which may be full" in refusal("search", QUERIES, "--server", service.url)
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (-1, -1))
        assert service.result(service.submit("search", QUERIES))


def test_a_full_queue_a_kill_and_a_restart(database):
    with serving(database, "--max-queue", 4, "--threads", 1, env=SLOW) as service:
        done = service.submit("search", QUERIES)
        service.result(done, "hdf5")
        blocking = service.submit("search", SINGLES[0] * 100, top=5)  # for many seconds
        others = [service.submit("search", SINGLES[0] * 100, top=k) for k in range(1, 5)]
        full = service.call("POST", "/api/search", {"fasta": "MKW"})
        assert (full.status, full.headers["Retry-After"]) == (429, "5")
        service.call("DELETE", f"/api/jobs/{others[0]}")
        kill(service.process)
    with serving(FAMILY, database) as service:  # the jobs keep their database
        assert service.status(others[0])["state"] == "cancelled"
        for top, job in enumerate([*others[1:], blocking], 2):
            assert service.result(job) == 100 * wanted(SINGLES[0], database, top=top)
        assert service.result(done) == wanted(QUERIES.read_text(), database)


@thorough
def test_a_job_that_kills_the_service_is_given_up(database):
    Path("sitecustomize.py").write_text(DEATH)
    deadly = {"PYTHONPATH": str(Path.cwd())}
    for _ in range(3):  # a clean stop counts against no job
        with serving(database, "--threads", 1, env=SLOW) as service:
            if not Path("job").exists():
                Path("job").write_text(service.submit("search", SINGLES[0] * 500, top=1))
            wait_for(lambda: service.status(Path("job").read_text())["progress"] > 0)
            assert service.stop() == 0
    for _ in range(2):
        run("serve", database, "--port", 0, "--jobs", "jobs", env=deadly, status=-9)
    with serving(database, env=deadly) as service:
        assert "died again and again" in service.status(Path("job").read_text())["error"]


def test_a_failed_or_cancelled_job_leaves_each_rank_its_database_and_devices(database):
    Path("sitecustomize.py").write_text(FAULT + OPENINGS)
    with serving(database, ranks=2, env={"PYTHONPATH": str(Path.cwd())}) as service:
        cancelled = service.submit("search", PROTEINS, **ENDLESS)
        wait_for(lambda: service.status(cancelled)["progress"] > 0)
        service.call("DELETE", f"/api/jobs/{cancelled}")
        failing = service.submit("search", QUERIES, gap_open=9, gap_extend=2)
        others = [service.submit("search", QUERIES, top=top) for top in (1, 2)]
        assert "a planted fault" in service.status(failing, 60)["error"]
        for top, job in enumerate(others, 1):
            assert service.result(job) == wanted(QUERIES.read_text(), database, top=top)
    # Each rank has had one worker to compare the command lines, and one to serve.
    assert sorted(Path("openings").read_text().split()) == 2 * ["Database"] + 4 * ["Worker"]


def test_results_expire(database):
    with serving(database, "--keep-days", 1e-6) as service:
        service.result(job := service.submit("search", QUERIES), "hdf5")
        wait_for(lambda: service.call("GET", f"/api/jobs/{job}").status == 404)
        assert not list(Path("jobs").glob("*.h5"))


def test_a_folder_of_version_1_opens(database):
    shutil.copytree(STORED / "jobs-1", "jobs")
    with closing(sqlite3.connect("jobs/jobs.sqlite")) as table:
        (done,), (waiting,) = table.execute("SELECT id FROM jobs ORDER BY ended IS NULL")
    shutil.copy(STORED / "results-1.h5", f"jobs/{done}.h5")
    with serving(database, "--keep-days", "inf") as service:
        assert service.result(done).decode() == run("export", STORED / "results-1.h5").stdout
        assert service.call("GET", f"/api/jobs/{done}/request").status == 404
        assert service.result(waiting).startswith(b">a\nMKWCH")
