"""lsdbs beside the heuristics that people run: BLAST, DIAMOND and MMseqs2. All use one core."""

import random
import shutil
from collections.abc import Mapping
from pathlib import Path

from Bio.Data.CodonTable import standard_dna_table

from benchmarks import data
from benchmarks.timing import Stopwatch, one_core, run
from lsdbs.formats.headers import accession

Pairs = dict[tuple[str, str], float]  # the E-value of each query and subject

_ALL = 1_000_000  # hits of a query
_LSDBS = "lsdbs search -q {0} {1} --evalue 0.001 --top 0 --threads 1 --device cpu"
_BLAST = f"-query {{0}} -db blast/{{1}} -evalue 0.001 -max_target_seqs {_ALL} -outfmt 6"
_DIAMOND = "diamond blastp --quiet -q {0} -d diamond/{1} -e 0.001 -k 0 -p 1"
_MMSEQS = (
    "rm -rf scratch; mmseqs easy-search {0} mmseqs/{1} mmseqs.tsv scratch -e 0.001 --threads 1"
    " --max-seqs 10000 -v 0 >&2; cat mmseqs.tsv"
)
_PREPARATIONS = {
    "blast": "makeblastdb -in {0}.fasta -dbtype prot -out blast/{0}",
    "diamond": "diamond makedb --quiet --in {0}.fasta -d diamond/{0}",
    "mmseqs": "mmseqs createdb {0}.fasta mmseqs/{0} -v 0",
}
_GENES, _READS, _READ_BASES = 20, 200, 150


def beside_blast(stopwatch: Stopwatch) -> None:
    """Times the default, the raw scores and translated searches, each beside BLAST's default."""
    prepare_for("blast", "subset")
    plain = {"lsdbs": _LSDBS, "raw": f"{_LSDBS} --no-composition", "blastp": f"blastp {_BLAST}"}
    if shutil.which("diamond"):
        prepare_for("diamond", "subset")
        plain["DIAMOND --ultra-sensitive"] = f"{_DIAMOND} --ultra-sensitive"
    _compare(stopwatch, plain, "many.fasta", "subset")
    for queries in _simulate_dna():
        _compare(stopwatch, {"lsdbs": _LSDBS, "blastx": f"blastx {_BLAST}"}, queries, "subset")


def alternatives(stopwatch: Stopwatch) -> None:
    """Gives the time and the recall of each tool, for one query and for thousands."""
    commands = {"lsdbs": _LSDBS, "blastp": f"blastp {_BLAST}"}
    if shutil.which("diamond"):
        modes = "", "--very-sensitive", "--ultra-sensitive"
        commands |= {f"DIAMOND {mode}": f"{_DIAMOND} {mode}" for mode in modes}
    if shutil.which("mmseqs"):
        commands["MMseqs2"] = _MMSEQS
    single = data.write("single.fasta", [next(iter(data.read("queries.fasta")))])
    for queries, database in (single, "swissprot"), ("others.fasta", "subset"):
        for tool in _PREPARATIONS:
            if any(name.lower().startswith(tool) for name in commands):
                prepare_for(tool, database)
        _compare(stopwatch, commands, queries, database)


def prepare_for(tool: str, database: str) -> None:
    Path(tool).mkdir(exist_ok=True)
    if not any(Path(tool).glob(f"{database}.*")):
        run(_PREPARATIONS[tool].format(database))


def _compare(
    stopwatch: Stopwatch, commands: Mapping[str, str], queries: str, database: str
) -> None:
    """Prints each tool's time, and how its pairs at E <= 0.001 compare with lsdbs's."""
    lines = {
        name: f"({command.format(queries, database)}) > hits{k}.tsv"
        for k, (name, command) in enumerate(commands.items())
    }
    with one_core():
        times = stopwatch.race(lines)
    found = {name: _pairs(f"hits{k}.tsv") for k, name in enumerate(commands)}
    print(f"{queries} x {database}: seconds; pairs; share of lsdbs's; its E <= 1e-6 in lsdbs's")
    for name, pairs in found.items():
        strong = [pair for pair, evalue in pairs.items() if evalue <= 1e-6]
        recall = len(pairs.keys() & found["lsdbs"].keys()) / len(found["lsdbs"])
        kept = f"{sum(pair in found['lsdbs'] for pair in strong)} of {len(strong)}"
        print(
            f"  {name:26}{times[name].seconds:7.1f}{len(pairs):8}{recall:8.1%}  {kept}", flush=True
        )


def _pairs(path: str) -> Pairs:
    """Reads the first HSP of each pair. MMseqs2 prints UniProt's accession in place of the id."""
    pairs: Pairs = {}
    for row in map(str.split, Path(path).read_text().splitlines()):
        pairs.setdefault((accession(row[0]), accession(row[1])), float(row[10]))
    return pairs


def _simulate_dna() -> list[str]:
    """Writes genes for some of the mixed queries, with random codons, and reads from all."""
    rng, meanings = random.Random(0), standard_dna_table.forward_table
    codons = {acid: [c for c in meanings if meanings[c] == acid] for acid in meanings.values()}
    genes = [
        (header, "".join(rng.choice(codons.get(acid, ["NNN"])) for acid in residues))
        for header, residues in data.read("mixed.fasta")
    ]
    whole = "".join(bases for _, bases in genes)
    starts = (rng.randrange(len(whole) - _READ_BASES) for _ in range(_READS))
    reads = ((f"read{k}", whole[start : start + _READ_BASES]) for k, start in enumerate(starts))
    return [data.write("genes.fasta", genes[:_GENES]), data.write("reads.fasta", reads)]
