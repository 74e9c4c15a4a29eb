"""How a rank's CPU threads and its GPU work together."""

import threading
import time
from concurrent.futures import CancelledError
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path
from queue import Queue

import pytest
from emulator import read_log
from tools import FAMILY, QUERIES

import lsdbs
from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.queries import PackedQueries, Query
from lsdbs.analyses.search.scan import LocalScan
from lsdbs.database.selection import Selection
from lsdbs.database.temporary import open_database
from lsdbs.formats.alphabet import encode
from lsdbs.kernels.devices import Cpu, Gpu
from lsdbs.kernels.gpu import context
from lsdbs.kernels.pairwise import Tracer
from lsdbs.kernels.pairwise.gpu.ladder import Ladder
from lsdbs.kernels.pairwise.trials import SIEVE
from lsdbs.kernels.snps.trials import SNP_PAIRS
from lsdbs.master.cluster import Cluster
from lsdbs.master.hardware import Allotment, Resources, open_devices
from lsdbs.scoring.scheme import load_scoring
from lsdbs.worker.agenda import Priority
from lsdbs.worker.items import ItemJob
from lsdbs.worker.job import Span, Unfinished
from lsdbs.worker.reports import Answer, Done
from lsdbs.worker.worker import Worker

NUMBERS = count()


class Roll(ItemJob):
    """Its results name the devices that have done the tasks. A GPU first has to do a trial."""

    pace = 1000

    def __init__(self, uses_gpu=True, task=lambda device: [device], size=10_000):
        self.uses_gpu, self._task = uses_gpu, task
        super().__init__([1] * size)

    def runner(self, device):
        if isinstance(device, Gpu):
            SNP_PAIRS.solve(device, 1)
        return lambda span: self._task(device)

    def footprint(self, span):
        return 0


@pytest.fixture
def rank(emulated_gpu):
    """Starts a worker with a GPU and three cores. Returns it, and what gives its next report."""
    workers, reports = [], Queue()

    def start(**options):
        resources = Resources(**options)
        devices = open_devices(resources, Allotment(3, {emulated_gpu().info: 1}, 1 << 30))
        workers.append(Worker(devices, resources.cpu_policy, reports.put))
        return workers[0], lambda: reports.get(timeout=60)

    yield start
    Path("ready").touch()
    workers[0].close()


def run_job(worker, report, job):
    """Returns the rank's capacity at the start, and its report. The job stays live."""
    worker.start(number := next(NUMBERS), job, Priority(), ranks=1, answers=True)
    started = report()
    worker.add(number, Span(0, job.size))
    done = report()
    assert isinstance(started, Answer) and isinstance(done, Done)
    return started.value, done


def test_cpus_start_without_the_gpu_which_joins_them_later(rank, monkeypatch):
    monkeypatch.setenv("EMULATED_CONTEXT_AFTER", str(Path("ready").absolute()))
    worker, report = rank()
    started, done = run_job(worker, report, job := Roll())
    assert started == (2 * job.pace, (0, 0))  # the third core feeds the GPU
    assert all(isinstance(device, Cpu) for device in done.result) and not read_log("log", "context")

    Path("ready").touch()
    deadline = time.monotonic() + 60
    while not done.capacity.gpus.threads:
        assert time.monotonic() < deadline
        worker.add(done.number, Span(0, job.size))
        done = report()


def test_a_gpu_is_not_started_for_less_work_than_that_takes(rank):
    worker, report = rank()
    for _ in range(4):  # each takes three CPU threads 0.1 s
        run_job(worker, report, Roll(size=300))
    worker.close()
    assert not read_log("log", "context")


def test_cpus_stay_out_of_a_job_that_a_warm_gpu_does_at_once(rank):
    worker, report = rank()
    deadline = time.monotonic() + 60
    done = run_job(worker, report, job := Roll())[1]
    while not done.capacity.gpus.threads:
        assert time.monotonic() < deadline
        worker.add(done.number, Span(0, job.size))
        done = report()
    started, done = run_job(worker, report, Roll(size=1))
    assert started.gpus.threads and [type(device) for device in done.result] == [Gpu]


