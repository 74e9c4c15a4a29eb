"""Describes the number types of numbers.cuh."""

from typing import NamedTuple


class Number(NamedTuple):
    """A register of this type holds one score for each of its tapes."""

    name: str
    tapes: int
    highest: int  # of the whole numbers that it holds exactly


SHORTS = Number("Shorts", 2, 2**15 - 1)
HALVES = Number("Halves", 2, 2**11)
INTS = Number("Ints", 1, 2**31 - 1)


def fastest_number(architecture: int) -> Number:
    return SHORTS if architecture >= 90 else HALVES if architecture >= 80 else INTS
