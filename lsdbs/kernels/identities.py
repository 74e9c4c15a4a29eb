"""The identities in the best local alignments, without a traceback.

A pair of letters scores `scale` times its entry in the matrix, less one if they are identical, with
`scale` above any count of identities. The best packed score then belongs to the best alignment that
has the fewest.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels.devices import Device
from lsdbs.kernels.problem import Problem


def count_identities(
    device: Device, problem: Problem, starts: NDArray[np.int64], stops: NDArray[np.int64]
) -> NDArray[np.uint32]:
    """Of each query against the subjects from its start up to its stop, end to end."""
    most = np.minimum(problem.queries.lengths(), problem.subjects.lengths().max())
    # Neighbours within a factor of two share a scale. The lower it is, the narrower the lanes.
    cuts = np.flatnonzero(np.diff(np.frexp(most)[1])) + 1
    counts = []
    for first, last in pairwise([0, *cuts.tolist(), len(most)]):
        scale = int(most[first:last].max()) + 1
        part = Problem(problem.scoring, problem.queries.part(first, last), problem.subjects, scale)
        counts.append(-device.packed_scores(part, starts[first:last], stops[first:last]) % scale)
    return np.concatenate(counts).astype(np.uint32)
