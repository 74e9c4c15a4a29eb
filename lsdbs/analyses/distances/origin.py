"""What a matrix of distances was made from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lsdbs.formats.fasta import identifier
from lsdbs.scoring.scheme import Scoring


@dataclass(frozen=True, eq=False)
class Origin:
    version: str
    titles: list[str]
    lengths: NDArray[np.int64]
    checksum: str
    alphabet: str
    scoring: Scoring

    @property
    def names(self) -> list[str]:
        return list(map(identifier, self.titles))
