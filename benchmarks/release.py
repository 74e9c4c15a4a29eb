"""The CPU's bytes and time beside those of another installed version of lsdbs."""

import shlex
from pathlib import Path

from benchmarks.timing import Stopwatch, one_core, require_same_bytes


def compare(stopwatch: Stopwatch, other: Path) -> None:
    words = "search queries.fasta swissprot --device cpu --threads 1"
    with one_core():
        times = stopwatch.race({"ours": f"lsdbs {words}", "": f"{shlex.quote(str(other))} {words}"})
    require_same_bytes(times.values())
    ours, theirs = (measured.seconds for measured in times.values())
    print(f"{words}: {ours:.1f} s against {theirs:.1f} s, {ours / theirs - 1:+.1%}")
