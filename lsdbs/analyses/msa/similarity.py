"""Scores how alike pairs of sequences are, as quickly as their lengths allow."""

import numpy as np

from lsdbs.analyses.distances.job import PairRows, compare
from lsdbs.analyses.msa.anchoring import anchor_pairs
from lsdbs.analyses.msa.layout import Indices
from lsdbs.database.sequences import Sequences
from lsdbs.formats.alphabet import LETTERS
from lsdbs.master.master import Master
from lsdbs.master.progress import Progress
from lsdbs.scoring.scheme import Scoring

_LONGEST_SCORED = 8192  # bases; longer sequences are compared by their anchors


class Similarity:
    """Compares the sequences that it has shared with the ranks, until other inputs are shared."""

    def __init__(
        self, master: Master, sequences: Sequences, scoring: Scoring, is_nucleic: bool
    ) -> None:
        self._master, self.sequences, self.scoring = master, sequences, scoring
        self._longest_first = np.argsort(-sequences.lengths(), kind="stable")
        self._is_anchored = is_nucleic and sequences.lengths().max() > _LONGEST_SCORED
        master.share(sequences)

    def scores(self, queries: Indices, progress: Progress) -> Indices:
        """Returns the local score of each [sequence, query], or else that of their anchors."""
        count, order = len(self.sequences), self._longest_first
        if self._is_anchored:
            pairs = queries.repeat(count), np.tile(np.arange(count), len(queries))
            anchored = anchor_pairs(self._master, *pairs, progress=progress).anchored
            match = int(self.scoring.matrix.scores.diagonal()[LETTERS.index("A")])
            return match * anchored.reshape(-1, count).T
        rows = PairRows(
            self.scoring, queries, order, np.full(len(queries), count), identities=False
        )
        return compare(self._master, rows, progress).T[np.argsort(order)].astype(np.int64)
