"""Computes all distances from rank 0, with a job for each band of the matrix's rows."""

import logging

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.distances.bands import Stream, bands, mirror
from lsdbs.analyses.distances.job import PairRows, compare
from lsdbs.database.family import Family
from lsdbs.database.sequences import Sequences
from lsdbs.errors import UsageError
from lsdbs.formats.files import PathLike
from lsdbs.formats.wording import counted
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress, stage
from lsdbs.scoring.scheme import Scoring, load_nucleotide_scoring, load_scoring
from lsdbs.trees.substitutions import SATURATED, corrected

log = logging.getLogger("lsdbs")


def choose_scoring(
    family: Family,
    matrix: PathLike | None = None,
    gap_open: int | None = None,
    gap_extend: int | None = None,
) -> Scoring:
    if matrix is None and family.alphabet == "dna":
        return load_nucleotide_scoring(gap_open, gap_extend)
    scoring = load_scoring(matrix or "BLOSUM62", gap_open, gap_extend)
    if not scoring.matrix.is_symmetric:
        raise UsageError(f"{matrix}: distances need a symmetric matrix")
    return scoring


def count_cells(lengths: NDArray[np.int64]) -> int:
    """Returns the number of DP cells in aligning all pairs of sequences of these lengths."""
    return (int(lengths.sum()) ** 2 - int(lengths @ lengths)) // 2


def compute_distances(
    master: Master, sequences: Sequences, scoring: Scoring, progress: Progress
) -> Stream:
    """Yields each band with its distances, which are 1 - identities / the shorter length."""
    master.share(sequences)
    lengths = sequences.lengths()
    whole = count_cells(lengths) or 1
    for band in bands(len(sequences)):
        first, last = band.rows.start, band.rows.stop
        # Each of the band's sequences meets all later ones, and the longer ones in the band.
        own = first + np.argsort(-lengths[first:last], kind="stable")
        later = last + np.argsort(-lengths[last:], kind="stable")
        subjects = np.concatenate([later, own])
        rows = PairRows(scoring, own, subjects, len(later) + np.arange(len(own)), identities=True)
        before, after = (1 - count_cells(lengths[row:]) / whole for row in (first, last))
        table = compare(master, rows, stage(progress, before, after))
        block = table[np.argsort(own)].take(np.argsort(subjects), axis=1)
        mirror(block)
        shorter = np.minimum.outer(lengths[first:last], lengths[first:], dtype=np.int32)
        mask = band.mask
        yield band, 1 - block[mask] / shorter[mask]


def correcting(stream: Stream, alphabet: str) -> Stream:
    """Corrects distances for repeated substitutions, and warns if any are too large for that."""
    saturated = 0
    for band, differences in stream:
        distances = corrected(differences, alphabet)
        saturated += int(np.count_nonzero(distances == SATURATED))
        yield band, distances
    if saturated:
        pairs = counted(saturated, "pair differs", "pairs differ")
        log.warning("%s too much to be corrected, and the distance is %g there", pairs, SATURATED)
