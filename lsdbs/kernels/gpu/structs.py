"""The structs and constants that the host shares with the kernels of all families."""

from collections.abc import Mapping

import numpy as np

Struct = np.dtype[np.void]


def struct(*groups: tuple[str, str]) -> Struct:
    """Lays out fields as C++ does. A group is a type, and the names of the fields that have it."""
    return np.dtype([(name, kind) for kind, names in groups for name in names.split()], align=True)


def filled(struct: Struct, fields: Mapping[str, float]) -> np.void:
    """Returns a record of the struct, whose fields take the values of their names."""
    record: np.void = np.array([tuple(fields[name] for name in struct.names or ())], struct)[0]
    return record


LANES = 32  # of a warp
MOST_THREADS = 512  # of any block
POINTER = "u8"

# results.cuh
COUNTERS = struct(("u8", "results items pauses"))
RESULTS = (POINTER, "counters results"), ("i8", "room")

# pair_launch.cuh
PAIR_THREADS = 64
STATE_BYTES = 128
TURN = (POINTER, "states"), ("i8", "pair_count teams"), ("i4", "allowance resumes")
