"""Writes distances as text: PHYLIP's square matrix, or a table of pairs."""

import io
import logging
from collections.abc import Sequence
from functools import cache
from tempfile import SpooledTemporaryFile
from typing import IO, TextIO

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.distances.bands import Band, Stream, mirror
from lsdbs.formats.wording import some, table_cell
from lsdbs.trees.substitutions import SATURATED

log = logging.getLogger("lsdbs")

_NAME_WIDTH = 10  # the least: a strict reader takes just these
_NEWICK_MARKS = "():;,[]"  # which PHYLIP's programs refuse in a name
_HELD_BYTES = 4 << 20  # more go to a temporary file


def write_phylip(file: TextIO, names: Sequence[str], stream: Stream, scratch: str | None) -> None:
    """Writes the square matrix. A temporary file keeps what later bands need of earlier ones."""
    _warn_of_names(names)
    file.write(f"{len(names)}\n")
    with SpooledTemporaryFile(_HELD_BYTES, dir=scratch) as spool:
        spooled: list[tuple[range, int]] = []
        for band, distances in stream:
            rows = np.zeros((len(band.rows), len(names)), np.uint32)
            block = rows[:, band.rows.start :]
            block[band.mask] = _millionths(distances)
            mirror(block)
            for earlier, offset in spooled:
                rows[:, earlier.start : earlier.stop] = _read_columns(spool, offset, earlier, band)
            spooled.append((band.rows, spool.seek(0, io.SEEK_END)))
            spool.write(block[:, len(band.rows) :].T.tobytes())
            for number, row in zip(band.rows, rows, strict=True):
                file.write(f"{names[number]:{_NAME_WIDTH}}{_cells(row)}\n")


def write_table(file: TextIO, names: Sequence[str], stream: Stream) -> None:
    fields = list(map(table_cell, names))
    file.write("first\tsecond\tdistance\n")
    for band, distances in stream:
        rest = _millionths(distances)
        for number in band.rows:
            row, rest = np.split(rest, [len(names) - number - 1])
            pairs = zip(fields[number + 1 :], _cells(row).split(), strict=True)
            file.write("".join([f"{fields[number]}\t{other}\t{cell}\n" for other, cell in pairs]))


def _warn_of_names(names: Sequence[str]) -> None:
    if unfit := [
        name
        for name in names
        if len(name) > _NAME_WIDTH or not name.isascii() or set(name) & set(_NEWICK_MARKS)
    ]:
        log.warning(
            "PHYLIP's own programs cannot read this matrix, since they take names of up to %d ASCII"
            " characters without any of %s; for them, rename %s",
            _NAME_WIDTH,
            _NEWICK_MARKS,
            some(unfit),
        )


def _read_columns(spool: IO[bytes], offset: int, earlier: range, band: Band) -> NDArray[np.uint32]:
    size = 4 * len(earlier)
    spool.seek(offset + (band.rows.start - earlier.stop) * size)
    return np.frombuffer(spool.read(len(band.rows) * size), np.uint32).reshape(-1, len(earlier))


def _millionths(distances: NDArray[np.float64]) -> NDArray[np.uint32]:
    """Rounds to millionths as printf does. Scaling can make a false tie, so ties are redone."""
    scaled = distances * 1e6
    rounded = np.rint(scaled)
    scaled -= rounded
    ties = np.abs(scaled, out=scaled) == 0.5
    rounded[ties] = [round(round(distance, 6) * 1e6) for distance in distances[ties].tolist()]
    return rounded.astype(np.uint32)


def _cells(millionths: NDArray[np.uint32]) -> str:
    """Formats distances with six decimals, each with a space before it."""
    heads, tails = _digits()
    thousandths = millionths // 1000
    cells = np.empty(len(millionths), [("blank", "S1"), ("digits", "u8")])
    cells["blank"] = b" "
    cells["digits"] = heads.take(thousandths) | tails.take(millionths - thousandths * 1000)
    return cells.tobytes().decode()


@cache
def _digits() -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    """Returns tables of a distance's first five and last three characters, padded to 8 bytes."""
    heads = "".join(f"{k / 1000:.3f}\0\0\0" for k in range(1000 * int(SATURATED) + 1))
    tails = "".join(f"\0\0\0\0\0{k:03}" for k in range(1000))
    return np.frombuffer(heads.encode(), np.uint64), np.frombuffer(tails.encode(), np.uint64)
