"""Runs lsdbs, and the programs that some tests need beside it."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import forking
import pytest
from Bio.SeqIO.FastaIO import SimpleFastaParser

import lsdbs

ROOT = Path(__file__).parent.parent
QUERIES, PROTEINS = ROOT / "examples/queries.fasta", ROOT / "examples/proteins.fasta"
FAMILY, STORED = ROOT / "examples/family.fasta", ROOT / "tests/stored"
READS, ISOTYPES = ROOT / "examples/reads.fastq", ROOT / "examples/isotypes.fasta"
PRIMERS, SAMPLES = ROOT / "examples/primers.fasta", ROOT / "examples/samples.csv"
STUDY = ROOT / "examples/study"
LSDBS = [sys.executable, "-m", "lsdbs"]
SPREADING = [sys.executable, "-P", ROOT / "tests/spreading.py"]
MPIEXEC = Path(sys.executable).with_name("mpiexec")
IS_THOROUGH = bool(os.environ.get("LSDBS_TEST_ALL"))
ON_A_CARD = bool(
    os.environ.get("LSDBS_TEST_GPU")
)  # then only the tests of a GPU run, on a real one
_FIRST_ENV, _TIMEOUT = dict(os.environ), 120

thorough = pytest.mark.skipif(not IS_THOROUGH, reason="slow; LSDBS_TEST_ALL=1 runs it")


def in_ci(*values):
    """Marks one case of a parametrized test as thorough."""
    return pytest.param(*values, marks=thorough)


def needs(present, what):
    """Skips the test if something is missing, except in CI, which installs it all."""
    if not present:
        (pytest.fail if IS_THOROUGH else pytest.skip)(f"needs {what}")


def command(*words, ranks=None, launcher=None, program=LSDBS):
    launcher = launcher or ([MPIEXEC, "-n", ranks] if ranks else [])
    return [*map(str, [*launcher, *program, *words])]


def run(*words, ranks=None, launcher=None, program=LSDBS, env=None, status=0, **options):
    """Runs a command of lsdbs, and checks its exit status.

    Starting Python would be most of its time, so a plain command is forked, except in CI.
    """
    line = command(*words, ranks=ranks, launcher=launcher, program=program)
    env = os.environ | (env or {})
    if line[: len(LSDBS)] == LSDBS and not options and _can_fork(env):
        done = subprocess.CompletedProcess(line, *forking.run(line[len(LSDBS) :], env, _TIMEOUT))
    else:
        text = {"encoding": "utf-8", "errors": "surrogateescape"}
        done = subprocess.run(
            line, env=env, capture_output=True, timeout=_TIMEOUT, **text, **options
        )
    assert done.returncode == status, done.stderr
    return done


def _can_fork(env):
    """A fork would miss a change to a variable that is read as a process starts."""
    changed = {name for name, _ in env.items() ^ _FIRST_ENV.items()}
    is_plain = all(name.startswith(("LSDBS_", "PYTEST_")) for name in changed)
    return is_plain and not IS_THOROUGH and threading.current_thread() is threading.main_thread()


def spread(*words, devices, **options):
    """Runs a command with its work shared out, and checks that so many devices did some of it."""
    done = run(*words, program=SPREADING, **options)
    assert done.stderr.endswith(f"\ndevices that did work: {devices}\n"), done.stderr
    return done


def refusal(*words, status=1, **options):
    """The one line with which a command fails."""
    done = run(*words, status=status, **options)
    (line,) = done.stderr.splitlines()
    assert done.stdout == "" and line.startswith("lsdbs: error: ")
    return line


def read_fasta(path):
    """Headers, and residues as they are written."""
    with Path(path).open() as file:
        return dict(SimpleFastaParser(file))


def write_fasta(path, sequences):
    """`sequences` maps headers to residues, or is a list, which gets the headers s0, s1..."""
    named = (
        sequences if isinstance(sequences, dict) else {f"s{i}": s for i, s in enumerate(sequences)}
    )
    Path(path).write_text("".join(f">{header}\n{residues}\n" for header, residues in named.items()))
    return path


def contents(database):
    """The facts of a database that do not depend on how it is stored."""
    return {k: fact for k, fact in lsdbs.info(database).items() if not k.startswith("saved_")}
