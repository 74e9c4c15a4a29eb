"""Finds the candidates for HMMER's MSV filter on a GPU, which keeps the database."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels import _native
from lsdbs.kernels.gpu.card import Card, Launch
from lsdbs.kernels.gpu.kernel import Kernel, Limits
from lsdbs.kernels.gpu.numbers import Number, fastest_number
from lsdbs.kernels.gpu.structs import LANES, POINTER, RESULTS, struct
from lsdbs.kernels.hmm_filters import Filters, trials
from lsdbs.kernels.hmm_filters.problem import PAIR, SYMBOLS, Pairs, Subjects

ROW_CHOICES = (3, 5, 8, 12, 16)  # of a lane; the scores of the last fill 60 KB of shared memory

# As in ungapped.cu and ../problem.hpp.
BORDER_BYTES = 2
LAUNCH = struct(
    *RESULTS,
    (POINTER, "scores models significant chained by_length"),
    ("i4", "passes rows"),
    (POINTER, "codes starts list lengths borders"),
    ("i4", "subject_count first_subject blocks"),
)


def _kernel(number: Number, rows: int) -> Kernel:
    return Kernel(
        "hmm_filters/gpu/ungapped.cu",
        LAUNCH,
        shared_bytes=4 * len(SYMBOLS) * rows * LANES,
        trial=trials.UNGAPPED,
        macros={"NUMBER": number.name, "ROWS": rows},
        conditions=(Limits(variant=(rows,)),),
        copies=lambda warps: warps / trials.SUBJECTS,
    )


def variants(architecture: int, shared_bytes: int) -> list[Kernel]:
    kernels = (_kernel(fastest_number(architecture), rows) for rows in ROW_CHOICES)
    return [kernel for kernel in kernels if kernel.shared_bytes <= shared_bytes]


@cache
def _length_terms() -> NDArray[np.uint8]:
    return np.frombuffer(_native.length_terms(), np.uint8)


def find_candidates(card: Card, filters: Filters, subjects: Subjects) -> Pairs:
    """Returns the pairs that may pass, in any order. One may be there more than once."""
    number, fitting = (
        fastest_number(card.architecture),
        variants(card.architecture, card.shared_bytes),
    )
    layout = filters.layout(
        LANES * number.tapes, card.limits.variant or ROW_CHOICES[: len(fitting)]
    )
    passes, _, rows, _ = layout.scores.shape
    sequences, indices = subjects.sequences, subjects.indices
    found, ends, first = [np.empty(0, PAIR)], sequences.offsets[indices + 1], 0
    while first < len(indices):
        segment = card.segments.around(sequences, int(indices[first]))
        start = int(sequences.offsets[indices[first]])
        with_room = int(ends.searchsorted(start + card.scratch_bytes // BORDER_BYTES))
        stop = min(int(indices.searchsorted(segment.stop)), max(with_room, first + 1))
        blocks = min(card.multiprocessors, -(-(stop - first) // card.warps))
        border_bytes = BORDER_BYTES * (int(ends[stop - 1]) - start + 1) * (passes > 1)
        arguments = {
            **card.segments.load(sequences, segment)._asdict(),
            **card.put(**layout._asdict(), by_length=_length_terms()),
            **card.put(list=(indices[first:stop] - segment.start).astype(np.int32)),
            **card.put(lengths=subjects.lengths[first:stop]),
            "borders": card.reserve("scratch", border_bytes),
            "passes": passes,
            "rows": rows,
            "subject_count": stop - first,
            "first_subject": first,
            "blocks": blocks,
        }
        launch = Launch(_kernel(number, rows), blocks, card.warps * LANES, arguments)
        found.append(card.run(launch, PAIR, (stop - first) * layout.models.size))
        first = stop
    return np.concatenate(found)
