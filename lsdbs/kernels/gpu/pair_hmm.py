"""Posteriors on a GPU. Pairs of about one size share a launch, and so the size of their scratch."""

import numpy as np
from numpy.typing import NDArray

from lsdbs.errors import DeviceError
from lsdbs.kernels.gpu import tuning
from lsdbs.kernels.gpu.card import Card, naming_failure
from lsdbs.kernels.gpu.compiler import PAIR_HMM
from lsdbs.kernels.gpu.sizes import by_size
from lsdbs.kernels.gpu.structs import (
    HMM_LAUNCH,
    LANES,
    MATCH_BYTES,
    MOST_MATCHES,
    PAIR_THREADS,
    filled,
)
from lsdbs.kernels.pair_hmm import Capped, Posteriors, scratch_shape

Indices = NDArray[np.int64]


class GpuPairHmm:
    def __init__(self, card: Card, sequences: Capped) -> None:
        self._card, self._sequences = card, sequences
        self._lengths = sequences.lengths()

    def posteriors(self, rows: Indices, columns: Indices) -> Posteriors:
        starts, counts = np.empty((2, len(rows)), np.int64)
        matches = [np.empty((0, 3), np.uint16)]
        with naming_failure():
            for chosen in by_size(self._lengths[rows], self._lengths[columns]):
                part = self._run(rows[chosen], columns[chosen])
                starts[chosen], counts[chosen] = part.starts + sum(map(len, matches)), part.counts
                matches.append(part.matches)
        return Posteriors(rows, columns, starts, counts, np.concatenate(matches))

    def _run(self, rows: Indices, columns: Indices) -> Posteriors:
        card, pairs = self._card, len(rows)
        widths = np.maximum.reduceat(self._lengths[columns], np.arange(0, pairs, LANES))
        widths += widths % 2
        room = card.scratch_bytes // 4 // min(len(widths) * LANES, tuning.LEAST_PAIR_LANES)
        shape = scratch_shape(int(self._lengths[rows].max()), int(widths.max()), room)
        found_size = shape.columns * MOST_MATCHES
        warps = card.scratch_bytes // (LANES * (4 * shape.floats + MATCH_BYTES * found_size))
        if not warps:
            raise DeviceError("it has too little memory for sequences this long")
        threads = min(
            min(warps, len(widths)) * LANES, card.blocks * tuning.PAIR_BLOCKS * PAIR_THREADS
        )
        arrays = self._sequences._asdict()
        arrays |= {"rows": rows, "columns": columns, "widths": widths.astype(np.int32)}
        arguments = {
            **{name: card.put(name, array) for name, array in arrays.items()},
            "scratch": card.reserve("scratch", threads * shape.floats * 4),
            "found": card.reserve("found", threads * found_size * MATCH_BYTES),
            "starts": card.reserve("match starts", pairs * 8),
            "counts": card.reserve("match counts", pairs * 8),
            "pairs": pairs,
            "threads": threads,
            "scratch_size": shape.floats,
            "found_size": found_size,
            "slab_columns": shape.slab_columns,
        }
        total = self._launch(arguments, int(self._lengths[columns].sum()) * tuning.FIRST_MATCHES)
        starts, counts = (card.get(arguments[name], pairs, "i8") for name in ("starts", "counts"))
        matches = card.get(arguments["matches"], 3 * total, "u2").reshape(-1, 3)
        return Posteriors(rows, columns, starts, counts, matches)

    def _launch(self, arguments: dict[str, int], room: int) -> int:
        card, blocks = self._card, -(-arguments["threads"] // PAIR_THREADS)
        arguments["total"] = card.put("total", np.zeros(1, np.uint64))
        arguments["matches"], arguments["room"] = card.reserve("matches", room * MATCH_BYTES), room
        card.launch(PAIR_HMM, blocks, PAIR_THREADS, filled(HMM_LAUNCH, arguments))
        card.wait()
        total = int(card.get(arguments["total"], 1, "u8")[0])
        return total if total <= room else self._launch(arguments, total)
