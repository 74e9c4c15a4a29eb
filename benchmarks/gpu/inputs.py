"""Writes the inputs of the GPU's benchmarks, from any proteins. The reads and SNPs are made up."""

import random
import shutil
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np

import lsdbs
from benchmarks import data
from lsdbs.scoring.background import AMINO_ACIDS


class Sizes(NamedTuple):
    residues: int  # of the database, for which the proteins are repeated
    queries: int
    long_query: int
    distances: int  # sequences
    family: int
    long_protein: int
    reads: int
    long_reads: int
    long_read: int
    genome: int
    snps: int


FULL = Sizes(178_000_000, 100, 5478, 3000, 100, 2000, 50_000, 400, 5000, 1_000_000, 16_000)
REHEARSAL = Sizes(10_000, 2, 1100, 12, 4, 200, 40, 2, 400, 3000, 60)


def write_inputs(source: Path, sizes: Sizes) -> str:
    """Returns a description of the database."""
    rng, proteins = random.Random(0), [residues for _, residues in data.read(source)]
    subjects, total = [], 0
    for residues in cycle(proteins):
        subjects.append(residues)
        if (total := total + len(residues)) >= sizes.residues:
            break
    lsdbs.makedb(_write("database.fasta", subjects), "database")

    shutil.copy(Path(__file__).parents[2] / "examples/atpase.hmm", ".")
    _write("batch.fasta", rng.sample([p for p in proteins if len(p) <= 2000], sizes.queries))
    _write("one.fasta", [rng.choice([p for p in proteins if len(p) >= 300])[:300]])
    _write("long.fasta", ["".join(rng.sample(proteins, 100))[: sizes.long_query]])
    _write("mixed.fasta", rng.choices([p for p in proteins if len(p) <= 600], k=sizes.distances))
    for name, length in ("family", sizes.long_protein // 5), ("giants", sizes.long_protein):
        root = "".join(rng.choices(AMINO_ACIDS, k=length))
        _write(f"{name}.fasta", [_changed(rng, root, 0.3) for _ in range(sizes.family)])
    _write_reads(rng, sizes)
    _write_study(sizes.snps, 1232)
    longest = max(map(len, subjects))
    return (
        f"{len(subjects):,} proteins with {total:,} residues, of which the longest has {longest:,}"
    )


def _write_reads(rng: random.Random, sizes: Sizes) -> None:
    genome = "".join(rng.choices("ACGT", k=sizes.genome))
    amplicons = [genome[start : start + 250] for start in range(0, 2500, 250)]
    tags, primer = ["AAACCCGG", "CCCAAATT", "GTGTGTAC", "TGTGACCA"], genome[-20:]
    noisy = [_changed(rng, amplicon, 0.05) for amplicon in amplicons * 50]
    reads = [rng.choice(tags) + primer + rng.choice(noisy) for _ in range(sizes.reads)]
    _write("genome.fasta", [genome])
    _write("amplicons.fasta", amplicons)
    _write("reads.fasta", reads)
    _write("few-reads.fasta", reads[: sizes.long_reads])
    _write("gene.fasta", [gene := genome[: sizes.long_read]])
    _write("long-reads.fasta", [_changed(rng, gene, 0.1) for _ in range(sizes.long_reads)])
    _write("primer.fasta", [primer])
    Path("tags.csv").write_text("".join(f"sample{k},{tag}\n" for k, tag in enumerate(tags)))


def _write_study(snps: int, samples: int) -> None:
    """Writes PLINK's three files. The samples are a multiple of 4."""
    calls = np.random.default_rng(0).binomial(2, 0.3, (snps, samples // 4, 4))
    packed = np.array([3, 2, 0])[calls] @ [1, 4, 16, 64]
    Path("study.bed").write_bytes(b"\x6c\x1b\x01" + packed.astype(np.uint8).tobytes())
    Path("study.bim").write_text("".join(f"1 rs{k} 0 {k + 1}000 A G\n" for k in range(snps)))
    Path("study.fam").write_text("".join(f"f{k} s{k} 0 0 0 {k % 2 + 1}\n" for k in range(samples)))


def _changed(rng: random.Random, letters: str, rate: float) -> str:
    """Of the changes, half are substitutions, and the others insertions and deletions."""
    return "".join(
        "".join(rng.choices(letters, k=rng.choice([0, 1, 1, 2]))) if rng.random() < rate else letter
        for letter in letters
    )


def _write(path: str, sequences: list[str]) -> str:
    return data.write(path, ((f"s{k}", letters) for k, letters in enumerate(sequences)))
