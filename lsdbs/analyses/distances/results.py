"""Distances, as the API gives them."""

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.distances.analysis import count_cells
from lsdbs.analyses.distances.bands import Stream, gathered, stream_from
from lsdbs.analyses.distances.origin import Origin
from lsdbs.analyses.distances.output import choose, write_distances
from lsdbs.errors import UsageError
from lsdbs.formats.files import STANDARD, PathLike
from lsdbs.formats.outputs import claim, refuse_overwriting
from lsdbs.formats.wording import counted, counted_sequences
from lsdbs.master.launch import is_leader
from lsdbs.master.records import Run
from lsdbs.results.seal import Sealed
from lsdbs.trees.clustering import join_neighbours
from lsdbs.trees.newick import to_newick


class Distances:
    """Of all pairs of some sequences. `len` counts the sequences, and `str` sums the run up.

    These come from `distance` and `read_results`. A run that wrote text has not kept its numbers.
    """

    def __init__(
        self, origin: Origin, run: Run, source: NDArray[np.float64] | Sealed | None
    ) -> None:
        self._origin, self._run, self._source = origin, run, source

    def __len__(self) -> int:
        return len(self._origin.titles)

    @property
    def names(self) -> list[str]:
        return self._origin.names

    def condensed(self) -> NDArray[np.float64]:
        """A new array, in the order of `scipy.spatial.distance.pdist`."""
        return gathered(self._stream(), len(self))

    def newick(self) -> str:
        """The neighbour-joining tree."""
        return to_newick(join_neighbours(self.condensed(), len(self)), self.names)

    def write(self, output: PathLike = STANDARD, outfmt: str | None = None) -> None:
        """Writes what `distance` would have. Of several ranks, only the first does."""
        chosen, stream = choose(output, outfmt), self._stream()
        refuse_overwriting(output, [self._source.path] if isinstance(self._source, Sealed) else [])
        if is_leader():
            with claim(output):
                write_distances(output, chosen, self._origin, stream, lambda: self._run)

    def __str__(self) -> str:
        sequences = counted_sequences(len(self), self._origin.alphabet)
        pairs = counted(len(self) * (len(self) - 1) // 2, "distance")
        cells = count_cells(self._origin.lengths)
        return f"{pairs} for {sequences} {self._run.summary(cells)}"

    def __repr__(self) -> str:
        return f"<Distances: {self}>"

    def _stream(self) -> Stream:
        if self._source is None:
            raise UsageError("these distances went to a text output; give none, or HDF5")
        if isinstance(self._source, Sealed):
            from lsdbs.analyses.distances.stored import read_distances  # h5py is slow to import

            return read_distances(self._source.unchanged())
        return stream_from(self._source, len(self))
