"""Counts the errors in primers and in the tags before them. See cpu/tag_reader.hpp."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsdbs.database.sequences import Sequences
from lsdbs.kernels import _native

TOO_MANY = 255


class SiteErrors(NamedTuple):
    errors: NDArray[np.int64]  # of the primer at each site, or TOO_MANY
    ends: NDArray[np.int64]  # its last letter in the read, from 1
    tag_errors: NDArray[np.uint8]  # [site, tag], or TOO_MANY


class TagReader(NamedTuple):
    fits: NDArray[np.bool_]  # [a primer's or a tag's letter, a read's]
    primers: Sequences
    primer_errors: NDArray[np.int64]  # the most, for each
    tags: Sequences
    tag_errors: int

    def read(self, reads: Sequences, sites: NDArray[np.int64]) -> SiteErrors:
        """Counts the errors at each site: a row of a read, a primer, and about where that ends."""
        allowed = self.primer_errors[sites[:, 1]]
        rows = np.insert(sites.astype(np.int64, order="C"), 2, allowed, axis=1)
        errors = np.empty((len(rows), len(self.tags)), np.uint8)
        _native.read_tags(self, reads, rows, errors)
        return SiteErrors(rows[:, 2], rows[:, 3], errors)
