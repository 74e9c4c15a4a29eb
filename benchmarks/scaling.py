"""How time and memory change with the input and the hardware."""

from itertools import islice

import lsdbs
from benchmarks import data
from benchmarks.timing import Stopwatch, peak_megabytes, require_same_bytes, run

SEARCH = "lsdbs search --quiet --device cpu"


def latency(stopwatch: Stopwatch) -> None:
    query = next((h, r[:300]) for h, r in data.read("mixed.fasta") if len(r) >= 300)
    command = f"{SEARCH} {data.write('one.fasta', [query])} subset --threads 1"
    times = sorted(run(command).seconds for _ in range(5 * stopwatch.repeats))
    print(f"300 residues x subset: least {times[0]:.2f} s, median {times[len(times) // 2]:.2f} s")


def growth(stopwatch: Stopwatch) -> None:
    few = list(islice(data.read("mixed.fasta"), 10))
    data.made("half", islice(data.read("swissprot.fasta"), 0, None, 2))
    commands = {
        "10 queries x subset": f"{SEARCH} {data.write('few.fasta', few)} subset",
        "ten times the queries": f"{SEARCH} {data.write('more.fasta', few * 10)} subset",
        "ten times the database": f"{SEARCH} few.fasta half",
        "twenty times the database": f"{SEARCH} few.fasta swissprot",
    }
    commands = {name: f"{command} --threads 1" for name, command in commands.items()}
    for name, measured in stopwatch.race(commands).items():
        owned, mapped = peak_megabytes(commands[name])
        print(f"{name:26} {measured.seconds:6.2f} s, owns {owned:.0f} MB of {mapped:.0f} resident")


def parallel(stopwatch: Stopwatch) -> None:
    search = f"{SEARCH} queries.fasta swissprot"
    single = f"{search} --threads 1"
    times = stopwatch.race(
        {
            "one thread": single,
            "two threads": f"{search} --threads 2",
            "two ranks": f"mpiexec -n 2 {single}",
            # What the machine itself allows: cores share caches and a power budget.
            "two whole runs at once": f"{single} >/dev/null & {single}; wait",
        }
    )
    require_same_bytes(times.values())
    for name, measured in times.items():
        speed = times["one thread"].seconds / measured.seconds * (2 if "runs" in name else 1)
        print(f"{name:24} {measured.seconds:6.2f} s, {speed:.2f} times one")
    owned, mapped = peak_megabytes(f"{SEARCH} queries.fasta swissprot.fasta")
    print(f"straight from FASTA, a rank owns {owned:.0f} MB of {mapped:.0f} resident")


def balance(stopwatch: Stopwatch) -> None:
    """One of two ranks has the narrowest vector instructions."""
    search = f"{SEARCH} queries.fasta swissprot --threads 1 -o balance.h5"
    run(f"mpiexec -n 1 {search} : -n 1 -env LSDBS_SIMD {lsdbs.info()['simd'][-2]} {search}")
    for rank in lsdbs.info("balance.h5")["ranks"]:
        line = "rank {rank}: {gcups:.1f} GCUPS, share {share:.1%}, did {done:.1%}, {seconds:.2f} s"
        print(line.format(**rank))
