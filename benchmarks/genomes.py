"""Multiple alignment of simulated viral genomes, beside MAFFT's default."""

import shutil
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks import data
from benchmarks.families import Rows, read_rows
from benchmarks.timing import Stopwatch, one_core, peak_megabytes

_COUNT, _LENGTH = 50, 30_000
_SUBSTITUTIONS, _INDELS, _MEAN_INDEL = 0.05, 0.002, 4  # from the ancestor to each genome
_BASES = np.frombuffer(b"ACGT", np.uint8)

Origins = NDArray[np.int64]  # each base's place in the ancestor, or -1 if it was inserted


def compare(stopwatch: Stopwatch) -> None:
    random = np.random.default_rng(0)
    ancestor = random.integers(4, size=_LENGTH)
    genomes, origins = zip(*(_descendant(random, ancestor) for _ in range(_COUNT)), strict=True)
    data.write("genomes.fasta", ((f"g{k}", genome) for k, genome in enumerate(genomes)))
    commands = {"lsdbs": "lsdbs msa genomes.fasta --threads 1 --device cpu > lsdbs.afa"}
    if shutil.which("mafft"):
        commands["MAFFT"] = "mafft --quiet genomes.fasta > MAFFT.afa"
    with one_core():
        times = stopwatch.race(commands)
    print("SP, TC and seconds")
    for name, measured in times.items():
        sp, tc = _accuracy(read_rows(Path(f"{name}.afa")), origins)
        print(f"  {name:6} {sp:.5f} {tc:.4f} {measured.seconds:6.1f}")
    print(f"  lsdbs takes {peak_megabytes('lsdbs msa genomes.fasta --quiet')[1]:.0f} MB")


def _descendant(random: np.random.Generator, ancestor: NDArray[np.int64]) -> tuple[str, Origins]:
    origins = np.arange(len(ancestor))
    for place in np.flatnonzero(random.random(len(ancestor)) < _INDELS)[::-1]:
        size = random.geometric(1 / _MEAN_INDEL)
        if random.random() < 0.5:
            origins = np.insert(origins, min(place, len(origins)), [-1] * size)
        else:
            origins = np.delete(origins, np.s_[place : place + size])
    bases = np.where(origins < 0, random.integers(4, size=len(origins)), ancestor[origins])
    changes = random.integers(1, 4, len(bases)) * (random.random(len(bases)) < _SUBSTITUTIONS)
    return _BASES[(bases + changes) % 4].tobytes().decode(), origins


def _accuracy(rows: Rows, origins: tuple[Origins, ...]) -> tuple[float, float]:
    """The shares of the true pairs, and of the ancestor's columns, that the rows have too."""
    columns = [
        np.flatnonzero(np.frombuffer(row.encode(), "u1") != ord("-")) for row in rows.values()
    ]
    cells = np.stack([np.concatenate(origins), np.concatenate(columns)], axis=1)
    cells, kept = np.unique(cells[cells[:, 0] >= 0], axis=0, return_counts=True)
    sizes = np.bincount(cells[:, 0], kept)
    return float(kept @ (kept - 1) / (sizes @ (sizes - 1))), float(
        (np.bincount(cells[:, 0]) == 1).mean()
    )
