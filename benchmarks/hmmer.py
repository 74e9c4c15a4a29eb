"""Searches with profile HMMs, beside HMMER's programs and pyhmmer."""

import os
import re
import shutil
import statistics
import time
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import lsdbs
from benchmarks import data
from benchmarks.timing import Stopwatch, one_core, require, run
from lsdbs.analyses.hmm.extra import AMINO, easel, plan7
from lsdbs.analyses.hmm.fasta_file import FastaFile
from lsdbs.analyses.hmm.models import filter_model
from lsdbs.analyses.hmm.options import Options
from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.hmm_filters import Filters
from lsdbs.kernels.hmm_filters.problem import Subjects
from lsdbs.kernels.simd import instruction_sets

ALPHAFOLD = "--noali --F1 0.0005 --F2 5e-05 --F3 5e-07 -N 1 -E 0.0001 --incE 0.0001"

_LIBRARY_MODELS, _PROTEOME, _FEWEST_RELATIVES = 500, 5000, 4
_TIMED_QUERIES = 15
# The banner, the times and the counts of the filters may differ, and so may the tables' ends.
_MAY_DIFFER = re.compile(rb"^(#[^=].*|#|Passed \w+ filter:.*|#=GF AU .*)\n", re.MULTILINE)
_OUTPUTS = "-A {0}.sto --tblout {0}.tbl --domtblout {0}.dom -o {0}.txt"


def same_results(stopwatch: Stopwatch) -> None:
    """Against the subset, on one core and then on three ranks."""
    _prepare()
    cases = {
        "100 queries, AlphaFold's flags": f"jackhmmer {ALPHAFOLD} mixed.fasta",
        "20 queries, three rounds": "jackhmmer -N 3 twenty.fasta",
        "30 family models": "hmmsearch thirty.hmm",
    }
    for name, words in cases.items():
        ours = f"lsdbs-{words} subset.fasta --cpu 1 {_OUTPUTS.format('ours')}"
        program, rest = words.split(maxsplit=1)
        theirs = f"{program} --cpu 1 {_OUTPUTS.format('theirs')} {rest} subset.fasta"
        with one_core():
            times = Stopwatch(1).race({"HMMER": theirs, "lsdbs": ours})
        require(_outputs("ours") == _outputs("theirs"), f"{name}: the results differ")
        run(f"mpiexec -n 3 {ours}")
        require(_outputs("ours") == _outputs("theirs"), f"{name}: three ranks differ")
        print(f"  {name}: the same; {_compared({k: v.seconds for k, v in times.items()})}")


def speed(stopwatch: Stopwatch) -> None:
    _prepare()
    with one_core():
        _filter_rates(stopwatch)
        _library(stopwatch)
        _alphafold(stopwatch)
    _two_ranks(stopwatch)


def _filter_rates(stopwatch: Stopwatch) -> None:
    """A model at a time. With a threshold that nothing passes, HMMER runs only its first filter."""
    builder, background = plan7.Builder(AMINO), plan7.Background(AMINO)
    profiles = [builder.build(each, background)[2] for each in _digital("mixed.fasta")[:30]]
    file, targets = FastaFile("subset.fasta"), _digital("subset.fasta")
    subjects = Subjects.all_of(file.records(0, file.size).sequences)
    cells = sum(profile.M for profile in profiles) * int(subjects.lengths.sum())
    options = Options(program="jackhmmer", flags="--F1 0.0005")
    filters = [Filters([filter_model(profile, options)]) for profile in profiles]

    def theirs() -> None:
        for profile in profiles:
            plan7.Pipeline(AMINO, F1=-1).search_hmm(profile, targets)

    def ours(cpu: Cpu) -> Callable[[], object]:
        return lambda: [each.candidates(cpu, subjects) for each in filters]

    work = {"HMMER": theirs} | {name: ours(Cpu(name)) for name in instruction_sets()[:2]}
    seconds = _race(stopwatch, work)
    rates = (f"{k} {cells / v / 1e9:.0f} ({seconds['HMMER'] / v:.2f})" for k, v in seconds.items())
    print(f"  the ungapped filter, GCUPS: {', '.join(rates)}")


def _library(stopwatch: Stopwatch) -> None:
    with plan7.HMMFile("library.hmm") as file:
        models = list(file)
    targets = _digital("proteome.fasta")

    def theirs() -> None:
        pipeline = plan7.Pipeline(AMINO)
        for model in models:
            pipeline.search_hmm(model, targets)
            pipeline.clear()

    with lsdbs.Session(threads=1, device="cpu") as session:
        proteome = session.open("proteome.fasta")
        seconds = _race(
            stopwatch,
            {"pyhmmer": theirs, "lsdbs": lambda: session.search("library.hmm", proteome, top=0)},
        )
    print(f"  {len(models)} models against {len(targets):,} proteins: {_compared(seconds)}")


