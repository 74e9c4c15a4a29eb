"""Chooses a method, refuses what is too large for it, and runs it."""

import numpy as np

from lsdbs.analyses.distances.analysis import choose_scoring
from lsdbs.analyses.msa.accurate import align_accurately
from lsdbs.analyses.msa.clustalw import align_as_clustalw
from lsdbs.analyses.msa.fast import add_to, align_fast
from lsdbs.analyses.msa.layout import Indices, Layout
from lsdbs.analyses.msa.options import METHODS
from lsdbs.analyses.msa.posteriors import posterior_bytes
from lsdbs.analyses.msa.representatives import count_representatives
from lsdbs.database.family import Family
from lsdbs.database.sequences import Sequences
from lsdbs.errors import LsdbsError
from lsdbs.kernels import pair_hmm
from lsdbs.master.master import Master
from lsdbs.master.memory import require_memory, room_for_work
from lsdbs.master.progress import Progress
from lsdbs.scoring.pair_model import PairModel
from lsdbs.trees.clustering import joining_bytes
from lsdbs.trees.tree import Tree

_ALWAYS_ACCURATE = 100  # sequences
_MOST_AUTO_BYTES = 400 << 20  # of posteriors: about 400 sequences of 250 residues
_PLACING_BYTES = 60  # for each residue, at the peak


def resolve(memory: int, family: Family, asked: str) -> str:
    """Returns the method to use, or raises if the family is too large for it."""
    lengths = family.sequences.lengths(_distinct(family.sequences, 0)[0])
    method = choose_method(lengths) if asked == "auto" else asked
    _check_size(memory, family, lengths, method, asked)
    return method


def check_addition(memory: int, family: Family) -> None:
    longest = int(family.sequences.lengths().max())
    if longest > pair_hmm.LONGEST:
        raise LsdbsError(f"--add takes up to {pair_hmm.LONGEST:,} residues, not {longest:,}")
    needed = family.footprint + _PLACING_BYTES * family.sequences.residues
    require_memory(memory, needed, f"an alignment of {len(family):,} sequences")


def align(
    master: Master, family: Family, method: str, guide: Tree | None, progress: Progress
) -> Layout:
    """Aligns a family by a method from `resolve`. Identical sequences are aligned once."""
    kept, rows = _distinct(family.sequences, 0)
    sequences, guide = family.sequences.take(kept), guide and guide.pruned_to(kept.tolist())
    scoring, model, nucleic = choose_scoring(family), _model(family), family.alphabet == "dna"
    if method == "accurate":
        layout = align_accurately(master, sequences, model, guide, progress)
    elif method == "fast":
        layout = align_fast(master, sequences, scoring, model, guide, progress)
    else:
        layout = align_as_clustalw(master, sequences, scoring, nucleic, guide, progress)
    return layout.take(rows)


def add(master: Master, family: Family, core: Layout, progress: Progress) -> Layout:
    """Adds the rest of a family to `core`, which aligns its first sequences."""
    kept, rows = _distinct(family.sequences, len(core))
    sequences = family.sequences.take(kept)
    layout = add_to(master, core, sequences, choose_scoring(family), _model(family), progress)
    return layout.take(rows)


def choose_method(lengths: Indices) -> str:
    if lengths.max() > pair_hmm.LONGEST:
        return "clustalw"
    small = len(lengths) <= _ALWAYS_ACCURATE or posterior_bytes(lengths) <= _MOST_AUTO_BYTES
    return "accurate" if small else "fast"


def _model(family: Family) -> PairModel:
    return PairModel.of_nucleotides() if family.alphabet == "dna" else PairModel.of_proteins()


def _distinct(sequences: Sequences, fixed: int) -> tuple[Indices, Indices]:
    """Returns the indices of the distinct sequences, and each sequence's place among those.

    The first `fixed` are all kept. The others follow longest first, and then by their residues.
    """
    codes, firsts = [sequences[k] for k in range(len(sequences))], dict[bytes, int]()
    originals = np.array([firsts.setdefault(each, k) for k, each in enumerate(codes)])
    originals[:fixed] = np.arange(fixed)
    others = [k for k in firsts.values() if k >= fixed]
    kept = np.array([*range(fixed), *sorted(others, key=lambda k: (-len(codes[k]), codes[k]))])
    numbers = np.empty(len(codes), np.int64)
    numbers[kept] = np.arange(len(kept))
    return kept, numbers[originals]


def _check_size(memory: int, family: Family, lengths: Indices, method: str, asked: str) -> None:
    usable = METHODS[1:] if lengths[0] <= pair_hmm.LONGEST else ("clustalw",)
    if method not in usable:
        raise LsdbsError(
            f"--method {method} takes up to {pair_hmm.LONGEST:,} residues, not {lengths[0]:,};"
            " use --method clustalw"
        )
    needs = {name: family.footprint + _bytes_needed(name, lengths) for name in usable}
    fitting = [name for name in usable if needs[name] <= room_for_work(memory)]
    named = f"--method {method}" if method == asked else f"the {method} method, which auto chose"
    require_memory(
        memory,
        needs[method],
        f"{named}, for {len(family):,} sequences of up to {lengths[0]:,} residues,",
        f"use --method {fitting[0]}" if fitting else "",
    )


def _bytes_needed(method: str, lengths: Indices) -> float:
    """Estimates a method's peak memory, from lengths in descending order."""
    if method == "accurate":
        return 1.2 * posterior_bytes(lengths) + 8 * len(lengths) ** 2
    if method == "fast":
        sample = np.linspace(0, len(lengths) - 1, count_representatives(len(lengths)), dtype=int)
        return _bytes_needed("accurate", lengths[sample]) + _PLACING_BYTES * int(lengths.sum())
    # A join takes a byte for each pair of columns, and profiles grow as they are joined.
    joins = 1.5 * int(lengths[:2].prod()) + 300 * int(lengths.sum())
    return 1.5 * joining_bytes(len(lengths)) + joins
