"""Text for many rows at once is what plain Python would write for each."""

import math
import pickle

import numpy as np
import plain_text
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsdbs.analyses.search.columns import COLUMNS
from lsdbs.formats.files import to_bytes, to_text
from lsdbs.kernels.text import Texts, alignment_blocks, join_rows, printed, table_lines

texts = st.lists(st.text("a\t\n\0é🧬") | st.binary().map(to_text), max_size=8)


def test_numbers_round_as_in_python(rng):
    pairs = plain_text.hard_numbers(rng)
    values, decimals = map(np.array, zip(*pairs, strict=True))
    assert printed(values, decimals).tolist() == [plain_text.number(*pair) for pair in pairs]
    assert printed(values[:0], 2).tolist() == []


@given(st.lists(st.floats()), st.integers(-6, 6))
def test_any_numbers_with_the_same_decimals(values, decimals):
    wanted = [plain_text.number(value, decimals) for value in values]
    assert printed(np.array(values), decimals).tolist() == wanted


def evalue(value):
    if value < 0.0009:
        return "0.0" if value < 1e-180 else f"{value:.2e}"
    return plain_text.number(value, 3 if value < 0.1 else 2 if value < 1 else int(value < 10))


def bit_score(value):
    return str(int(value)) if value > 99.9 else plain_text.number(value, 1)


@pytest.mark.parametrize(
    ("column", "rule", "thresholds"),
    [
        ("evalue", evalue, [0, 1e-180, 1e-99, 0.0009, 0.0995, 0.1, 0.995, 1, 9.95, 10, 10.5, 1e15]),
        ("bitscore", bit_score, [-1.25, 0, 9.95, 99.85, 99.9, 99.95, 100, 100.5, 1000, 1e7]),
    ],
)
def test_columns_at_their_thresholds(column, rule, thresholds):
    values = [
        math.nextafter(value, side) for value in thresholds for side in (-1e99, value, math.inf)
    ] + [math.nan]
    assert COLUMNS[column].show(np.array(values)).tolist() == list(map(rule, values))


def test_blocks_of_alignments(rng):
    cases = plain_text.hard_alignments(rng)
    rows = tuple(Texts.of([each[side] for each, _ in cases]) for side in (0, 1))
    starts = np.array([each for _, each in cases]).T
    ends = np.array([list(map(plain_text.last_position, *case)) for case in cases]).T
    marks = np.array(plain_text.MARKS, np.uint8)
    wanted = [plain_text.blocks(*case) for case in cases]
    assert alignment_blocks(rows, starts, ends, marks).tolist() == wanted
    with pytest.raises(ValueError, match="differ in length"):
        alignment_blocks((rows[0], rows[1][::-1]), starts, ends, marks)


@given(texts)
def test_texts_hold_any_bytes(strings):
    encoded = list(map(to_bytes, strings))
    for column in Texts.of(strings), Texts.of(encoded):
        assert (len(column), column.tolist(), column.split()) == (len(strings), strings, encoded)
        assert column.lengths().tolist() == list(map(len, encoded))


@given(texts.filter(len), st.lists(st.integers(0, 99), max_size=12))
def test_rows_that_are_chosen_in_any_order(strings, numbers):
    rows = np.array(numbers, int) % len(strings)
    column, wanted = Texts.of(strings)[rows], [strings[row] for row in rows]
    assert column.tolist() == wanted and column[1:3].tolist() == wanted[1:3]
    assert column.map(ascii).tolist() == list(map(ascii, wanted))
    shown = rows % 2 == 0
    assert column.where(shown).tolist() == [strings[row] * (row % 2 == 0) for row in rows.tolist()]

    lines = [f"{text}\t{row - 3}\té\n" for text, row in zip(wanted, rows, strict=True)]
    table = table_lines([column, rows - 3, "é"])
    assert table.tolist() == lines
    assert table.stretch(range(len(lines))[1:3]) == to_bytes("".join(lines[1:3]))

    copy = pickle.loads(pickle.dumps(column))
    assert copy.tolist() == wanted and len(copy.data) == column.lengths().sum()


def test_lines_runs_and_their_concatenation():
    lines, runs = Texts.lines("é\n\nb\n"), Texts.repeated("-", np.array([2, -1, 0]))
    assert Texts.concatenate([lines[1:], runs, lines[:0]]).tolist() == ["", "b", "--", "", ""]
    assert join_rows([lines, runs]).tolist() == ["é--", "", "b"]
