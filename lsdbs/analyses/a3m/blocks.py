"""Aligns a chain's hits in one database, and makes blocks of a3m from them. A rank does this."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.search.hsps import first_hsps
from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.output.a3m import a3m_rows
from lsdbs.analyses.search.queries import PackedQueries
from lsdbs.analyses.search.ranking import Hits
from lsdbs.database.reader import Database
from lsdbs.formats.alphabet import decode
from lsdbs.formats.fasta import identifier
from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.thinning import Thinning, effective_depth
from lsdbs.results.table import Arrays, chunks

_TRACED_CELLS = 1 << 20  # of the rows that are made at once


class Purpose(Enum):
    MAIN = auto()
    ENVIRONMENTAL = auto()
    PAIRING = auto()


class Need(NamedTuple):
    """Names one block of a chain."""

    chain: bytes  # its codes
    purpose: Purpose
    thinning: Thinning = Thinning()


class Row(NamedTuple):
    header: bytes  # without its `>`
    letters: bytes
    taxon: int = 0
    bits: float = 0.0

    def __bytes__(self) -> bytes:
        return b">%s\n%s\n" % (self.header, self.letters)


class Block(NamedTuple):
    """Holds some rows of a chain, best first and without the chain itself, as arrays."""

    text: NDArray[np.uint8]
    taxa: NDArray[np.int64]
    bits: NDArray[np.float64]
    effective_depth: NDArray[np.int64]  # one number

    @classmethod
    def of(cls, rows: Sequence[Row], effective: int = 1) -> Self:
        return cls(
            np.frombuffer(b"".join(map(bytes, rows)), np.uint8),
            np.array([row.taxon for row in rows], np.int64),
            np.array([row.bits for row in rows], np.float64),
            np.array([effective]),
        )

    @property
    def depth(self) -> tuple[int, int]:
        """Returns its rows and their effective number. Both count the chain itself."""
        return 1 + len(self.taxa), int(self.effective_depth[0])

    def rows(self) -> list[Row]:
        lines = self.text.tobytes().splitlines()
        headers = (line[1:] for line in lines[::2])
        return list(map(Row, headers, lines[1::2], self.taxa.tolist(), self.bits.tolist()))


class Parcel(NamedTuple):
    needs: Sequence[Need]  # all of one chain
    query: PackedQueries
    hits: Hits


def letters_of(chain: bytes) -> bytes:
    """Returns a chain as a row. Predictors know no stop."""
    return decode(chain).replace("*", "X").encode()


def make_blocks(
    options: Options, least_coverage: float, database: Database, cpu: Cpu, parcel: Parcel
) -> Arrays:
    """Returns the arrays of one block after another."""
    rows = list(_align(options, least_coverage, database, cpu, parcel))
    query, arrays = letters_of(parcel.needs[0].chain), list[NDArray[np.generic]]()
    for _, purpose, thinning in parcel.needs:
        if purpose is Purpose.PAIRING:
            arrays += Block.of(_best_of_each_taxon(rows))
        else:
            kept = [rows[k] for k in thinning.choose(cpu, query, [row.letters for row in rows])]
            arrays += Block.of(kept, effective_depth(cpu, query, [row.letters for row in kept]))
    database.check_sizes()
    return arrays


def _align(
    options: Options, least_coverage: float, database: Database, cpu: Cpu, parcel: Parcel
) -> Iterator[Row]:
    """Yields the rows, with the headers of the ColabFold server. Their positions count from 0."""
    length, statistics = parcel.query.sequences.residues, options.scoring.statistics
    assert statistics
    for part in chunks(len(parcel.hits), 1 + _TRACED_CELLS // length):
        hits = parcel.hits[part].copy()
        hits["query"] = 0
        hsps = first_hsps(database, cpu, parcel.query, options, hits)
        found = hsps.records["alignment"]
        ordinals, places = np.unique(hits["ordinal"], return_inverse=True)
        headers, taxa = database.headers(ordinals), database.taxon_lists(ordinals)
        rows = a3m_rows(*hsps.rows(), found["qstart"], length).split()
        all_bits = statistics.bit_scores(hits["corrected"]).tolist()
        for hit, own, place, bits, row in zip(hits, found, places, all_bits, rows, strict=True):
            if 100 * (1 + int(own["qend"] - own["qstart"])) < least_coverage * length:
                continue
            header = (
                f"{identifier(headers[place])}\t{bits:.0f}\t{own['nident'] / own['length']:.3f}"
                f"\t{hit['evalue']:.3E}\t{own['qstart'] - 1}\t{own['qend'] - 1}\t{length}"
                f"\t{own['sstart'] - 1}\t{own['send'] - 1}\t{hit['length']}"
            )
            taxon = int(taxa[place].partition(";")[0] or 0)
            yield Row(header.encode(errors="replace"), bytes(row), taxon, bits)


def _best_of_each_taxon(rows: Sequence[Row]) -> list[Row]:
    best: dict[int, Row] = {}
    for row in rows:
        if row.taxon:
            best.setdefault(row.taxon, row)
    return list(best.values())
