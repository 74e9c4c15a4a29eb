"""Computes the E-values of hits, with or without the correction for composition."""

import math

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.ranking import Hits
from lsdbs.kernels.pairwise import Significance, Tracer
from lsdbs.scoring.background import FREQUENCY_BY_CODE

# A true relative has the query's composition too, so little is made of short or mild biases.
_LEAST_STRETCH = 50
_PRIOR = 100 * FREQUENCY_BY_CODE
_USUAL_LOSS = 0.02  # residues that align well are alike, even by chance
_STEEPNESS = 8  # gaps make a strong bias far worse than λ alone says
_LEAST_WEIGHT = 0.25


class Evalues:
    def __init__(self, options: Options, query_lengths: NDArray[np.int64]) -> None:
        self._options, self._query_lengths = options, query_lengths
        statistics = options.scoring.statistics
        assert options.db_size
        self.significance = Significance(statistics, options.db_size) if statistics else None

    def assign(self, hits: Hits) -> None:
        if self.significance:
            lengths = self._query_lengths[hits["query"]], hits["length"].astype(np.int64)
            hits["evalue"] = self.significance.evalues(effective_scores(hits), *lengths)
        else:
            hits["evalue"] = math.nan

    def correct(self, hits: Hits, tracer: Tracer) -> None:
        """Corrects E-values for composition. None falls, so the scan has missed no hit.

        It is quickest if a query's hits stand together.
        """
        lambdas = tracer.lambdas(hits, _LEAST_STRETCH, _PRIOR)
        loss = (1 - _USUAL_LOSS - lambdas / self._options.scoring.ungapped_lambda()).clip(0)
        hits["weight"] = (1 - loss * (1 + _STEEPNESS * loss)).clip(_LEAST_WEIGHT)
        self.assign(hits)


def effective_scores(hits: Hits) -> NDArray[np.float64]:
    return np.asarray(hits["score"] * hits["weight"].astype(np.float64))