def test_every_core_takes_the_jobs_that_no_gpu_can_do(rank):
    started, _ = run_job(*rank(device="gpu"), job := Roll(uses_gpu=False))
    assert started == (3 * job.pace, (0, 0))


def test_devices_can_be_examined_after_a_job(rank):
    worker, report = rank(device="gpu")
    run_job(worker, report, Roll())
    worker.examine(0, type)
    assert report().value == [Gpu, Cpu]


def test_a_gpu_goes_on_while_cpus_do_its_chores(rank):
    """No chore ends until the GPU has done all of its tasks."""
    worker, report = rank(device="gpu")
    job, undone, all_done = Roll(), set(range(10_000)), threading.Event()

    def task(span):
        undone.difference_update(range(*span))
        if not undone:
            all_done.set()
        return Unfinished([chore, chore])

    def chore(cpu):
        assert all_done.wait(60)
        return [cpu]

    run_job(worker, report, job)  # the sample test, whose tasks would count as done
    job.runner = lambda device: task
    worker.start(-1, job, Priority(), ranks=1, answers=False)
    for start in range(0, job.size, 1000):
        worker.add(-1, Span(start, start + 1000))
    helpers = [device for _ in range(10) for device in report().result]
    assert len(helpers) >= 20 and all(isinstance(device, Cpu) for device in helpers)


def test_a_gpu_corrects_for_composition_and_leaves_tracebacks_to_others(emulated_gpu, monkeypatch):
    feeders, correctors, tracers = set(), set(), set()

    def note(threads, owner, name):
        method = getattr(owner, name)
        noting = lambda *words: threads.add(threading.current_thread()) or method(*words)  # noqa: E731
        monkeypatch.setattr(owner, name, noting)

    wanted = lsdbs.search(QUERIES, FAMILY, min_identity=25)["evalue"]
    emulated_gpu()
    note(feeders, context.Context, "launch")
    note(correctors, Ladder, "scores")
    note(tracers, Tracer, "trace")
    found = lsdbs.search(QUERIES, FAMILY, min_identity=25, device="gpu")["evalue"]
    assert found.tolist() == wanted.tolist() and correctors == feeders
    assert tracers and not feeders & tracers


def test_compiling_and_trials_do_not_count_in_a_gpus_rate(emulated_gpu, monkeypatch):
    gpu, now, cached_cubin = emulated_gpu(), [0.0], context.cached_cubin

    def slowly(*words):
        now[0] += 100
        return cached_cubin(*words)

    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(context, "cached_cubin", slowly)
    SIEVE.solve(gpu, 1)  # whose trials set off those of the exact kernels
    assert now[0] >= 200 and gpu.clock() == 0


@pytest.mark.parametrize("error", [lsdbs.LsdbsError, CancelledError])
def test_a_failed_or_cancelled_job_leaves_the_database_on_the_card(emulated_gpu, error):
    scoring, reached = load_scoring(), threading.Event()
    options = Options(scoring, top=5, evalue=1e9, db_size=10**6, sieve=False)
    packed = PackedQueries.of([Query("q", encode("MKWCHYFDEWRNCPHIW"))], scoring)
    scan = partial(LocalScan, packed=packed, options=options, selection=Selection())

    def search(master):
        master.use(resident)
        master.run(scan, (found := []).append)
        return found[0].tolist()

    def break_off(master):
        job, endless = scan(master.use(resident)), Roll()

        def scan_until_halted(gpu):
            while True:
                job.runner(gpu)(Span(0, job.size))
                reached.set()
                if error is not CancelledError:
                    raise error

        endless.runner = scan_until_halted
        pending = master.submit(lambda database: endless, print)
        if error is CancelledError:
            assert reached.wait(60)
            master.cancel()
        pending.wait()

    emulated_gpu()
    with closing(Cluster(Resources(device="gpu"))) as cluster:
        resident = cluster.run(lambda master: master.keep(partial(open_database, FAMILY), "db"))
        wanted = cluster.run(search)
        before = [len(read_log("log", kind)) for kind in ("context", "streaming", "launch")]
        with pytest.raises(error):
            cluster.run(break_off)
        assert cluster.run(search) == wanted != []
    after = [len(read_log("log", kind)) for kind in ("context", "streaming", "launch")]
    assert all(before) and after[:2] == before[:2] and after[2] > before[2]
