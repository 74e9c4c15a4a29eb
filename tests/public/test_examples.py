"""The script and the workflow in examples/ run, and give what the commands do."""

import os
import shutil
import sys
from pathlib import Path

from Bio import Phylo
from tools import FAMILY, PROTEINS, QUERIES, ROOT, needs, run, thorough


def test_from_a_sequence_to_a_tree():
    printed = run(program=[sys.executable, ROOT / "examples/sequence_to_tree.py"]).stdout
    query, *hits = sorted(
        (leaf.name for leaf in Phylo.read("family.nwk", "newick").get_terminals()), reverse=True
    )
    assert "P45985" in query and len(hits) == 12 and all(printed.count(hit) == 2 for hit in hits)
    assert "Arabidopsis thaliana" in Path("family.html").read_text() and Path("hits.html").exists()


@thorough
def test_the_snakefile():
    needs((snakemake := Path(sys.prefix, "snakemake/bin/snakemake")).exists(), "Snakemake")
    Path("my queries").mkdir()
    for path in QUERIES, FAMILY:
        shutil.copy(path, "my queries")
    env = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "HOME": str(Path.cwd())}
    words = "--snakefile", ROOT / "examples/Snakefile", "--cores", 2, "--config"
    run(*words, "queries=my queries", f"proteins={PROTEINS}", program=[snakemake], env=env)
    wanted = run("search", FAMILY, PROTEINS, "--evalue", 1e-5).stdout
    assert (
        Path("hits/family.tsv").read_text() == wanted != "" and Path("hits/queries.html").exists()
    )
