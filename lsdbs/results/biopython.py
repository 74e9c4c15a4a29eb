"""Builds Biopython's objects. It is slow to import, so this module is imported where it is used."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from Bio.Align import Alignment
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

from lsdbs.formats.fasta import identifier


def record(title: str, letters: Any) -> SeqRecord:
    """Returns the record that Biopython's parser would make of this FASTA header."""
    name = identifier(title)
    return SeqRecord(Seq(letters) if isinstance(letters, str) else letters, name, name, title)


def pairwise_alignment(
    target: SeqRecord, query: SeqRecord, rows: Sequence[str], starts: Sequence[int], turned: bool
) -> Alignment:
    """Returns an alignment from its rows and their 1-based starts, the target's first.

    If the query's other strand is aligned, it is `turned`, and its row starts at its far end.
    """
    steps = Alignment.parse_printed_alignment([row.encode() for row in rows])[1]
    target_start, query_start = (max(start - 1, 0) for start in starts)
    along_query = query_start + 1 - steps[1] if turned else query_start + steps[1]
    return Alignment([target, query], np.array([target_start + steps[0], along_query]))
