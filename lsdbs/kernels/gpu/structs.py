"""The structs and constants that the host shares with the kernels in cuda/."""

from collections.abc import Mapping

import numpy as np

LANES = 32
MOST_THREADS = 512
CHUNK_ROWS = 4
EDGE_BYTES = 8

SEAT = np.dtype([("carried", "u4"), ("ends", "i4", 2), ("last_rows", "i4", 2)])
STREAM = np.dtype([("boundary", "i8"), ("first_entry", "i4"), ("columns", "i4")])
ITEM = np.dtype([("first_pass", "i4"), ("passes", "i4"), ("first_stream", "i4")])
FOUND = np.dtype([("entry", "i4"), ("query", "i4"), ("score", "i4")])
COUNTERS = np.dtype([("items", "u8"), ("found", "u8")])

_POINTERS = (
    *("codes", "starts", "classes", "floors", "profiles", "seats", "streams", "items"),
    *("scratch", "counters", "found"),
)
LAUNCH = np.dtype(
    [
        *((name, "u8") for name in _POINTERS),
        *((name, "i8") for name in ("edges_per_block", "room")),
        *(
            (name, "i4")
            for name in ("item_count", "class_count", "gap_open", "gap_extend", "scale", "limit")
        ),
    ],
    align=True,
)

PAIR_THREADS = 64  # of a block, in the kernels that give each thread a pair

HMM_SHARED_BYTES = 4 * 28 * 28
MOST_MATCHES = 32  # of a column
MATCH_BYTES = 6

_HMM_POINTERS = (
    *("model", "codes", "offsets", "openness", "rows", "columns", "widths"),
    *("scratch", "found", "matches", "starts", "counts", "total"),
)
HMM_LAUNCH = np.dtype(
    [
        *((name, "u8") for name in _HMM_POINTERS),
        *((name, "i8") for name in ("pairs", "threads", "scratch_size", "found_size", "room")),
        ("slab_columns", "i8"),
    ]
)

SCHEME_BYTES = 2608
SWEEP_LINES = 5

_READ_POINTERS = (
    *("scheme", "reads", "references", "read_offsets", "reference_offsets", "pairs", "bans"),
    *("scratch", "hits", "walked", "runs", "starts", "total"),
)
READ_LAUNCH = np.dtype(
    [
        *((name, "u8") for name in _READ_POINTERS),
        *((name, "i8") for name in ("count", "threads", "room")),
        *((name, "i4") for name in ("width", "slab_rows", "radix", "lines")),
    ]
)

SNP_THREADS = 128
SNP_LAUNCH = np.dtype(
    [
        *((name, "u8") for name in ("planes", "totals", "places")),
        *((name, "i4") for name in ("case_words", "words", "samples")),
        *((name, "u8") for name in ("geometry", "list", "tiles", "tile_count", "least_distance")),
        ("floor", "f8"),
        *((name, "i4") for name in ("screens", "covariate_count")),
        *((name, "u8") for name in ("covariates", "findings", "room", "tally")),
        *((name, "i8") for name in ("snp_count", "blocks")),
    ],
    align=True,
)


def filled(struct: np.dtype[np.void], fields: Mapping[str, float]) -> np.void:
    record: np.void = np.array([tuple(fields[name] for name in struct.names or ())], struct)[0]
    return record
