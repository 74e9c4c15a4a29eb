"""What the native formatters must write, in plain Python, and hard cases for them."""

import math
import sys

from sequences import protein


def number(value, decimals):
    return "NA" if math.isnan(value) else f"{value:.{abs(decimals)}{'e' if decimals < 0 else 'f'}}"


def hard_numbers(rng):
    """Returns pairs of a value and its decimals."""
    ties = [0.5, 1.5, 2.5, 0.25, 0.125, 0.0625, 1.125, 9.995, 99.95, 999.5, 1125.0, 9.995e-5]
    extremes = [1e308, sys.float_info.max, sys.float_info.min, 1e-310, 5e-324, math.inf, math.nan]
    usual = [rng.random() * 10.0 ** rng.randint(-300, 300) for _ in range(40)]
    usual += [rng.uniform(0, 100) for _ in range(40)]
    beside = [math.nextafter(tie, side) for tie in ties for side in (0, math.inf)]
    return [
        (sign * value, decimals)
        for value in [*extremes, 0.0, *ties, *beside, *usual]
        for sign in (1, -1)
        for decimals in (0, 1, 2, 3, -1, -2)
    ]


def mark(first, second):
    """Unlike BLAST's marks, these show which row is which."""
    return first if first == second else "+" if first < second else " "


MARKS = [ord(mark(chr(first), chr(second))) for first in range(256) for second in range(256)]


def last_position(row, start):
    return start + len(row.replace("-", "")) - 1


def blocks(rows, starts):
    digits, lines = len(str(max(map(last_position, rows, starts)))), []

    def line(name, row, start, column):
        first, letters = last_position(row[:column], start) + 1, row[column : column + 60]
        ends = (first, last_position(letters, first)) if letters.strip("-") else ("", "")
        return f"{name}  {ends[0]:<{digits}}  {letters}  {ends[1]}"

    for column in range(0, len(rows[0]), 60):
        marks = "".join(map(mark, *(row[column : column + 60] for row in rows)))
        lines += ["", line("Query", rows[0], starts[0], column), " " * (digits + 9) + marks]
        lines.append(line("Sbjct", rows[1], starts[1], column))
    return "".join(f"{line}\n" for line in lines)


def hard_alignments(rng):
    """Returns pairs of two rows and their first positions."""
    gapped = "A" * 60 + "-" * 130 + "C", "A" * 191
    pairs = [gapped, gapped[::-1]]
    for width in 0, 1, 59, 60, 61, 120, 121, 1500:
        pairs.append((protein(rng, width, "ACD-"), protein(rng, width, "ACD-")))
    starts = (1, 1), (9, 99), (940, 1), (1, 941), (2**31 - 2000, 5)
    return [(rows, each) for rows in pairs for each in starts]
