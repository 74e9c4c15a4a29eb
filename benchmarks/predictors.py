"""Measures the alignments for structure predictors, beside jackhmmer's and MMseqs2's."""

import os
import random
import shutil
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

import httpx

from benchmarks import data
from benchmarks.families import Family, read_families
from benchmarks.hmmer import ALPHAFOLD
from benchmarks.service import serving
from benchmarks.timing import Stopwatch, one_core, run, show_memory
from lsdbs.analyses.hmm.extra import easel
from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.thinning import effective_depth

Rows = list[tuple[str, str]]  # each subject's name and its row of a3m
Tool = Callable[[str, str], Iterator[Rows]]  # yields the rows of each query in a database

_QUERIES = 50
_COLABFOLD = "--num-iterations 3 -a -e 0.1 --max-seqs 10000 -s 8 --k-score seq:96,prof:80"


def depth(stopwatch: Stopwatch) -> None:
    """Searches Swiss-Prot, with a shuffled copy of each protein of the subset as a decoy."""
    rng, queries = random.Random(0), list(islice(data.read("mixed.fasta"), _QUERIES))
    decoys = (
        (f"decoy{k}", "".join(rng.sample(residues, len(residues))))
        for k, (_, residues) in enumerate(data.read("subset.fasta"))
    )
    data.made("decoyed", [*data.read("swissprot.fasta"), *decoys])
    data.write("chains.fasta", ((f"q{k}", residues) for k, (_, residues) in enumerate(queries)))
    cpu, own = Cpu.choose(), list[int]()
    for name, (found, seconds) in _run_all("chains.fasta", "decoyed", "lsdbs, jackhmmer"):
        depths = [
            effective_depth(cpu, query.encode(), [row.encode() for _, row in rows])
            for (_, query), rows in zip(queries, found, strict=True)
        ]
        names, own = [name for rows in found for name, _ in rows], own or depths
        deeper = sum(other > mine for mine, other in zip(own, depths, strict=True))
        print(
            f"  {name:20} effective depth: median {statistics.median(depths)}, mean"
            f" {statistics.mean(depths):.0f}, above lsdbs's for {deeper}; {len(names):,} rows,"
            f" {sum(each.startswith('decoy') for each in names)} decoys; {seconds:.0f} s",
            flush=True,
        )


def cost(stopwatch: Stopwatch) -> None:
    """Measures one query, tickets that come together, and the memory of a very deep family."""
    chains = [residues for _, residues in data.read("mixed.fasta") if len(residues) >= 300][:16]
    data.write("one.fasta", [("one", chains[0][:300])])
    commands = {"lsdbs": "lsdbs a3m one.fasta swissprot -o one --device cpu"}
    if shutil.which("jackhmmer"):
        commands["jackhmmer"] = (
            f"jackhmmer --cpu 1 {ALPHAFOLD} -A one.sto one.fasta swissprot.fasta"
        )
    with one_core():
        for name, measured in stopwatch.race(commands).items():
            print(f"  one query of 300 residues, {name}: {measured.seconds:.1f} s", flush=True)
        shutil.rmtree("lsdbs-jobs", ignore_errors=True)
        with serving("lsdbs serve subset --device cpu") as service:
            texts = [f">{number}\n{chain}\n" for number, chain in enumerate(chains, 101)]
            batch, apart = (_tickets(service.port, each) for each in (["".join(texts)], texts))
    print(f"  16 queries: {batch:.1f} s as one ticket, {apart:.1f} s as 16 ({apart / batch:.2f})")

    rng, root = random.Random(0), chains[0][:300]
    relatives = (
        (f"r{k}", "".join(rng.choice(root) if rng.random() < 0.5 else each for each in root))
        for k in range(200_000)
    )
    deep = data.made("deep", relatives)
    with one_core():
        show_memory(f"lsdbs a3m one.fasta {deep} -o one --memory 1G --device cpu")


def _tickets(port: int, texts: Sequence[str]) -> float:
    """Returns the seconds until all are downloaded."""

    def fetch(text: str) -> None:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client:
            ticket = client.post("/ticket/msa", data={"q": text, "mode": "env"}).json()
            while ticket["status"] in ("PENDING", "RUNNING"):
                client.get(f"/api/jobs/{ticket['id']}?wait=60", timeout=None)
                ticket = client.get(f"/ticket/{ticket['id']}").json()
            client.get(f"/result/download/{ticket['id']}").raise_for_status()

    start = time.perf_counter()
    with ThreadPoolExecutor(len(texts)) as pool:
        list(pool.map(fetch, texts))
    return time.perf_counter() - start


