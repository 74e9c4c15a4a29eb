"""Makes a database in which the relatives and the taxa of three chains are known."""

import random
from types import SimpleNamespace

from sequences import background, mutated
from tools import write_fasta

TAXA = {0: (1, 2, 3, 4), 1: (2, 3, 4, 5), 2: (3, 4, 6)}  # in which each chain has an orthologue


def plant(folder):
    rng = random.Random(0)
    chains = [background(rng, length) for length in (120, 90, 150)]
    main = {f"other{k} OX={k % 7 + 1}": background(rng, 200) for k in range(100)}
    for k, taxa in TAXA.items():
        main |= {f"paralogue{k}_{t} OX={t}": mutated(rng, chains[k], 0.5) for t in taxa}
        main |= {f"orthologue{k}_{t} OX={t}": mutated(rng, chains[k], 0.15) for t in taxa}
        main |= {f"copy{k}": chains[k]}
    environmental = {f"metagenome{k}": mutated(rng, chains[k % 2], 0.4) for k in range(6)}
    return SimpleNamespace(
        chains=chains,
        proteins={header.split()[0]: letters for header, letters in (main | environmental).items()},
        main=write_fasta(folder / "main.fa", main),
        environmental=write_fasta(folder / "env.fa", environmental),
    )


def records(text):
    """Returns each row of an a3m with its name."""
    lines = [line for line in text.splitlines() if line[0] != "#"]
    return [(a[1:].split("\t")[0], b) for a, b in zip(lines[::2], lines[1::2], strict=True)]


def columns(row):
    return "".join(letter for letter in row if not letter.islower())
