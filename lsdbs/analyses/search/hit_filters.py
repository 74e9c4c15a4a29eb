"""The filters on hits: their identity and coverage, and whether the subject is the query."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.queries import PackedQueries
from lsdbs.analyses.search.ranking import Hits
from lsdbs.database.reader import Database
from lsdbs.formats.fasta import identifier
from lsdbs.formats.headers import versioned_accession


def passing(
    hits: Hits, alignments: NDArray[np.void], queries: PackedQueries, options: Options
) -> NDArray[np.bool_]:
    """Marks the hits whose ALIGNMENT, in the user's coordinates, has each least percentage."""
    along_query = abs(alignments["qend"] - alignments["qstart"]) + 1
    along_subject = alignments["send"] - alignments["sstart"] + 1
    shares = (
        (alignments["nident"], alignments["length"], options.min_identity),
        (along_query, queries.as_given.lengths(hits["query"]), options.min_query_coverage),
        (along_subject, hits["length"], options.min_subject_coverage),
    )
    return np.asarray(np.all([100.0 * part / whole >= least for part, whole, least in shares], 0))


def without_self(hits: Hits, queries: PackedQueries, database: Database) -> Hits:
    """Drops the subjects that have their query's id and, unless that is DNA, its residues.

    `makeblastdb -parse_seqids` leaves only the accession of an id, so that counts too.
    """
    assert queries.names is not None
    suspects = np.arange(len(hits))
    if queries.bases is None:
        alike = np.flatnonzero(hits["length"] == queries.sequences.lengths(hits["query"]))
        pairs = hits[["query", "subject"]][alike].tolist()
        suspects = alike[[queries.sequences[q] == database.subjects[s] for q, s in pairs]]
    ordinals, places = np.unique(hits["ordinal"][suspects], return_inverse=True)
    names = list(map(identifier, database.headers(ordinals)))
    accession = cache(versioned_accession)  # of DNA, every hit is a suspect, and names recur

    def are_one(first: str, second: str) -> bool:
        return first in (second, accession(second)) or accession(first) == second

    pairs = zip(hits["query"][suspects].tolist(), places.tolist(), strict=True)
    return np.delete(hits, suspects[[are_one(queries.names[q], names[k]) for q, k in pairs]])
