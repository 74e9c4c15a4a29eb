"""The variants in which scan.cu is compiled, and the structs that the host shares with it."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from lsdbs.formats.alphabet import END
from lsdbs.kernels.gpu.kernel import Kernel, Limits
from lsdbs.kernels.gpu.numbers import INTS, Number, fastest_number
from lsdbs.kernels.gpu.structs import LANES, POINTER, RESULTS, struct
from lsdbs.kernels.pairwise import trials
from lsdbs.kernels.pairwise.gpu import tuning
from lsdbs.kernels.pairwise.problem import Problem

# As in scan.cu and scan_launch.cuh.
CHUNK_WORDS = 4
EDGE_BYTES = 8
SEAT = struct(("u4", "carried"), ("2i4", "ends last_rows"), ("i4", "slot delay"))
ITEM = struct(("i4", "first_pass passes first stop round_size is_listed"))
SCAN_LAUNCH = struct(
    *RESULTS,
    (POINTER, "codes starts classes list floors profiles seats items scratch"),
    ("i8", "edges_per_warp first_subject"),
    ("i4", "item_count class_count subjects_per_warp gap_open gap_extend scale limit"),
)


def limit_of(number: Number, problem: Problem) -> int:
    """Returns the highest score that is sure. Above it, a sum may have wrapped or rounded."""
    return number.highest - problem.highest_step()


class Tiling(NamedTuple):
    """The part of the work that a lane of the scan kernel keeps in its registers."""

    rows: int
    subjects: int  # in a register: 2, or 1 with a query on each tape

    @property
    def letters(self) -> int:
        return END + (self.subjects == 2)

    @property
    def chunks(self) -> int:
        return -(-self.rows // (CHUNK_WORDS * self.subjects))

    @property
    def shared_bytes(self) -> int:
        return 4 * CHUNK_WORDS * LANES * self.chunks * self.letters + 48


def tilings(number: Number, is_global: bool, shared_bytes: int) -> list[Tiling]:
    """Lists those that the scan kernel has for this kind of score, and that fit in a block."""
    subjects = range(1, 1 + (1 if is_global else number.tapes))
    possible = (Tiling(*each) for each in product(tuning.ROW_CHOICES, subjects))
    return [tiling for tiling in possible if tiling.shared_bytes <= shared_bytes]


def scan_kernel(number: Number, tiling: Tiling, width: int, is_global: bool) -> Kernel:
    """Returns a variant. `width` is that of the recurrence's block: above 1, it is the sieve."""
    if is_global or width > 1:
        trial = trials.GLOBAL if is_global else trials.SIEVE
    else:
        trial = trials.DISTANCES if number == INTS else trials.EXACT
    macros: dict[str, int | str] = {
        "NUMBER": number.name,
        "ROWS": tiling.rows,
        "SUBJECTS": tiling.subjects,
    }
    return Kernel(
        "pairwise/gpu/scan.cu",
        SCAN_LAUNCH,
        tiling.shared_bytes,
        trial,
        macros | {"WIDTH": width, "GLOBAL": int(is_global)},
        conditions=(Limits(variant=(number, tiling)),),
        copies=lambda warps: warps * tiling.subjects / trials.SUBJECTS,
    )


def variants(architecture: int, shared_bytes: int) -> Iterator[Kernel]:
    fastest = fastest_number(architecture)
    for number, is_global in product(dict.fromkeys([fastest, INTS]), (False, True)):
        for tiling in tilings(number, is_global, shared_bytes):
            yield scan_kernel(number, tiling, 1, is_global)
            if number == fastest and not is_global:
                yield scan_kernel(number, tiling, tuning.SIEVE_WIDTH, False)
