"""The kernels of cuda/, and the variants in which each is compiled."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import ClassVar, NamedTuple

from lsdbs.formats.alphabet import END
from lsdbs.kernels.gpu import structs, tuning
from lsdbs.kernels.gpu.structs import CHUNK_WORDS, LANES
from lsdbs.kernels.pairwise.problem import Problem
from lsdbs.kernels.snps.problem import GEOMETRY


class Number(NamedTuple):
    """A type of cuda/numbers.cuh."""

    name: str
    tapes: int
    highest: int  # of the whole numbers that it holds exactly

    def limit(self, problem: Problem) -> int:
        """Returns the highest score that is sure. Above it, a sum may have wrapped or rounded."""
        return self.highest - problem.highest_step()


SHORTS = Number("Shorts", 2, 2**15 - 1)
HALVES = Number("Halves", 2, 2**11)
INTS = Number("Ints", 1, 2**31 - 1)


def fastest_number(architecture: int) -> Number:
    return SHORTS if architecture >= 90 else HALVES if architecture >= 80 else INTS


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


@dataclass(frozen=True)
class ScanKernel:
    name: ClassVar = "scan"  # of its function, and of its file in cuda/
    arguments: ClassVar = structs.SCAN_LAUNCH

    number: Number
    tiling: Tiling
    width: int = 1  # of the recurrence's block; above 1, it is the sieve
    is_global: bool = False

    @property
    def shared_bytes(self) -> int:
        return self.tiling.shared_bytes

    @property
    def macros(self) -> dict[str, int | str]:
        return {
            "NUMBER": self.number.name,
            "ROWS": self.tiling.rows,
            "SUBJECTS": self.tiling.subjects,
            "WIDTH": self.width,
            "GLOBAL": int(self.is_global),
        }


@dataclass(frozen=True)
class ReadKernel:
    name: ClassVar = "read_pairs"
    arguments: ClassVar = structs.READ_LAUNCH
    shared_bytes: ClassVar = structs.SCHEME_BYTES

    traces: bool
    team: int  # the threads that share a pair: 1, or a warp's

    @property
    def macros(self) -> dict[str, int | str]:
        return {"TRACE": int(self.traces), "TEAM": self.team}


@dataclass(frozen=True)
class PairHmmKernel:
    name: ClassVar = "posteriors"
    arguments: ClassVar = structs.HMM_LAUNCH
    shared_bytes: ClassVar = structs.HMM_SHARED_BYTES
    macros: ClassVar[dict[str, int | str]] = {}


@dataclass(frozen=True)
class SnpKernel:
    name: ClassVar = "snp_pairs"
    arguments: ClassVar = structs.SNP_LAUNCH
    shared_bytes: ClassVar = GEOMETRY.itemsize
    macros: ClassVar[dict[str, int | str]] = {}


Kernel = ScanKernel | ReadKernel | PairHmmKernel | SnpKernel


def every_kernel(architecture: int, shared_bytes: int) -> Iterator[Kernel]:
    """Yields each variant that a card may run, given the shared memory that a block can have."""
    fastest = fastest_number(architecture)
    for number, is_global in product(dict.fromkeys([fastest, INTS]), (False, True)):
        for tiling in tilings(number, is_global, shared_bytes):
            yield ScanKernel(number, tiling, 1, is_global)
            if number == fastest and not is_global:
                yield ScanKernel(number, tiling, tuning.SIEVE_WIDTH)
    yield from (ReadKernel(*each) for each in product((False, True), (1, LANES)))
    yield from (PairHmmKernel(), SnpKernel())


def describe(kernel: Kernel) -> str:
    """Names a variant, as in `read_pairs (trace 1, team 32)`."""
    settings = ", ".join(f"{name.lower()} {value}" for name, value in kernel.macros.items())
    return f"{kernel.name} ({settings})" if settings else kernel.name