def _alphafold(stopwatch: Stopwatch) -> None:
    """Each query is a process of its own, against all of Swiss-Prot."""
    words = f"--cpu 1 {ALPHAFOLD} -o /dev/null -A out.sto query.fasta swissprot.fasta"
    commands = {
        "jackhmmer": f"jackhmmer {words}",
        "lsdbs": f"lsdbs-jackhmmer {words}",
        "lsdbs with a database": f"lsdbs-jackhmmer {words.removesuffix('.fasta')}",
    }
    times = []
    for query in islice(data.read("mixed.fasta"), _TIMED_QUERIES):
        data.write("query.fasta", [query])
        times.append({name: each.seconds for name, each in Stopwatch(1).race(commands).items()})
    print(f"  {len(times)} queries: {_compared({k: sum(t[k] for t in times) for k in commands})}")
    for name in list(commands)[1:]:
        median = statistics.median(each["jackhmmer"] / each[name] for each in times)
        print(f"    {name}: {median:.2f} times as fast for the median query")


def _two_ranks(stopwatch: Stopwatch) -> None:
    data.write(
        "kinase.fasta", (each for each in data.read("swissprot.fasta") if each[0] == "P12931")
    )
    cases = {
        "one deep family": f"lsdbs-jackhmmer {ALPHAFOLD} kinase.fasta swissprot",
        "the library": "lsdbs-hmmsearch library.hmm subset",
    }
    for name, words in cases.items():
        command = f"{words} --cpu 1 -o /dev/null --tblout out.tbl"
        times = stopwatch.race({"one rank": command, "two": f"mpiexec -n 2 {command}"})
        print(f"  {name}: {_compared({k: v.seconds for k, v in times.items()})}")


def _prepare() -> None:
    """Makes each model from a protein of the subset and its relatives there, and none twice."""
    require(bool(shutil.which("jackhmmer")), "HMMER's programs are needed")
    data.write("twenty.fasta", islice(data.read("mixed.fasta"), 20))
    if Path("thirty.hmm").exists():
        return
    proteins = list(data.read("subset.fasta"))
    data.write("proteome.fasta", islice(data.read("swissprot.fasta"), 7, 7 + 97 * _PROTEOME, 97))
    data.write("seeds.fasta", (each for each in proteins[::17] if len(each[1]) < 600))
    run(f"lsdbs-jackhmmer {ALPHAFOLD} -o {os.devnull} -A seeds.sto seeds.fasta subset")
    builder, background, seen, models = (
        plan7.Builder(AMINO),
        plan7.Background(AMINO),
        set[str](),
        [],
    )
    with easel.MSAFile("seeds.sto", digital=True, alphabet=AMINO) as families:
        for family in families:
            members = {name.partition("/")[0] for name in family.names}
            if len(members) >= _FEWEST_RELATIVES and not members & seen:
                seen |= members
                models.append(builder.build_msa(family, background)[0])
    _write_models("library.hmm", models[:_LIBRARY_MODELS])
    _write_models("thirty.hmm", models[:30])


def _write_models(path: str, models: Iterable[Any]) -> None:
    with Path(path).open("wb") as file:
        for model in models:
            model.write(file)


def _digital(path: str) -> Any:
    with easel.SequenceFile(path, digital=True, alphabet=AMINO) as file:
        return file.read_block()


def _outputs(name: str) -> list[bytes]:
    endings = "sto", "tbl", "dom", "txt"
    return [_MAY_DIFFER.sub(b"", Path(f"{name}.{each}").read_bytes()) for each in endings]


def _race(stopwatch: Stopwatch, work: dict[str, Callable[[], object]]) -> dict[str, float]:
    def seconds(function: Callable[[], object]) -> float:
        start = time.perf_counter()
        function()
        return time.perf_counter() - start

    turns = [list(map(seconds, work.values())) for _ in range(stopwatch.repeats)]
    return {name: min(runs) for name, *runs in zip(work, *turns, strict=True)}


def _compared(seconds: dict[str, float]) -> str:
    """With how many times as fast as the first each is."""
    first = next(iter(seconds.values()))
    return ", ".join(f"{name} {each:.1f} s ({first / each:.2f})" for name, each in seconds.items())
