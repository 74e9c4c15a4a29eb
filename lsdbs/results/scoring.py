"""A scoring, as a results file holds it."""

import h5py
import numpy as np

from lsdbs.formats.alphabet import CODES, END, LETTERS
from lsdbs.scoring.matrix import Matrix
from lsdbs.scoring.scheme import Scoring
from lsdbs.scoring.statistics import Statistics


def write_scoring(file: h5py.File, scoring: Scoring) -> None:
    file.require_group("options").attrs.update(
        matrix=scoring.matrix.name, gap_open=scoring.gap_open, gap_extend=scoring.gap_extend
    )
    file["matrix"] = scoring.matrix.scores[:END, :END]
    file["matrix"].attrs["letters"] = LETTERS
    if scoring.statistics:
        file.create_group("statistics").attrs.update(vars(scoring.statistics))


def read_scoring(file: h5py.File) -> Scoring:
    options, scores = file["options"].attrs, np.zeros((CODES, CODES), np.int8)
    scores[:END, :END] = file["matrix"]
    return Scoring(
        Matrix(options["matrix"], scores),
        int(options["gap_open"]),
        int(options["gap_extend"]),
        Statistics(**file["statistics"].attrs) if "statistics" in file else None,
    )
