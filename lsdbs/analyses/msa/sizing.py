"""Chooses a method by the size of a family, and refuses what is too large for it."""

import numpy as np

from lsdbs.analyses.msa.layout import Indices
from lsdbs.analyses.msa.methods import distinct, model_for
from lsdbs.analyses.msa.options import METHODS
from lsdbs.analyses.msa.posteriors import posterior_bytes
from lsdbs.analyses.msa.representatives import count_representatives
from lsdbs.database.family import Family
from lsdbs.kernels.pair_hmm import scratch_shape
from lsdbs.master.memory import require_memory, room_for_work
from lsdbs.trees.clustering import joining_bytes

_ALWAYS_ACCURATE = 100  # sequences
_MOST_AUTO_BYTES = 400 << 20  # of posteriors: about 400 sequences of 250 residues
_PLACING_BYTES = 60  # for each residue, at the peak


def resolve(memory: int, family: Family, asked: str) -> str:
    """Returns the method to use, or raises if the family is too large for it."""
    lengths = family.sequences.lengths(distinct(family.sequences)[0])
    method = choose_method(lengths) if asked == "auto" else asked
    whole_cells = model_for(family).whole_cells
    needs = {
        name: family.footprint + _bytes_needed(name, lengths, whole_cells) for name in METHODS[1:]
    }
    fitting = [name for name in needs if needs[name] <= room_for_work(memory)]
    named = f"--method {method}" if method == asked else f"the {method} method, which auto chose"
    require_memory(
        memory,
        needs[method],
        f"{named}, for {len(family):,} sequences of up to {lengths[0]:,} residues,",
        f"use --method {fitting[0]}" if fitting else "",
    )
    return method


def check_addition(memory: int, family: Family) -> None:
    needed = family.footprint + _PLACING_BYTES * family.sequences.residues
    require_memory(memory, needed, f"an alignment of {len(family):,} sequences")


def choose_method(lengths: Indices) -> str:
    small = len(lengths) <= _ALWAYS_ACCURATE or posterior_bytes(lengths) <= _MOST_AUTO_BYTES
    return "accurate" if small else "fast"


def _bytes_needed(method: str, lengths: Indices, whole_cells: float) -> float:
    """Estimates a method's peak memory, from lengths in descending order."""
    if method == "accurate":
        # Whether long nucleotide sequences need scratch is known only once they are anchored.
        is_whole = len(lengths) > 1 and lengths[:2].prod() <= whole_cells
        scratch = 4 * scratch_shape(int(lengths[0]), int(lengths[1]), 0).floats if is_whole else 0
        return 1.2 * posterior_bytes(lengths, whole_cells) + 8 * len(lengths) ** 2 + scratch
    if method == "fast":
        sample = np.linspace(0, len(lengths) - 1, count_representatives(len(lengths)), dtype=int)
        core = _bytes_needed("accurate", lengths[sample], whole_cells)
        return core + _PLACING_BYTES * int(lengths.sum())
    # A join takes a byte for each pair of columns, and profiles grow as they are joined.
    joins = 1.5 * int(lengths[:2].prod()) + 300 * int(lengths.sum())
    return 1.5 * joining_bytes(len(lengths)) + joins
