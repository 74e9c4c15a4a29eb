"""Every example in the docs runs, and every link leads somewhere."""

import gzip
import os
import re
import shutil
import subprocess
import sys
import tomllib
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path
from textwrap import dedent

import click
import pytest
from serving import serving
from surface import commands
from tools import FAMILY, ISOTYPES, PROTEINS, QUERIES, READS, ROOT, in_ci, read_fasta, write_fasta

import lsdbs
from lsdbs.cli.blast import blast_command

PAGES = {page.name: page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
QUICK = "README.md", "python.md"  # CI runs the examples of the other pages too
EXAMPLE = re.compile(r"^```(sh|console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PROGRAMS = [f"lsdbs {name}" for name in commands()]
PROGRAMS += tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"].keys() - {
    "lsdbs"
}
ELSEWHERE = (
    "pip ",
    "wget ",
    "ssh ",
    "scripts/",
    "PYTHON=",
    "LSDBS_MPI=0 srun ",
)  # these need a network or Slurm, or are this very run


@pytest.fixture
def readers_files():
    """Stand-ins for those that the examples leave to the reader."""
    shutil.copytree(ROOT / "examples", "examples")
    taxa = cycle([9606, 562, 1423])
    proteins = {
        f"{title} OX={next(taxa)}": letters for title, letters in read_fasta(PROTEINS).items()
    }
    for name in ("swissprot", "pdb"):
        lsdbs.makedb(write_fasta("proteins.fasta", proteins), name)
    for name, source in {"uniprot_sprot.fasta.gz": PROTEINS, "reads.fastq.gz": READS}.items():
        Path(name).write_bytes(gzip.compress(source.read_bytes(), 1))
    shutil.copy(QUERIES, "queries.fasta")
    shutil.copy(ISOTYPES, "amplicons.fasta")
    Path("kinases.txt").write_text("O22042\nQ9LS95\n")
    Path("nodes.dmp").write_text("1\t|\t1\t|\n2\t|\t1\t|\n562\t|\t2\t|\n1423\t|\t2\t|\n")


def execute(*words):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        words, env=os.environ | {"PATH": path}, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, (words, done.stderr)
    return done.stdout


@pytest.mark.parametrize(
    "name",
    [
        name if name in QUICK else in_ci(name)
        for name, page in PAGES.items()
        if EXAMPLE.search(page.read_text())
    ],
)
def test_the_examples_run(name, readers_files):
    run_examples(EXAMPLE.findall(PAGES[name].read_text()))


@pytest.mark.parametrize("program", list(map(in_ci, sorted(PROGRAMS))))
def test_the_examples_in_the_help_run(program, readers_files):
    shutil.copytree("examples", ".", dirs_exist_ok=True)
    lsdbs.search(QUERIES, FAMILY, "hits.h5")
    text = execute("bash", "-c", f"{program} --help")
    lines = re.search(r"^Examples:\n((?:  .*\n)+)", text, re.MULTILINE)[1]
    assert all(program in line for line in lines.splitlines())
    run_examples([("sh", dedent(lines))])


@pytest.mark.parametrize("name", [*commands(), "blastp", "blastx"])
def test_the_help_has_every_option_under_a_topic(name):
    command = commands().get(name) or blast_command(name)
    text = command.get_help(click.Context(command))
    for each in command.params:
        if isinstance(each, click.Option) and not each.hidden:
            assert re.search(rf"^  (\S+, )*{each.opts[0]}\b", text, re.MULTILINE), each.name


def run_examples(examples):
    port = 8000
    with ExitStack() as services:
        for language, text in examples:
            text = text.replace("localhost:8000", f"localhost:{port}").replace("\\\n", "")
            if language == "python":
                execute(sys.executable, "-c", text)
                continue
            lines = re.findall(r"^\$ (.*)" if language == "console" else r".+", text, re.MULTILINE)
            for line in lines:
                if line.startswith("sbatch "):  # test_slurm.py runs the scripts
                    assert (ROOT / re.search(r"slurm/\S+", line)[0]).is_file()
                elif served := re.match(r"(mpirun .*)?lsdbs serve ([^#]*)", line):
                    services.close()
                    service = serving(*served[2].split(), ranks=served[1] and 2)
                    port = services.enter_context(service).port
                elif not line.startswith(ELSEWHERE):
                    printed = execute("bash", "-o", "pipefail", "-c", line)
                    assert (
                        f"{line}\n{printed}" in text or "examples/" not in line or language == "sh"
                    )


@pytest.mark.parametrize("name", PAGES)
def test_the_links_lead_somewhere(name):
    page = PAGES[name]
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
