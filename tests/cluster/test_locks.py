"""One run writes a path at a time, even where the file system's locks fail or stay on a node."""

import os
import shutil
import signal
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import nodes
import pytest
from running import SLOW, pieces, wait_until
from serving import Service, serving
from tools import FAMILY, PROTEINS, QUERIES, command, in_ci, needs, thorough

import lsdbs
from lsdbs.formats.outputs import claim
from lsdbs.service.store import Store

BUSY, LOST = "another run of lsdbs is writing it", "this run has lost its lock"


@pytest.fixture
def move_to(monkeypatch):
    return lambda node, locks="local": nodes.become(node, locks, monkeypatch.setattr)


@contextmanager
def on_node_a(*words, locks="local", env=None):
    env = os.environ | {"LSDBS_TEST_NODE": "a", "LSDBS_TEST_LOCKS": locks} | (env or {})
    line = command(*words, program=nodes.PROGRAM)
    with (
        Path("log").open("w") as log,
        subprocess.Popen(line, env=env, stdin=subprocess.PIPE, stderr=log) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def making_database(*words, locks="local"):
    """Yields a makedb that has its lock, and waits for its input."""
    with on_node_a("makedb", "-", "-o", "db", *words, locks=locks) as process:
        wait_until(lambda: any(p.read_bytes().count(b"\n") > 1 for p in Path().glob(".db.*.lock")))
        wait_until(Path("db.checkpoint/database").exists)
        yield process


def hidden():
    return sorted(map(str, Path().rglob(".*")))


@pytest.mark.parametrize("locks", ["local", "ENOSYS", in_ci("ENOLCK"), in_ci("EOPNOTSUPP")])
def test_a_live_run_keeps_its_draft(move_to, locks):
    with making_database(locks=locks) as first:
        before = hidden()
        move_to("b", locks)
        with pytest.raises(lsdbs.LsdbsError, match=f"{BUSY}, on a$"):
            lsdbs.makedb(FAMILY, "db")
        first.send_signal(signal.SIGSTOP)
        move_to("a", locks)  # where even a suspended run is seen to live
        with pytest.raises(lsdbs.LsdbsError, match=BUSY):
            lsdbs.makedb(FAMILY, "db")
        assert hidden() == before and Path("db.checkpoint/database").is_dir()
        first.send_signal(signal.SIGCONT)
        first.communicate(PROTEINS.read_bytes())
    assert first.returncode == 0 and hidden() == []


def test_a_process_keeps_off_its_own_output(move_to):
    move_to("a", "ENOLCK")
    with claim("out"), pytest.raises(lsdbs.LsdbsError, match=BUSY), claim("out"):
        pass
    assert hidden() == []


@pytest.mark.parametrize("node", [in_ci("a"), "b"])
def test_a_killed_run_resumes_at_once_on_any_node(move_to, long_search, long_wanted, node):
    words = *long_search, "-o", "hits.tsv", "--checkpoint-every", 0.05
    with on_node_a(*words, env=SLOW) as first:
        wait_until(lambda: pieces("hits.tsv"))
        first.kill()
    assert list(Path().glob(".hits.tsv.*.part"))
    move_to(node)
    results = lsdbs.search(*long_search[1:3], "hits.tsv", top=2500)
    assert results._run.starts == 2
    assert Path("hits.tsv").read_text() == long_wanted and hidden() == []


@pytest.mark.parametrize("append", [in_ci(False), True])
def test_a_run_that_wakes_after_a_takeover_changes_nothing(move_to, append):
    lsdbs.makedb(QUERIES, "db")
    with making_database(*["--append"] * append) as first:
        first.send_signal(signal.SIGSTOP)
        move_to("b")
        lsdbs.makedb(FAMILY, "db", append=append)
        made = {path: path.read_bytes() for path in Path("db").iterdir()}
        first.send_signal(signal.SIGCONT)
        first.communicate(PROTEINS.read_bytes())
    assert first.returncode == 1 and LOST in Path("log").read_text()
    assert made == {path: path.read_bytes() for path in Path("db").iterdir()} and hidden() == []


@thorough
def test_a_search_that_wakes_after_a_takeover_changes_nothing(move_to, long_search, long_wanted):
    with on_node_a(*long_search, "-o", "hits.tsv", "--checkpoint-every", 0.05, env=SLOW) as first:
        wait_until(lambda: pieces("hits.tsv"))
        first.send_signal(signal.SIGSTOP)
        move_to("b")
        lsdbs.search(*long_search[1:3], "hits.tsv", top=2500)
        first.send_signal(signal.SIGCONT)
        assert first.wait(60) == 1 and LOST in Path("log").read_text()
    assert Path("hits.tsv").read_text() == long_wanted
    assert sorted(map(str, Path().iterdir())) == ["hits.tsv", "log"]


@pytest.mark.parametrize("locks", ["ENOSYS", in_ci("local")])
def test_a_jobs_folder_has_one_service_and_outlives_a_takeover(move_to, database, locks):
    with on_node_a("serve", database, "--port", 0, "--jobs", "jobs", locks=locks) as first:
        service = Service(first, Path("log"))
        service.result(job := service.submit("search", QUERIES), "hdf5")
        move_to("b", locks)
        with pytest.raises(lsdbs.LsdbsError, match="another service uses it"):
            Store("jobs")
        first.send_signal(signal.SIGSTOP)
        with closing(Store("jobs")) as store:
            store.add("new", "search", None, "{}")
            first.send_signal(signal.SIGCONT)
            assert first.wait(30) == 1 and LOST in Path("log").read_text()
            shutil.copytree("jobs", "killed", ignore=shutil.ignore_patterns(".lock"))
    with closing(Store("killed")) as store:
        assert store.unfinished() == ["new"] and store.get(job).status["state"] == "done"


@thorough
@pytest.mark.parametrize("error", ["ENOSYS", "ENOLCK", "EOPNOTSUPP"])
def test_no_library_of_the_service_needs_a_lock(database, error):
    """Locks fail in the C library, where SQLite and HDF5 meet them too."""
    needs(shutil.which("g++"), "g++")
    Path("shim.c").write_text(f"""
        #include <errno.h>
        #include <linux/fcntl.h>
        #include <sys/syscall.h>
        long syscall(long, ...);
        int flock(int file, int how) {{ return errno = {error}, -1; }}
        int fcntl(int file, int what, long with) {{
          return what >= F_GETLK && what <= F_SETLKW ? flock(0, 0)
                                                     : syscall(SYS_fcntl, file, what, with);
        }}
        int fcntl64(int file, int what, long with) {{ return fcntl(file, what, with); }}
    """)
    subprocess.run(["g++", "-xc", "-shared", "-fPIC", "shim.c", "-o", "shim.so"], check=True)
    with serving(database, env={"LD_PRELOAD": str(Path("shim.so").absolute())}) as service:
        for job in service.submit("search", QUERIES), service.submit("msa", FAMILY):
            assert b"\x89HDF" in service.result(job, "hdf5") and service.result(job)
        assert service.stop() == 0
