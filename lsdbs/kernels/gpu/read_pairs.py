"""Aligns reads on a GPU. Pairs of about one size share a launch, and so their scratch's shape."""

import numpy as np

from lsdbs.errors import DeviceError
from lsdbs.kernels.gpu import tuning
from lsdbs.kernels.gpu.card import Card, naming_failure
from lsdbs.kernels.gpu.compiler import read_kernel
from lsdbs.kernels.gpu.sizes import by_size
from lsdbs.kernels.gpu.structs import LANES, PAIR_THREADS, READ_LAUNCH, SWEEP_LINES, filled
from lsdbs.kernels.read_pairs import PAIR, TRACE, ReadProblem, Records, Shape, Traces


class GpuReadAligner:
    def __init__(self, card: Card, problem: ReadProblem) -> None:
        self._card, self._problem = card, problem

    def find(self, pairs: Records, bans: Records) -> None:
        columns = self._problem.reads.lengths(pairs["read"])
        with naming_failure():
            for chosen in by_size(np.ones_like(columns), columns):
                shape = Shape(int(columns[chosen].max()), 0, 0, SWEEP_LINES)
                arguments = self._arguments(pairs[chosen], bans, shape)
                self._launch(arguments, trace=False)
                pairs[chosen] = self._card.get(arguments["pairs"], len(chosen), PAIR)

    def trace(self, pairs: Records, bans: Records) -> Traces:
        rows, columns = pairs["bottom"] - pairs["top"], pairs["right"] - pairs["left"]
        records, starts = np.empty(len(pairs), TRACE), np.empty(len(pairs), np.int64)
        runs = [np.empty(0, np.uint32)]
        with naming_failure():
            for chosen in by_size(rows, columns):
                lanes = min(len(chosen) + LANES, tuning.LEAST_PAIR_LANES)  # in whole warps
                room = self._card.scratch_bytes // 4 // lanes
                shape = Shape.of_trace(int(rows[chosen].max()), int(columns[chosen].max()), room)
                part = self._trace(pairs[chosen], bans, shape, len(chosen) * tuning.FIRST_RUNS)
                records[chosen], starts[chosen] = part.records, part.starts + sum(map(len, runs))
                runs.append(part.runs)
        return Traces(records, starts, np.concatenate(runs))

    def _trace(self, pairs: Records, bans: Records, shape: Shape, room: int) -> Traces:
        card, count = self._card, len(pairs)
        arguments = self._arguments(pairs, bans, shape)
        arguments |= {
            "hits": card.reserve("hits", count * TRACE.itemsize),
            "walked": card.reserve("found", arguments["threads"] * 4 * (2 * shape.width + 1)),
            "runs": card.reserve("runs", 4 * room),
            "starts": card.reserve("run starts", 8 * count),
            "total": card.put("total", np.zeros(1, np.uint64)),
            "room": room,
        }
        self._launch(arguments, trace=True)
        if (total := int(card.get(arguments["total"], 1, "u8")[0])) > room:
            return self._trace(pairs, bans, shape, total)
        wanted = ("hits", count, TRACE), ("starts", count, "i8"), ("runs", total, "u4")
        return Traces(*(card.get(arguments[name], size, kind) for name, size, kind in wanted))

    def _arguments(self, pairs: Records, bans: Records, shape: Shape) -> dict[str, int]:
        card, (scheme, reads, references) = self._card, self._problem
        warps = card.scratch_bytes // (LANES * 4 * shape.words)
        if not warps:
            raise DeviceError("it has too little memory for reads this long")
        most = card.blocks * tuning.PAIR_BLOCKS * PAIR_THREADS
        threads = min(min(warps, -(-len(pairs) // LANES)) * LANES, most)
        arrays = {
            "scheme": scheme,
            "reads": reads.codes,
            "read_offsets": reads.offsets,
            "references": references.codes,
            "reference_offsets": references.offsets,
            "pairs": pairs,
            "bans": bans,
        }
        return {
            **dict.fromkeys(READ_LAUNCH.names or (), 0),
            **{name: card.put(name, array) for name, array in arrays.items()},
            **shape._asdict(),
            "scratch": card.reserve("scratch", threads * 4 * shape.words),
            "count": len(pairs),
            "threads": threads,
        }

    def _launch(self, arguments: dict[str, int], trace: bool) -> None:
        blocks = -(-arguments["threads"] // PAIR_THREADS)
        self._card.launch(read_kernel(trace), blocks, PAIR_THREADS, filled(READ_LAUNCH, arguments))
        self._card.wait()
