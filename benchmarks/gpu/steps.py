"""Runs commands within a total time, and goes on after one has failed."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

LSDBS = sys.executable, "-m", "lsdbs"


class Finished(NamedTuple):
    seconds: float
    output: bytes


class Steps:
    def __init__(self, seconds: float) -> None:
        self._seconds, self._began = seconds, time.monotonic()
        self.failures: list[str] = []

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    def fail(self, what: str, details: str = "") -> None:
        self.failures.append(what)
        print(f"FAILED: {what}\n{details}".rstrip(), flush=True)

    def run(
        self,
        name: str,
        words: Sequence[object],
        share: float,
        env: Mapping[str, str] | None = None,
        excuse: bytes | None = None,
    ) -> Finished | None:
        """Gives a command at most this share of the total time. Returns None if it fails.

        If its output then has the `excuse`, it is only skipped.
        """
        limit, began = min(share * self._seconds, self._seconds - self.elapsed), time.monotonic()
        if limit <= 0:
            self.fail(f"{name}: no time was left for it")
            return None
        with subprocess.Popen(
            list(map(str, words)),
            env={**os.environ, **(env or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            process_group=0,
        ) as process:
            try:
                output, errors = process.communicate(timeout=limit)
                why = f"exit status {process.returncode}"
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                (output, errors), why = process.communicate(), f"not done after {limit:.0f} s"
            except BaseException:
                os.killpg(process.pid, signal.SIGKILL)
                raise
        if process.returncode == 0 and b"lsdbs: warning" not in errors:
            return Finished(time.monotonic() - began, output)
        if excuse and excuse in output + errors:
            print(f"{name} is skipped: {excuse.decode()}")
        else:
            details = (output[-3000:] + errors[-2000:]).decode(errors="replace")
            self.fail(f"{name}: {why if process.returncode else 'it warned'}", details)
        return None


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints Markdown, as docs/performance.md has it."""
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)
