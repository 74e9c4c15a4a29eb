"""Made-up sequences for the trials, which are the same in every run."""

import random

import numpy as np

from lsdbs.database.sequences import Sequences
from lsdbs.formats.alphabet import encode
from lsdbs.scoring.background import AMINO_ACIDS


def random_letters(seed: int, length: int, letters: str = AMINO_ACIDS) -> bytes:
    return encode("".join(random.Random(seed).choices(letters, k=length)))


def relative(codes: bytes, seed: int) -> bytes:
    """Returns the sequence with a few letters changed, some left out and some repeated."""
    rng, third = random.Random(seed), len(codes) // 3
    changed = bytes(rng.choice(codes) if rng.random() < 0.1 else code for code in codes)
    return changed[:third] + changed[third + seed % 4 : 2 * third] + changed[2 * third - seed % 3 :]


def repeated(sequences: Sequences, copies: int) -> Sequences:
    """Returns the whole set of sequences several times over."""
    ends = np.cumsum(np.tile(np.diff(sequences.offsets), copies))
    return Sequences(np.tile(sequences.codes, copies), np.append(0, ends))


def random_proteins(count: int, length: int) -> Sequences:
    return Sequences.pack([random_letters(length + seed, length) for seed in range(count)])
