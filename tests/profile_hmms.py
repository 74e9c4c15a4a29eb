"""Made-up profile HMMs, and sequences that are hard on their filters."""

from pathlib import Path

import numpy as np
from sequences import background, evolved, mutated, protein

from lsdbs.analyses.hmm.extra import AMINO, easel, plan7
from lsdbs.analyses.hmm.models import filter_model
from lsdbs.analyses.hmm.options import Options
from lsdbs.database.sequences import Sequences
from lsdbs.formats.alphabet import LETTERS
from lsdbs.kernels.hmm_filters.problem import Subjects

_QUICKLY = {"EmN": 30, "EvN": 30, "EfN": 30, "Eft": 0.1}


def digital(texts):
    named = (easel.TextSequence(name=f"s{k}", sequence=text) for k, text in enumerate(texts))
    return easel.TextSequenceBlock(named).digitize(AMINO)


def sequence_model(root):
    return plan7.Builder(AMINO, **_QUICKLY).build(digital([root])[0], plan7.Background(AMINO))[2]


def family_hmm(rng, root, name="family"):
    """From relatives of the root, whose insertions are left out."""
    rows = []
    for _ in range(rng.choice([2, 8, 30])):
        letters = {origin: letter for letter, origin in evolved(rng, root, 0.5)}
        rows.append("".join(letters.get(k, "-") for k in range(len(root))))
    named = [easel.TextSequence(name=f"s{k}", sequence=row) for k, row in enumerate([root, *rows])]
    alignment = easel.TextMSA(name=name, sequences=named).digitize(AMINO)
    builder = plan7.Builder(AMINO, symfrac=0, **_QUICKLY)
    return builder.build_msa(alignment, plan7.Background(AMINO))[0]


def family_model(rng, root):
    return family_hmm(rng, root).to_profile().to_optimized()


def write_models(path, hmms):
    with Path(path).open("wb") as file:
        for hmm in hmms:
            hmm.write(file)
    return path


def hard_subjects(rng, root, count):
    """Most are near a threshold: remote relatives, pieces and their repeats, and peptides."""

    def piece(most):
        first = rng.randrange(len(root))
        return root[first : first + rng.randint(1, most)]

    kinds = [
        lambda: mutated(rng, root, rng.uniform(0.6, 1))[:400],
        lambda: piece(12),
        lambda: piece(9) * rng.randint(2, 30),
        lambda: "".join(piece(10) + background(rng, rng.randint(0, 30)) for _ in range(6)),
        lambda: "".join(root[k : k + 6] for k in range(0, min(len(root), 200), rng.randint(7, 40))),
        lambda: background(rng, rng.choice([1, 2, 5, 50, 600])),
        lambda: piece(14) + protein(rng, 9, "BJOUXZ*") + piece(14) + "*",
    ]
    return [rng.choice(kinds)() for _ in range(count)]


def subjects_of(texts):
    """As a database has them, without their final stops."""
    stored = [bytes(map(LETTERS.index, text.removesuffix("*"))) for text in texts]
    lengths = np.array(list(map(len, texts)), np.int32)
    return Subjects(Sequences.pack(stored), np.arange(len(texts)), lengths)


def filter_models(profiles, flags=""):
    return [filter_model(profile, Options(flags=flags)) for profile in profiles]
