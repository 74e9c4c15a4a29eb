"""Times commands side by side."""

import os
import re
import shlex
import subprocess
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import xxhash


class Measured(NamedTuple):
    seconds: float
    digest: str  # of what it printed


class Stopwatch:
    def __init__(self, repeats: int) -> None:
        self.repeats = repeats

    def race(self, commands: Mapping[str, str]) -> dict[str, Measured]:
        """Each shell command's fastest run. They take turns, so that all meet the same noise."""
        turns = [[run(command) for command in commands.values()] for _ in range(self.repeats)]
        return {name: min(runs) for name, *runs in zip(commands, *turns, strict=True)}


@contextmanager
def one_core() -> Iterator[None]:
    """Keeps the commands' helper threads from using a second."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [max(cores)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def run(command: str) -> Measured:
    start = time.perf_counter()
    done = subprocess.run(command, shell=True, capture_output=True)
    seconds = time.perf_counter() - start
    if done.returncode:
        raise SystemExit(f"{command} failed: {done.stderr.decode()}")
    return Measured(seconds, xxhash.xxh3_128_hexdigest(done.stdout))


def peak_megabytes(command: str) -> tuple[float, float]:
    """The memory that a process owns, and that with the pages of the files that it has mapped."""
    peaks = {"RssAnon": 0, "VmHWM": 0}
    with subprocess.Popen(shlex.split(command), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(OSError):
                status = Path(f"/proc/{process.pid}/status").read_text()
                for name, kilobytes in re.findall(r"(RssAnon|VmHWM):\s*(\d+)", status):
                    peaks[name] = max(peaks[name], int(kilobytes))
            time.sleep(0.01)
    require(process.returncode == 0, f"{command} failed")
    return peaks["RssAnon"] * 1024 / 1e6, peaks["VmHWM"] * 1024 / 1e6


def show_memory(command: str) -> None:
    start = time.perf_counter()
    resident = peak_megabytes(command)[1]
    print(f"  {command}: {time.perf_counter() - start:.1f} s on all cores, {resident:.0f} MB")


def require_same_bytes(runs: Iterable[Measured]) -> None:
    require(len({measured.digest for measured in runs}) == 1, "the outputs differ")


def require(holds: bool, complaint: str) -> None:
    if not holds:
        raise SystemExit(f"FAILED: {complaint}")