def accuracy(folder: Path) -> None:
    """Searches for each family's first sequence among all the families and the subset."""
    families = read_families(folder)
    members = [
        (f"{family.path.name}_{k}", _residues(row))
        for family in families
        for k, row in enumerate(family.reference.values())
    ]
    data.made(database := f"with-{folder.name}", [*members, *data.read("subset.fasta")])
    firsts = (_residues(next(iter(family.reference.values()))) for family in families)
    data.write("firsts.fasta", ((f"q{k}", residues) for k, residues in enumerate(firsts)))
    judged = {
        name: {
            member: counts
            for family, rows in zip(families, found, strict=True)
            for member, counts in _judge(family, rows)
        }
        for name, (found, _) in _run_all("firsts.fasta", database, "jackhmmer, AlphaFold")
    }
    shared = set.intersection(*map(set, judged.values()))
    print(f"  {len(shared):,} of {len(members) - len(families):,} members are found by all")
    for name, counts in judged.items():
        right, aligned, trusted = map(sum, zip(*map(counts.__getitem__, shared), strict=True))
        print(
            f"  {name:20} finds {len(counts):,}; in the shared ones it has {right / trusted:.3f}"
            f" of the trusted pairs, and {right / aligned:.3f} of its own are right"
        )


def _judge(family: Family, rows: Rows) -> Iterator[tuple[str, tuple[int, int, int]]]:
    """Yields each member's right, aligned and trusted pairs with the query, in all its rows."""
    query, *others = family.reference.values()
    for k, known in enumerate(others, 1):
        name, found = f"{family.path.name}_{k}", set[tuple[int, int]]()
        for row in (row for each, row in rows if each == name):
            start = _residues(known).index(_residues(row))
            upper = "".join("-" if letter.islower() else "X" for letter in row)
            found |= {(i, start + j) for i, j, _ in _pairs(upper, row)}
        if found:
            trusted = {i: j for i, j, is_upper in _pairs(query, known) if is_upper}
            verdicts = [trusted[i] == j for i, j in found if i in trusted]
            yield name, (sum(verdicts), len(verdicts), len(trusted))


def _pairs(upper: str, lower: str) -> Iterator[tuple[int, int, bool]]:
    i = j = 0
    for a, b in zip(upper, lower, strict=True):
        if a.isalpha() and b.isalpha():
            yield i, j, a.isupper()
        i, j = i + a.isalpha(), j + b.isalpha()


def _residues(row: str) -> str:
    return "".join(filter(str.isalpha, row)).upper()


def _run_all(
    queries: str, database: str, left_out: str
) -> Iterator[tuple[str, tuple[list[Rows], float]]]:
    """Yields each tool's rows and processor seconds. lsdbs-jackhmmer has jackhmmer's results."""
    tools: dict[str, Tool] = {
        "lsdbs": partial(_lsdbs, "pssms"),
        "lsdbs, jackhmmer": partial(_lsdbs, "jackhmmer"),
        "jackhmmer, AlphaFold": _jackhmmer,
    }
    if shutil.which("mmseqs"):
        tools["MMseqs2"] = _mmseqs
    del tools[left_out]
    for name, tool in tools.items():
        before = sum(os.times()[2:4])
        with one_core():
            found = list(tool(queries, database))
        yield name, (found, sum(os.times()[2:4]) - before)


def _lsdbs(method: str, queries: str, database: str) -> Iterator[Rows]:
    """The judge of accuracy needs every member, which thinning would drop."""
    thinning = "--max-identity 100 --diversity 0" * database.startswith("with-")
    run(f"lsdbs a3m {queries} {database} -o {method} --method {method} --device cpu {thinning}")
    for name, _ in data.read(queries):
        _, _, *lines = Path(f"{method}/{name}.a3m").read_text().splitlines()
        yield [(a[1:].split()[0], b) for a, b in zip(lines[::2], lines[1::2], strict=True)]


def _jackhmmer(queries: str, database: str) -> Iterator[Rows]:
    run(f"lsdbs-jackhmmer {ALPHAFOLD} -o {os.devnull} -A chains.sto {queries} {database}")
    with easel.MSAFile("chains.sto") as file:
        for each in file:
            rows = dict(zip(each.names, each.alignment, strict=True))
            query = rows.pop(each.name.rpartition("-i")[0])
            yield [(name.partition("/")[0], _as_a3m(query, row)) for name, row in rows.items()]


def _mmseqs(queries: str, database: str) -> Iterator[Rows]:
    shutil.rmtree("mmseqs", ignore_errors=True)
    flags = f"--threads 1 {_COLABFOLD} --format-output query,target,qstart,qend,qlen,qaln,taln"
    run(f"mmseqs easy-search {queries} {database}.fasta m8 mmseqs {flags}")
    found: dict[str, Rows] = {name: [] for name, _ in data.read(queries)}
    for line in Path("m8").read_text().splitlines():
        query, name, start, end, length, upper, lower = line.split("\t")
        row = "-" * (int(start) - 1) + _as_a3m(upper, lower) + "-" * (int(length) - int(end))
        found[query].append((name, row))
    yield from found.values()


def _as_a3m(query: Sequence[str], row: Sequence[str]) -> str:
    pairs = zip(query, row, strict=True)
    return "".join(b if a.isalpha() else b.lower() * b.isalpha() for a, b in pairs)
