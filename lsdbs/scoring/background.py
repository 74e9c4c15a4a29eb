"""The background frequencies of amino acids, which the constants of E-values assume."""

import numpy as np

from lsdbs.formats.alphabet import CODES, LETTERS

AMINO_ACIDS = "ARNDCQEGHILKMFPSTWYV"
STANDARD_CODES = np.array([LETTERS.index(letter) for letter in AMINO_ACIDS])

# Those of Robinson and Robinson (1991), as BLAST uses them.
FREQUENCIES = np.array([
    7805, 5129, 4487, 5364, 1925, 4264, 6295, 7377, 2199, 5142,
    9019, 5744, 2243, 3856, 5203, 7120, 5841, 1330, 3216, 6441,
]) / 100_000  # fmt: skip
FREQUENCY_BY_CODE = np.bincount(STANDARD_CODES, FREQUENCIES, CODES).astype(np.float64)
