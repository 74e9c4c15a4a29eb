import numpy as np
from numpy.typing import NDArray

_Bytes = NDArray[np.uint8]
_Integers = NDArray[np.int64]

def read_clean_fasta(
    text: str, start: int, stop: int, longest: int, /
) -> tuple[_Bytes, _Integers, _Bytes, _Integers, _Integers, _Integers] | None:
    """Returns the fields of a CleanFasta, as native/clean_fasta.hpp describes them."""

def find_groups(
    codes: _Bytes, offsets: _Integers, listed: _Integers, /
) -> tuple[_Integers, _Bytes]:
    """Returns the fields of a Grouping, as native/groups.hpp describes them."""
