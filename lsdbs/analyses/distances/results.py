"""Defines `Distances`, which is what `distance` returns."""

from itertools import takewhile
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.distances.analysis import count_cells
from lsdbs.analyses.distances.bands import Stream, gathered, stream_from
from lsdbs.analyses.distances.options import Options
from lsdbs.analyses.distances.output import KIND, choose_outfmt, names_of, write_distances
from lsdbs.database.family import repeated_names
from lsdbs.errors import UsageError
from lsdbs.formats.files import STANDARD, PathLike
from lsdbs.formats.outputs import claim, refuse_overwriting
from lsdbs.formats.wording import counted, counted_sequences
from lsdbs.master.launch import is_leader
from lsdbs.master.records import Run
from lsdbs.options import naming_keywords
from lsdbs.results import notebook
from lsdbs.results.base import Results
from lsdbs.results.provenance import Provenance, describe_scoring
from lsdbs.results.seal import Sealed
from lsdbs.trees.clustering import join_neighbours
from lsdbs.trees.newick import to_newick

if TYPE_CHECKING:
    from Bio.Phylo.TreeConstruction import DistanceMatrix

    from lsdbs.results.hdf5 import Hdf5Store


class Distances(Results):
    """Holds the distances of all pairs. `len` counts the sequences, and `str` is a summary.

    These come from `distance` and `read_results`. A run that wrote text has not kept its numbers.
    """

    _KIND = KIND

    def __init__(
        self, provenance: Provenance[Options], run: Run, source: NDArray[np.float64] | Sealed | None
    ) -> None:
        self._provenance, self._run, self._source = provenance, run, source
        self._lengths: NDArray[np.int64] = provenance.inputs["sequences"]["length"]

    def __len__(self) -> int:
        return len(self._lengths)

    @property
    def names(self) -> list[str]:
        return names_of(self._provenance)

    def condensed(self) -> NDArray[np.float64]:
        """Returns a new array, in the order of `scipy.spatial.distance.pdist`."""
        return gathered(self._stream(), len(self))

    def newick(self) -> str:
        """Returns the neighbour-joining tree."""
        return to_newick(join_neighbours(self.condensed(), len(self)), self.names)

    def to_biopython(self) -> "DistanceMatrix":
        """Returns the matrix that Biopython builds trees from. The names must all differ."""
        from Bio.Phylo.TreeConstruction import DistanceMatrix  # slow to import

        if repeated := repeated_names(self.names):
            raise UsageError(f"a DistanceMatrix cannot hold two sequences called {repeated[0]}")
        square = self._square(len(self))
        return DistanceMatrix(self.names, [row[: k + 1].tolist() for k, row in enumerate(square)])

    @naming_keywords()
    def write(self, output: PathLike = STANDARD, outfmt: str | None = None) -> None:
        """Writes the distances as `distance` does. Under MPI, only rank 0 writes."""
        chosen, stream = choose_outfmt(output, outfmt), self._stream()
        refuse_overwriting(output, [self._source.path] if isinstance(self._source, Sealed) else [])
        if is_leader():
            with claim(output):
                write_distances(output, chosen, self._provenance, stream, lambda: self._run)

    def __str__(self) -> str:
        sequences = counted_sequences(len(self), self._provenance.options.alphabet)
        pairs = counted(len(self) * (len(self) - 1) // 2, "distance")
        cells = count_cells(self._lengths)
        return f"{pairs} for {sequences} {self._run.summary(cells)}"

    @classmethod
    def _from_file(cls, store: "Hdf5Store", file: Sealed) -> Self:
        return cls(store.provenance(), store.run(), file)

    def _describe(self) -> dict[str, Any]:
        options = self._provenance.options
        return {"sequences": len(self), **options.stored(), **describe_scoring(options.scoring)}

    def _repr_html_(self) -> str | None:
        if self._source is None:
            return None
        names = self.names[: notebook.MOST_ROWS]
        rows = ([name, *row] for name, row in zip(names, self._square(len(names)), strict=True))
        return notebook.table(f"{self}{notebook.rows_shown(len(self))}", ["", *names], rows)

    def _square(self, count: int) -> NDArray[np.float64]:
        """Returns the square distance matrix of the first `count` sequences."""
        upper = np.zeros((count, len(self)))
        for band, distances in takewhile(lambda each: each[0].rows.start < count, self._stream()):
            (block := np.zeros(band.mask.shape))[band.mask] = distances
            first = band.rows.start
            upper[first : band.rows.stop, first:] = block[: count - first]
        return upper[:, :count] + upper[:, :count].T

    def _stream(self) -> Stream:
        if self._source is None:
            raise UsageError("these distances went to a text output; give none, or HDF5")
        if isinstance(self._source, Sealed):
            return _read_stream(self._source.unchanged(), len(self))
        return stream_from(self._source, len(self))


def _read_stream(path: PathLike, count: int) -> Stream:
    from lsdbs.results.hdf5 import open_results  # h5py is slow to import

    with open_results(path, KIND) as store:
        yield from stream_from(store.file["distances"], count)
