import numpy as np
from numpy.typing import NDArray

from lsdbs.database.sequences import Sequences
from lsdbs.kernels.devices import Cpu
from lsdbs.kernels.pair_hmm import HmmProblem
from lsdbs.kernels.pairwise import Problem
from lsdbs.kernels.reads import ReadProblem, TagReader
from lsdbs.kernels.snps import Request

_Integers = NDArray[np.int64]
_Places = NDArray[np.int32]
_Doubles = NDArray[np.float64]
_Floats = NDArray[np.float32]
_Bytes = NDArray[np.uint8]
_Runs = NDArray[np.uint32]
_Side = tuple[_Integers, _Floats, _Places, _Integers, int]
_GapCosts = tuple[_Floats, _Floats, _Floats]
_Profile = tuple[_Floats, _Floats, _Floats]

def posterior_shape(rows: int, columns: int, room: int, /) -> tuple[int, int, int]: ...
def find_anchors(
    sequences: Sequences, rows: _Integers, columns: _Integers, counts: _Integers, /
) -> _Places: ...
def align_profiles(a: _Profile, b: _Profile, partners: _Places, /) -> None: ...
def length_changes(offsets: _Integers, /) -> _Integers: ...
def lambda_of(rows: NDArray[np.int8], letters: _Doubles, /) -> float: ...
def take_logarithms(numbers: _Doubles, /) -> None: ...
def trace_shape(rows: int, columns: int, room: int, /) -> tuple[int, int, int, int]: ...
def read_tags(
    cpu: Cpu, reader: TagReader, reads: Sequences, sites: _Integers, only_best: bool, /
) -> _Integers: ...
def test_snp_tiles(
    cpu: Cpu, request: Request, geometry: _Bytes, findings: _Bytes, tally: _Bytes, /
) -> None: ...
def p_values(statistics: _Doubles, mantissas: _Doubles, exponents: _Integers, /) -> None: ...
def instruction_sets() -> list[str]: ...

class Inputs:
    def __init__(self, cpu: Cpu, problem: Problem, /) -> None: ...
    def packed_scores(self, starts: _Integers, stops: _Integers, out: _Integers, /) -> None: ...

class Scanner:
    def __init__(self, inputs: Inputs, sieve: bool, /) -> None: ...
    def scan(self, first: int, classes: _Bytes, floors: NDArray[np.int32], /) -> bytes: ...
    def cells(self) -> list[int]: ...

class PairScores:
    def __init__(self, inputs: Inputs, /) -> None: ...
    def compute(self, queries: _Integers, subjects: _Integers, out: _Integers, /) -> None: ...

class Tracer:
    def __init__(self, inputs: Inputs, /) -> None: ...
    def trace(
        self, queries: _Integers, subjects: _Integers, scores: _Integers, /
    ) -> tuple[bytes, bytes, bytes]: ...
    def trace_hsps(
        self,
        queries: _Integers,
        subjects: _Integers,
        scores: _Integers,
        most: int,
        significance: Significance | None,
        evalue: float,
        corrected_rows: NDArray[np.int8],
        allowances: NDArray[np.int32],
        /,
    ) -> tuple[bytes, tuple[bytes, bytes, bytes]]: ...

def correct_rows(
    codes: _Bytes,
    offsets: _Integers,
    lambda_: float,
    background: _Doubles,
    are_pssms: NDArray[np.bool_],
    rows: NDArray[np.int8],
    allowances: NDArray[np.int32],
    /,
) -> None: ...

class Significance:
    def __init__(self, *parameters: float) -> None: ...
    def evalues(
        self,
        scores: _Doubles,
        query_lengths: _Integers,
        subject_lengths: _Integers,
        out: _Doubles,
        /,
    ) -> None: ...
    def least_scores(
        self,
        most: _Doubles,
        query_lengths: _Integers,
        shortest: _Integers,
        longest: _Integers,
        out: NDArray[np.int32],
        /,
    ) -> None: ...

class Posteriors:
    def __init__(self, cpu: Cpu, problem: HmmProblem, /) -> None: ...
    def compute(self, windows: _Integers, counts: _Integers, /) -> bytes: ...

class Sparse:
    @property
    def rows(self) -> int: ...
    def transposed_times(self, other: Sparse, /) -> Sparse: ...
    def merged(
        self, places: _Places, other: Sparse, other_places: _Places, columns: int, /
    ) -> Sparse: ...
    def best_path(self, partners: _Places, /) -> None: ...
    def best_gapped_path(
        self, rows: _GapCosts, columns: _GapCosts, radius: int, partners: _Places, /
    ) -> None: ...

class Evidence:
    def __init__(self, lengths: _Integers, /) -> None: ...
    def add(
        self,
        rows: _Integers,
        columns: _Integers,
        firsts: _Integers,
        corners: _Places,
        starts: _Integers,
        counts: _Integers,
        matches: NDArray[np.uint16],
        squares: _Doubles,
        /,
    ) -> None: ...
    def add_support(self, own: _Side, others: _Side, sums: _Floats, /) -> None: ...
    def sum(self, down: _Side, across: _Side, least: float, factors: _Floats, /) -> Sparse: ...

class NeighbourJoining:
    def __init__(self, distances: _Doubles, leaves: int, /) -> None: ...
    def next(self) -> tuple[int, int, float, float]: ...
    def rows_scanned(self) -> int: ...

class ReadAligner:
    def __init__(self, cpu: Cpu, problem: ReadProblem, scheme: _Bytes, /) -> None: ...
    def find(self, pairs: _Bytes, bans: _Bytes, /) -> None: ...
    def trace(self, pairs: _Bytes, bans: _Bytes, hits: _Bytes, starts: _Integers, /) -> _Runs: ...

def guard_mapping(mapped: _Bytes, line: bytes, /) -> object: ...
