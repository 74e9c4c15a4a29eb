"""Lays the scores of models out for the lanes of a device."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels.hmm_filters.problem import SYMBOLS, FilterModel

_ALIGNMENT = 64  # bytes, as kMostLanes
_BARRIER = 2  # rows of the lowest score after a model, which bring any cell down to 0
_LOWEST_BYTE = -128
_SHIFT_ROWS, _BORDER_ROWS = 1, 2  # what a pass costs beside its rows

# As in problem.hpp and cpu/filters.cpp.
_FRACTION = 64
_BYTE_SCALE, _BYTE_EXIT, _BYTE_ROOM = 3 / math.log(2), 3, 255 - 190
_NEVER = 20_000

# Raising a score only lets more pass. With these, no sum in cpu/viterbi.hpp wraps.
_LOWEST_MATCH, _LOWEST_TRANSITIONS = -8000, np.array([-14_000, *[-5000] * 7], np.int16)
_ENTRY, _FROM_DELETION = 0, 3

_MODEL = np.dtype(
    [
        *((name, "i8") for name in ("ungapped", "matches", "transitions")),
        *((name, "f8") for name in ("msv_f1", "msv_f2", "viterbi_f2")),
        ("odds", "f4", len(SYMBOLS)),
        *((name, "i4") for name in ("nodes", "entry_cost", "highest_score", "reentry", "has_bias")),
    ],
    align=True,
)


class Layout(NamedTuple):
    """Holds models end to end for the ungapped sweep, as Layout in problem.hpp describes."""

    scores: NDArray[np.int8]
    models: NDArray[np.int32]
    significant: NDArray[np.int16]
    chained: NDArray[np.int16]

    @classmethod
    def of(cls, models: Sequence[FilterModel], lanes: int, row_choices: Iterable[int]) -> Self:
        """Lays the models out with the number of rows in a lane that takes the least time."""
        sizes = np.array([len(model.ungapped) + _BARRIER for model in models])
        sizes[-1] -= _BARRIER

        def cost(rows: int) -> int:
            passes: int = math.ceil((-(-sizes // rows)).sum() / lanes)
            return passes * (rows + _SHIFT_ROWS + _BORDER_ROWS * (passes > 1))

        taken = -(-sizes // (rows := min(row_choices, key=cost)))
        in_use = np.arange(len(models), dtype=np.int32).repeat(taken)
        owners = np.pad(in_use, (0, -len(in_use) % lanes), constant_values=-1).reshape(-1, lanes)
        scores = np.full((owners.size * rows, len(SYMBOLS)), _LOWEST_BYTE, np.int8)
        for model, first in zip(models, rows * (taken.cumsum() - taken), strict=True):
            scores[first : first + len(model.ungapped)] = model.ungapped
        least = np.array([*map(_least_scores, models), (_NEVER, _NEVER)], np.int16)
        by_pass = scores.reshape(-1, lanes, rows, len(SYMBOLS)).transpose(0, 3, 2, 1)
        return cls(_aligned(by_pass), owners, least[owners, 0], least[owners, 1])


def _least_scores(model: FilterModel) -> tuple[int, int]:
    """Returns a model's terms for `least_score` in problem.hpp."""
    significant = _FRACTION * (_BYTE_SCALE * model.msv_f1 + model.entry_cost + _BYTE_EXIT)
    chained = model.entry_cost + min(_BYTE_EXIT + 1, _BYTE_ROOM - model.highest_score)
    return math.floor(min(max(significant, -_NEVER), _NEVER)), chained


class Striped(NamedTuple):
    """Holds each model by itself, as Models in cpu/filters.hpp describes."""

    models: NDArray[np.uint8]
    bytes: NDArray[np.int8]
    words: NDArray[np.int16]

    @classmethod
    def of(cls, models: Sequence[FilterModel], lanes: int) -> Self:
        records, bytes_, words = [], list[NDArray[Any]](), list[NDArray[Any]]()
        for model in models:
            matches = np.maximum(model.matches, _LOWEST_MATCH)
            transitions = np.maximum(model.transitions, _LOWEST_TRANSITIONS)
            bytes_.append(_striped(model.ungapped, lanes, _LOWEST_BYTE).transpose(1, 0, 2).ravel())
            words.append(_striped(matches, lanes // 2, _LOWEST_MATCH).transpose(1, 0, 2).ravel())
            words.append(_striped(transitions, lanes // 2, _LOWEST_TRANSITIONS).ravel())
            reentry = (transitions[:, _FROM_DELETION] - transitions[:, _ENTRY]).max()
            least = model.msv_f1, model.msv_f2, model.viterbi_f2
            numbers = len(matches), model.entry_cost, model.highest_score, reentry
            has_bias = model.odds is not None
            records.append((0, 0, 0, *least, model.odds if has_bias else 1, *numbers, has_bias))
        table = np.array(records, _MODEL)
        table["ungapped"] = _starts(bytes_)
        table["matches"], table["transitions"] = _starts(words).reshape(-1, 2).T
        return cls(table.view(np.uint8), *(_aligned(np.concatenate(p)) for p in (bytes_, words)))


def _striped(by_node: NDArray[Any], lanes: int, padding: Any) -> NDArray[Any]:
    """Turns [node, k] into [stripe, k, lane]."""
    padded = np.empty((len(by_node) + -len(by_node) % lanes, by_node.shape[1]), by_node.dtype)
    padded[: len(by_node)], padded[len(by_node) :] = by_node, padding
    return padded.reshape(lanes, -1, by_node.shape[1]).transpose(1, 2, 0)


def _starts(parts: Sequence[NDArray[Any]]) -> NDArray[np.int64]:
    return np.cumsum([0, *map(len, parts[:-1])])


def _aligned(array: NDArray[Any]) -> NDArray[Any]:
    room = np.empty(array.nbytes + _ALIGNMENT, np.uint8)
    aligned = room[-room.ctypes.data % _ALIGNMENT :][: array.nbytes]
    copy = aligned.view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy
