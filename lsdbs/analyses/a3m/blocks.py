"""Makes blocks of a3m from a chain's rows in one database. A rank does this."""

from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.database.reader import Database
from lsdbs.formats.alphabet import decode
from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.thinning import Thinning, effective_depth
from lsdbs.results.table import Arrays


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

    @property
    def has_residues(self) -> bool:
        return bool(self.letters.strip(b"-"))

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


RowMaker = Callable[[Database, Cpu], Iterable[Row]]  # it travels to a rank


class Parcel(NamedTuple):
    needs: Sequence[Need]  # all of one chain
    make_rows: RowMaker


def letters_of(chain: bytes) -> bytes:
    """Returns a chain as a row. Predictors know no stop."""
    return decode(chain).replace("*", "X").encode()


def hit_header(
    name: str,
    figures: tuple[float, float, float],
    query: tuple[int, int, int],
    subject: tuple[int, int, int],
) -> bytes:
    """Returns a header as the ColabFold server writes it, in which positions count from 0.

    The figures are bits, identity and E-value. Each side has its start, end and length.
    """
    sides = (f"\t{start - 1}\t{end - 1}\t{length}" for start, end, length in (query, subject))
    return "{}\t{:.0f}\t{:.3f}\t{:.3E}{}{}".format(name, *figures, *sides).encode(errors="replace")


def make_blocks(least_coverage: float, database: Database, cpu: Cpu, parcel: Parcel) -> Arrays:
    """Returns the arrays of one block after another."""
    query, arrays = letters_of(parcel.needs[0].chain), list[NDArray[np.generic]]()
    rows = [
        row
        for row in parcel.make_rows(database, cpu)
        if 100 * (len(query) - _uncovered(row.letters)) >= least_coverage * len(query)
    ]
    for _, purpose, thinning in parcel.needs:
        if purpose is Purpose.PAIRING:
            arrays += Block.of(_best_of_each_taxon(rows))
        else:
            kept = [rows[k] for k in thinning.choose(cpu, query, [row.letters for row in rows])]
            arrays += Block.of(kept, effective_depth(cpu, query, [row.letters for row in kept]))
    return arrays


def _uncovered(row: bytes) -> int:
    return len(row) - len(row.strip(b"-"))


def _best_of_each_taxon(rows: Sequence[Row]) -> list[Row]:
    best: dict[int, Row] = {}
    for row in rows:
        if row.taxon:
            best.setdefault(row.taxon, row)
    return list(best.values())
