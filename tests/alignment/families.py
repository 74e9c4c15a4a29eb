"""Aligns simulated families, and scores the rows by the families' history."""

from collections import Counter

from tools import write_fasta

import lsdbs


def aligned(sequences, **options):
    rows = lsdbs.msa(write_fasta("in.fa", sequences), **options).rows()
    assert [row.replace("-", "") for row in rows[-len(sequences) :]] == sequences
    assert all(set(column) != {"-"} for column in zip(*rows, strict=True)) or "add" in options
    return rows


def columns_of(row):
    return [column for column, letter in enumerate(row) if letter != "-"]


def text_of(relative):
    return "".join(letter for letter, _ in relative)


def recovered(relatives, rows):
    """The share of the pairs of residues with one ancestor that are in one column."""
    found = Counter(
        (origin, column)
        for relative, row in zip(relatives, rows, strict=True)
        for (_, origin), column in zip(relative, columns_of(row), strict=True)
        if origin is not None
    )
    all_pairs = Counter(origin for origin, _ in found.elements())
    return sum(n * (n - 1) for n in found.values()) / sum(n * (n - 1) for n in all_pairs.values())
