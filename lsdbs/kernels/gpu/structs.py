"""The structs and constants that the host shares with the kernels in cuda/."""

from collections.abc import Mapping

import numpy as np

Struct = np.dtype[np.void]


def _struct(*groups: tuple[str, str]) -> Struct:
    """Lays out fields as C++ does. A group is a type, and the names of the fields that have it."""
    return np.dtype([(name, kind) for kind, names in groups for name in names.split()], align=True)


def filled(struct: Struct, fields: Mapping[str, float]) -> np.void:
    record: np.void = np.array([tuple(fields[name] for name in struct.names or ())], struct)[0]
    return record


LANES = 32
_POINTER = "u8"

# results.cuh
COUNTERS = _struct(("u8", "results items pauses"))
_RESULTS = (_POINTER, "counters results"), ("i8", "room")

# scan.cu and scan_launch.cuh
MOST_THREADS = 512
CHUNK_WORDS = 4
EDGE_BYTES = 8
SEAT = _struct(("u4", "carried"), ("2i4", "ends last_rows"), ("i4", "slot delay"))
ITEM = _struct(("i4", "first_pass passes first stop round_size is_listed"))
SCAN_LAUNCH = _struct(
    *_RESULTS,
    (_POINTER, "codes starts classes list floors profiles seats items scratch"),
    ("i8", "edges_per_warp first_subject"),
    ("i4", "item_count class_count subjects_per_warp gap_open gap_extend scale limit"),
)

# pair_launch.cuh
PAIR_THREADS = 64
STATE_BYTES = 128
_TURN = (_POINTER, "states"), ("i8", "pair_count teams"), ("i4", "allowance resumes")

# posteriors.cu and pair_hmm.hpp
HMM_SHARED_BYTES = 4 * 28 * 28
HMM_STRIP = 2
MOST_MATCHES = 32  # of a column
MATCH = np.dtype(("u2", 3))
HMM_LAUNCH = _struct(
    *_RESULTS,
    *_TURN,
    (_POINTER, "model codes offsets openness rows columns widths scratch found starts counts"),
    ("i8", "scratch_size found_size slab_columns"),
)

# read_pairs.cu and read_pairs.hpp
SCHEME_BYTES = 2608
SWEEP_LINES = 5
READ_STRIP = 8
READ_LAUNCH = _struct(
    *_RESULTS,
    *_TURN,
    (_POINTER, "scheme reads references read_offsets reference_offsets pairs bans"),
    (_POINTER, "scratch hits walked starts"),
    ("i8", "scratch_size"),
    ("i4", "width slab_rows radix lines"),
)

# snp_pairs.cu and snp_pairs.hpp
SNP_THREADS = 128
SNP_LAUNCH = _struct(
    *_RESULTS,
    (_POINTER, "planes totals places"),
    ("i4", "case_words words samples"),
    (_POINTER, "geometry list tiles"),
    ("i8", "tile_count least_distance"),
    ("f8", "floor"),
    ("i4", "screens covariate_count"),
    (_POINTER, "covariates findings"),
    ("i8", "findings_room"),
    (_POINTER, "tally"),
    ("i8", "snp_count blocks parts"),
)
