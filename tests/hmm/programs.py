"""Runs one of HMMER's programs, or the one that stands in for it, and reads what it has written."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from tools import ROOT, needs, run

MODEL = ROOT / "examples/atpase.hmm"
ALPHAFOLD = "--noali --F1 0.0005 --F2 5e-05 --F3 5e-07 -N 1 -E 0.0001 --incE 0.0001"

_FLAGS = {"-A": "out.sto", "--tblout": "out.tbl", "--domtblout": "out.dom", "-o": "out.txt"}
_MAY_DIFFER = re.compile(
    rb"^# (HMMER|Copyright|Freely|Run by|Version|Option settings|Current dir|Date|CPU time|Mc/sec)"
    rb".*\n|^# (number of worker|multithread).*\n|^Passed \w+ filter:.*\n| \(HMMER [\d.]+\)$",
    re.MULTILINE,
)


def own(program):
    return [Path(sys.executable).with_name(f"lsdbs-{program}")]


def arguments(words):
    program, *rest = words.split()
    flags = {flag: path for flag, path in _FLAGS.items() if (flag, program) != ("-A", "hmmscan")}
    return program, [*(word for pair in flags.items() for word in pair), *rest]


def outputs():
    """Returns and removes them."""
    found = {}
    for path in filter(Path.exists, map(Path, _FLAGS.values())):
        found[path.name] = _MAY_DIFFER.sub(b"", path.read_bytes()).decode("latin-1").splitlines()
        path.unlink()
    return found


def ours(words, **options):
    program, rest = arguments(words)
    done = run(*rest, program=own(program), **options)
    assert done.stdout == "" and "Traceback" not in done.stderr
    return outputs()


def theirs(words):
    program, rest = arguments(words)
    needs(shutil.which(program), "HMMER")
    subprocess.run([program, *rest], check=True)
    return outputs()
