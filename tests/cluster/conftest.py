import random
import sys
from pathlib import Path

import pytest
from sequences import mutated, protein, substituted
from tools import needs, run, write_fasta

import lsdbs


@pytest.fixture(scope="session")
def workload(tmp_path_factory):
    """The arguments of a search with ties and relatives, which is large enough to be cut up."""
    rng, folder = random.Random(0), tmp_path_factory.mktemp("workload")
    queries = [protein(rng, length) for length in (30, 200, 350)]
    subjects = [protein(rng, rng.randint(10, 150)) for _ in range(900)]
    subjects += [mutated(rng, rng.choice(queries), rng.uniform(0.05, 0.8)) for _ in range(30)] * 2
    subjects += [substituted(rng, each, 2) for each in subjects[::3]]
    rng.shuffle(subjects)
    lsdbs.makedb(write_fasta(folder / "subjects.fa", subjects), folder / "db")
    return "search", write_fasta(folder / "queries.fa", queries), folder / "db", "--top", 25


@pytest.fixture(scope="session")
def wanted(workload):
    return run(*workload, "--threads", 1, "--no-sieve", env={"LSDBS_SIMD": "plain"}).stdout


@pytest.fixture(scope="session")
def family(tmp_path_factory):
    """More relatives than the fast method aligns directly, some with long insertions."""
    rng = random.Random(2)
    root, loop = protein(rng, 50), protein(rng, 20)
    members = [mutated(rng, root[:25] + loop * (k % 9 == 0) + root[25:], 0.4) for k in range(90)]
    return write_fasta(tmp_path_factory.mktemp("family") / "family.fa", members)


@pytest.fixture
def open_mpi(monkeypatch):
    """The words that launch Open MPI's ranks, up to their number."""
    prefix = Path(sys.prefix, "openmpi")
    needs(prefix.exists(), "Open MPI, which scripts/test installs")
    monkeypatch.setenv("MPI4PY_LIBMPI", str(prefix / "lib/libmpi.so.40"))
    flags = "--allow-run-as-root --oversubscribe --bind-to none -n"
    return [prefix / "bin/mpiexec", *flags.split()]


@pytest.fixture(scope="session")
def long_search(tmp_path_factory):
    """The arguments of a search in three rounds, which takes seconds on plain C++."""
    rng, folder = random.Random(1), tmp_path_factory.mktemp("long")
    queries = [protein(rng, rng.randint(100, 240)) for _ in range(250)]
    subjects = [protein(rng, rng.randint(50, 200)) for _ in range(2500)]
    subjects += [mutated(rng, query, 0.2) for query in queries] * 2
    subjects += [substituted(rng, each, 3) for each in subjects[::8]]
    lsdbs.makedb(write_fasta(folder / "subjects.fa", subjects), folder / "db")
    return "search", write_fasta(folder / "queries.fa", queries), folder / "db", "--top", 2500


@pytest.fixture(scope="session")
def long_wanted(long_search):
    return run(*long_search).stdout
