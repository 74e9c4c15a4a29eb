"""The service: what it adds to a search, what it uses idle, and how it bears load and a kill."""

import json
import re
import shlex
import shutil
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

import psutil

import lsdbs
from benchmarks import data
from benchmarks.timing import Stopwatch, require

_IDLE_SECONDS = 10
_CLIENTS, _REQUESTS, _ROUNDS = 16, 1000, 5


class Service:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        assert process.stderr
        self.port = int(re.findall(r":(\d+)$", process.stderr.readline())[0])
        own = psutil.Process(process.pid)
        self.family = [own, *own.children(recursive=True)]
        self.ranks = [
            each
            for each in self.family
            if "mpiexec" not in each.name() and "hydra" not in each.name()
        ]

    def call(self, method: str, route: str, body: object = None) -> tuple[int, bytes]:
        with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            text = None if body is None else json.dumps(body)
            connection.request(method, f"/api/{route}", text, {"Content-Type": "application/json"})
            answer = connection.getresponse()
            return answer.status, answer.read()

    def submit(self, **request: Any) -> str:
        return str(json.loads(self.call("POST", "search", request)[1])["id"])

    def result(self, job: str, outfmt: str = "6") -> bytes:
        self.call("GET", f"jobs/{job}?wait=60")
        status, body = self.call("GET", f"jobs/{job}/result?outfmt={outfmt}")
        require(status == 200, f"a job is lost: {body!r}")
        return body


@contextmanager
def serving(command: str) -> Iterator[Service]:
    words = shlex.split(f"{command} --port 0")
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield Service(process)
        finally:
            process.terminate()


def measure(stopwatch: Stopwatch, released: Path | None = None) -> None:
    shutil.rmtree("lsdbs-jobs", ignore_errors=True)
    long_enough = (letters for _, letters in data.read("mixed.fasta") if len(letters) >= 300)
    queries = [letters[:300] for letters in islice(long_enough, 20)]
    for launcher in ("", "mpiexec -n 2"):
        with serving(f"{launcher} lsdbs serve swissprot") as service:
            print(f"{len(service.ranks)} ranks: {_latency(service, queries)}; {_idle(service)}")
    small = data.made("small", islice(data.read("subset.fasta"), 1000))
    with serving(f"lsdbs serve {small}") as service:
        for _ in range(_ROUNDS):
            print(_load(service, small, queries))
    if released:
        with serving(f"{shlex.quote(str(released))} serve {small}") as service:
            print(f"released: {_load(service, small, queries)}")
    with serving("lsdbs serve subset") as service:
        jobs = [service.submit(fasta=f">q\n{query}\n" * 5) for query in queries]
        waiting = json.loads(service.call("GET", "health")[1])["queued"]
        service.ranks[0].kill()
    with serving("lsdbs serve subset") as service:
        finished = sum(bool(service.result(job)) for job in jobs)
        print(f"killed with {waiting} jobs waiting: {finished} of {len(jobs)} have hits")


def _latency(service: Service, queries: list[str]) -> str:
    """From the request to the table's last byte."""
    times = []
    for query in [queries[0], *queries]:
        start = time.perf_counter()
        service.result(job := service.submit(fasta=query))
        seconds = time.perf_counter() - start
        Path("timed.h5").write_bytes(service.result(job, "hdf5"))
        facts = lsdbs.info("timed.h5")
        scan = max(rank["seconds"] for rank in facts["ranks"])
        times.append((1000 * seconds, 1000 * (seconds - scan), 1000 * (seconds - facts["seconds"])))
    names = "in all", "beyond the scan", "beyond the whole search"
    columns = zip(names, zip(*times[1:], strict=True), strict=True)
    return ", ".join(f"{name} {median(ms):.0f} ms (at most {max(ms):.0f})" for name, ms in columns)


def _idle(service: Service) -> str:
    time.sleep(3)
    before = [sum(rank.cpu_times()[:2]) for rank in service.ranks]
    time.sleep(_IDLE_SECONDS)
    used = (
        sum(rank.cpu_times()[:2]) - then for rank, then in zip(service.ranks, before, strict=True)
    )
    return "idle " + " and ".join(f"{seconds / _IDLE_SECONDS:.1%}" for seconds in used)


def _load(service: Service, database: str, queries: list[str]) -> str:
    wanted = []
    for query in queries:
        lsdbs.search(data.write("one.fasta", [("q", query)]), database, "one.tsv", top=10)
        wanted.append(Path("one.tsv").read_bytes())

    def request(number: int) -> int:
        which = number % len(queries)
        fasta = f">q\n{queries[which]}{'!' * (number % 10 == 0)}"
        status, body = service.call("POST", "search", {"fasta": fasta, "top": 10})
        if status == 202:
            require(service.result(json.loads(body)["id"]) == wanted[which], "the bytes differ")
        return status

    start = time.perf_counter()
    with ThreadPoolExecutor(_CLIENTS) as clients:
        statuses = dict(Counter(clients.map(request, range(_REQUESTS))))
    rate = statuses[202] / (time.perf_counter() - start)
    megabytes = service.ranks[0].memory_info().rss / 1e6
    return f"{statuses}: {rate:.0f} searches per second, and then {megabytes:.0f} MB"
