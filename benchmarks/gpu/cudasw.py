"""Times CUDASW++4, whose folder has the programs `makedb` and `align`."""

import re
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks import data
from benchmarks.gpu.steps import Steps
from benchmarks.gpu.warm_scan import TOP

_REPEATS = 5  # of a lone query, whose first scan warms the card up


class Timing(NamedTuple):
    seconds: float  # the sum of its own figures for the scans
    scores: list[list[int]]


def time_cudasw(steps: Steps, folder: Path, paths: list[str]) -> dict[str, Timing]:
    """Each file's time is the better of those with and without its DPX kernels."""
    Path("cudasw").mkdir()
    if not steps.run("CUDASW++4's makedb", [folder / "makedb", "database.fasta", "cudasw/db"], 0.1):
        return {}
    queries = {path: list(data.read(path)) for path in paths}
    rounds = {path: own * (1 if len(own) > 1 else _REPEATS) for path, own in queries.items()}
    data.write("cudasw/queries.fasta", (query for own in rounds.values() for query in own))
    words = [folder / "align", "--query", "cudasw/queries.fasta", "--db", "cudasw/db", "--top", TOP]
    words += ["--uploadFull", "--verbose", "--tsv", "--of", "cudasw/hits.tsv"]

    timings: dict[str, Timing] = {}
    for flags in ["--dpx"], []:
        if not (done := steps.run(" ".join(["CUDASW++4", *flags]), words + flags, 0.1)):
            continue
        seconds = list(map(float, re.findall(rb"Scan time: (\S+) s", done.output)))
        scores: list[list[int]] = [[] for _ in seconds]
        for line in Path("cudasw/hits.tsv").read_text().splitlines()[1:]:
            query, _, _, _, score, *_ = line.split("\t")
            scores[int(query)].append(int(score))
        first = 0
        for path, own in rounds.items():
            times, count = seconds[first : first + len(own)], len(queries[path])
            timing = Timing(sum(times) if count > 1 else median(times), scores[first:][:count])
            timings[path], first = min(timing, timings.get(path, timing)), first + len(own)
    return timings
