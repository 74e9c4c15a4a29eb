import numpy as np
from numpy.typing import NDArray

_Integers = NDArray[np.int64]
_Places = NDArray[np.int32]
_Doubles = NDArray[np.float64]
_Floats = NDArray[np.float32]
_Bytes = NDArray[np.uint8]
_Runs = NDArray[np.uint32]
_Side = tuple[_Integers, _Floats, _Places, _Integers, int]
_Profile = tuple[_Floats, _Floats, _Floats]

def posterior_shape(rows: int, columns: int, room: int, /) -> tuple[int, int, int]: ...
def align_profiles(a: _Profile, b: _Profile, partners: _Places, /) -> None: ...
def length_changes(offsets: NDArray[np.int64], /) -> NDArray[np.int64]: ...
def lambda_of(rows: NDArray[np.int8], letters: _Doubles, /) -> float: ...
def take_logarithms(numbers: _Doubles, /) -> None: ...
def trace_shape(rows: int, columns: int, room: int, /) -> tuple[int, int, int, int]: ...
def read_tags(
    fits: NDArray[np.bool_],
    reads: _Bytes,
    read_offsets: _Integers,
    primers: _Bytes,
    primer_offsets: _Integers,
    tags: _Bytes,
    tag_offsets: _Integers,
    tag_errors: int,
    sites: _Integers,
    errors: _Bytes,
    /,
) -> None: ...
def test_snp_tiles(
    instruction_set: str,
    planes: NDArray[np.uint32],
    totals: _Places,
    places: _Integers,
    case_words: int,
    samples: int,
    covariates: _Doubles,
    geometry: _Bytes,
    snps: _Places,
    tiles: _Places,
    least_distance: int,
    floor: float,
    screens: bool,
    findings: _Bytes,
    tally: _Bytes,
    halted: NDArray[np.bool_],
    /,
) -> None: ...
def p_values(statistics: _Doubles, mantissas: _Doubles, exponents: _Integers, /) -> None: ...
def instruction_sets() -> list[str]: ...

class Inputs:
    def __init__(
        self,
        instruction_set: str,
        matrix: NDArray[np.int8],
        gap_open: int,
        gap_extend: int,
        scale: int,
        is_global: bool,
        query_codes: NDArray[np.uint8],
        query_offsets: NDArray[np.int64],
        positions: NDArray[np.int8],
        subject_codes: NDArray[np.uint8],
        subject_offsets: NDArray[np.int64],
        halted: NDArray[np.bool_],
        /,
    ) -> None: ...
    def packed_scores(self, starts: _Integers, stops: _Integers, out: _Integers, /) -> None: ...

class Scanner:
    def __init__(self, inputs: Inputs, sieve: bool, /) -> None: ...
    def scan(
        self, first: int, classes: NDArray[np.uint8], floors: NDArray[np.int32], /
    ) -> bytes: ...
    def cells(self) -> list[int]: ...

class PairScores:
    def __init__(self, inputs: Inputs, /) -> None: ...
    def compute(self, queries: _Integers, subjects: _Integers, out: _Integers, /) -> None: ...

class Tracer:
    def __init__(self, inputs: Inputs, /) -> None: ...
    def trace(
        self, queries: NDArray[np.int64], subjects: NDArray[np.int64], scores: NDArray[np.int64], /
    ) -> tuple[bytes, bytes, bytes]: ...
    def lambdas(
        self,
        queries: _Integers,
        subjects: _Integers,
        scores: _Integers,
        least: int,
        prior: _Doubles,
        out: _Doubles,
        /,
    ) -> None: ...

class Significance:
    def __init__(self, *parameters: float) -> None: ...
    def evalues(
        self,
        scores: _Doubles,
        query_lengths: NDArray[np.int64],
        subject_lengths: NDArray[np.int64],
        out: NDArray[np.float64],
        /,
    ) -> None: ...
    def least_scores(
        self,
        most: NDArray[np.float64],
        query_lengths: NDArray[np.int64],
        shortest: NDArray[np.int64],
        longest: NDArray[np.int64],
        out: NDArray[np.int32],
        /,
    ) -> None: ...

class Posteriors:
    def __init__(
        self,
        instruction_set: str,
        model: _Floats,
        codes: NDArray[np.uint8],
        offsets: _Integers,
        openness: _Floats,
        room: int,
        halted: NDArray[np.bool_],
        /,
    ) -> None: ...
    def compute(self, rows: _Integers, columns: _Integers, counts: _Integers, /) -> bytes: ...

class Sparse:
    @property
    def rows(self) -> int: ...
    def transposed_times(self, other: Sparse, /) -> Sparse: ...
    def merged(
        self, places: _Places, other: Sparse, other_places: _Places, columns: int, /
    ) -> Sparse: ...
    def best_path(self, partners: _Places, /) -> None: ...

class Evidence:
    def __init__(self, lengths: _Integers, /) -> None: ...
    def add(
        self,
        rows: _Integers,
        columns: _Integers,
        starts: _Integers,
        counts: _Integers,
        matches: NDArray[np.uint16],
        sureness: NDArray[np.float64],
        /,
    ) -> None: ...
    def sum(self, down: _Side, across: _Side, least: float, factors: _Floats, /) -> Sparse: ...

class NeighbourJoining:
    def __init__(self, distances: NDArray[np.float64], leaves: int, /) -> None: ...
    def next(self) -> tuple[int, int, float, float]: ...
    def rows_scanned(self) -> int: ...

class ReadAligner:
    def __init__(
        self,
        instruction_set: str,
        scheme: _Bytes,
        reads: _Bytes,
        read_offsets: _Integers,
        references: _Bytes,
        reference_offsets: _Integers,
        room: int,
        halted: NDArray[np.bool_],
        /,
    ) -> None: ...
    def find(self, pairs: _Bytes, bans: _Bytes, /) -> None: ...
    def trace(self, pairs: _Bytes, bans: _Bytes, hits: _Bytes, starts: _Integers, /) -> _Runs: ...
