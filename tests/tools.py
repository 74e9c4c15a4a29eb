"""Runs lsdbs, and the programs that some tests need beside it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from Bio.SeqIO.FastaIO import SimpleFastaParser

ROOT = Path(__file__).parent.parent
QUERIES, PROTEINS = ROOT / "examples/queries.fasta", ROOT / "examples/proteins.fasta"
FAMILY, STORED = ROOT / "examples/family.fasta", ROOT / "tests/stored"
READS, ISOTYPES = ROOT / "examples/reads.fastq", ROOT / "examples/isotypes.fasta"
PRIMERS, SAMPLES = ROOT / "examples/primers.fasta", ROOT / "examples/samples.csv"
STUDY = ROOT / "examples/study"
LSDBS = [sys.executable, "-m", "lsdbs"]
MPIEXEC = Path(sys.executable).with_name("mpiexec")
IS_THOROUGH = bool(os.environ.get("LSDBS_TEST_ALL"))
ON_A_CARD = bool(
    os.environ.get("LSDBS_TEST_GPU")
)  # then only the tests of a GPU run, on a real one

thorough = pytest.mark.skipif(not IS_THOROUGH, reason="slow; LSDBS_TEST_ALL=1 runs it")


def needs(present, what):
    """Skips the test if something is missing, except in CI, which installs it all."""
    if not present:
        (pytest.fail if IS_THOROUGH else pytest.skip)(f"needs {what}")


def command(*words, ranks=None, launcher=None):
    launcher = launcher or ([MPIEXEC, "-n", ranks] if ranks else [])
    return [*map(str, [*launcher, *LSDBS, *words])]


def run(*words, ranks=None, launcher=None, env=None, status=0, **options):
    """Runs a command of lsdbs, and checks its exit status."""
    done = subprocess.run(
        command(*words, ranks=ranks, launcher=launcher),
        env=os.environ | (env or {}),
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        timeout=120,
        **options,
    )
    assert done.returncode == status, done.stderr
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
