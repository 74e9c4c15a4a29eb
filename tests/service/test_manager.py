"""Which jobs run when, and what is on disk. Each pass waits for the test to say how it ends."""

from concurrent.futures import CancelledError, Future
from contextlib import closing
from pathlib import Path
from queue import Queue
from types import SimpleNamespace

import pytest
from fake_jobs import TIMEOUT

from lsdbs.errors import LsdbsError
from lsdbs.service.manager import JobManager, QueueFull
from lsdbs.service.requests import SearchRequest
from lsdbs.service.store import Store
from lsdbs.service.work import Estimate


class Pass:
    """Stands for the master of a pass, and for the work that it does."""

    def __init__(self, priority):
        self.priority, self.is_cancelled, self.outcome = priority, False, Future()

    def cancel(self):
        self.is_cancelled = True
        self.outcome.set_exception(CancelledError())

    def close(self):
        pass


class Results(str):
    def write(self, path):
        path.write_text(self)


class Bench:
    """A request's `top` is its cost, and its `mode` says with which it can share a pass."""

    is_stopped, sibling = False, Pass

    def __init__(self):
        self.checked, self._started, self._passes = [], Queue(), []

    def start(self):
        self.is_stopped, self.manager = False, JobManager(self, self, Store("jobs"), 4, 1000)

    def stop(self):
        self.is_stopped = True
        for each in self._passes:
            if not each.outcome.done():
                each.cancel()
        self.manager.close()

    def check(self, request):
        self.checked.append(name := request.fasta.strip())
        return SimpleNamespace(name=name, estimate=Estimate(request.top, request.mode, 1))

    def run(self, master, works, paths, progress):
        master.outcome = Future()
        self._passes.append(master)
        self._started.put((master, "".join(work.name for work in works)))
        master.outcome.result(TIMEOUT)
        return [Results(work.name) for work in works]

    def submit(self, name, cost, mode="local"):
        return self.manager.submit(SearchRequest(fasta=name, top=cost, mode=mode)).id

    def next_pass(self, names):
        master, found = self._started.get(timeout=TIMEOUT)
        assert found == names
        return master

    def end_state(self, job):
        if ticket := self.manager.ticket(job):
            ticket.ended.result(TIMEOUT)
        return self.manager.status(job).state


@pytest.fixture
def bench(monkeypatch):
    bench = Bench()
    monkeypatch.setattr("lsdbs.service.manager.run", bench.run)
    bench.start()
    yield bench
    bench.stop()


def test_a_cheap_job_overtakes_and_those_that_wait_share_a_pass(bench):
    bench.submit("a", 100)
    dear = bench.next_pass("a")
    waiting = [bench.submit("b", 50), bench.submit("c", 50, "global"), bench.submit("d", 60)]
    cheap = bench.submit("e", 1)
    overtaking = bench.next_pass("e")
    assert overtaking.priority > dear.priority
    overtaking.outcome.set_result(None)
    assert bench.end_state(cheap) == "done" and bench.manager.count("queued") == 3
    dear.outcome.set_result(None)
    for names in ("bd", "c"):
        bench.next_pass(names).outcome.set_result(None)
    assert list(map(bench.end_state, waiting)) == ["done"] * 3


def shared_pass(bench):
    bench.submit("a", 1)
    first, jobs = bench.next_pass("a"), [bench.submit(name, 1) for name in "bc"]
    first.outcome.set_result(None)
    return bench.next_pass("bc"), jobs


def test_a_pass_is_cancelled_with_the_last_of_its_jobs(bench):
    shared, jobs = shared_pass(bench)
    for job in jobs:
        assert not shared.is_cancelled
        bench.manager.cancel(job)
        assert bench.manager.store.get(job).status["state"] == "cancelled"
    assert shared.is_cancelled


def test_a_fault_in_a_shared_pass_fails_only_the_job_that_has_it(bench):
    shared, jobs = shared_pass(bench)
    shared.outcome.set_exception(LsdbsError("a planted fault"))
    bench.next_pass("b").outcome.set_exception(LsdbsError("a planted fault"))
    bench.next_pass("c").outcome.set_result(None)
    assert list(map(bench.end_state, jobs)) == ["failed", "done"]


def test_only_a_long_request_is_read_and_checked_again(bench):
    for text in ("a", "b" + " " * 20_000):
        bench.submit(text, 1)
        bench.next_pass(text[0]).outcome.set_result(None)
    assert bench.checked == ["a", "b", "b"]


def test_a_stop_writes_what_has_ended_and_leaves_the_rest_for_a_restart(bench):
    done = bench.submit("a", 1)
    bench.next_pass("a").outcome.set_result(None)
    assert bench.end_state(done) == "done"
    jobs = [bench.submit("b", 1)]
    bench.next_pass("b")
    jobs += [bench.submit(name, 1) for name in "cdef"]
    with pytest.raises(QueueFull):
        bench.submit("g", 1)
    bench.stop()
    with closing(Store("jobs")) as store:
        assert store.unfinished() == jobs and Path(store.path(done, "search")).read_text() == "a"
    bench.start()
    bench.next_pass("bcdef").outcome.set_result(None)
    assert list(map(bench.end_state, [done, *jobs])) == ["done"] * 6
