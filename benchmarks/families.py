"""Families with a reference alignment, as in balifam: FOLDER/in/NAME and FOLDER/ref/NAME."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from Bio.SeqIO.FastaIO import SimpleFastaParser
from numpy.typing import NDArray

Rows = Mapping[str, str]


class Family(NamedTuple):
    path: Path
    sequences: Rows
    reference: Rows  # of some of them, with the trusted columns in upper case

    def accuracy(self, rows: Rows) -> tuple[float, float]:
        """SP and TC: the shares of the trusted pairs, and columns, that these rows have too."""
        trusted: dict[int, list[int]] = {}
        for name, known in self.reference.items():
            for column, found in zip(_columns(known), _columns(rows[name]), strict=True):
                if known[column].isupper():
                    trusted.setdefault(column, []).append(found)
        parts = [np.unique(each, return_counts=True)[1] for each in trusted.values() if each[1:]]
        kept = sum(sizes @ (sizes - 1) for sizes in parts)
        pairs = sum(sizes.sum() * (sizes.sum() - 1) for sizes in parts)
        return float(kept / pairs), sum(len(sizes) == 1 for sizes in parts) / len(parts)

    def sure_pairs(self, rows: Rows, is_sure: NDArray[np.bool_]) -> tuple[int, int]:
        """Of the pairs of trusted residues in the marked columns: those that are right, and all."""
        cells = Counter(
            (found, column)
            for name, known in self.reference.items()
            for column, found in zip(_columns(known), _columns(rows[name]), strict=True)
            if known[column].isupper() and is_sure[found]
        )
        columns = Counter(found for found, _ in cells.elements())
        right, pairs = (sum(n * (n - 1) // 2 for n in each.values()) for each in (cells, columns))
        return right, pairs


def stranded(rows: Rows) -> float:
    """The share of the rows whose first or last one to three residues lie 30 gaps from the rest."""
    ends = re.compile(r"-*(\w-*){1,3}(?<=-{30})\w")
    return sum(bool(ends.match(row) or ends.match(row[::-1])) for row in rows.values()) / len(rows)


def read_families(folder: Path) -> list[Family]:
    paths = sorted((folder / "in").iterdir())
    return [Family(path, read_rows(path), read_rows(folder / "ref" / path.name)) for path in paths]


def read_rows(path: Path) -> Rows:
    with path.open() as file:
        return {header.split()[0]: row for header, row in SimpleFastaParser(file)}


def _columns(row: str) -> list[int]:
    return [column for column, letter in enumerate(row) if letter.isalpha()]
