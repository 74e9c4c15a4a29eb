"""Defines `Alignment`, which is what `msa` returns."""

from itertools import islice
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.msa.options import Options
from lsdbs.analyses.msa.output.stored import KIND, read_rows
from lsdbs.analyses.msa.output.writing import FORMATS, check_names, write_alignment
from lsdbs.analyses.msa.rows import AlignedRows
from lsdbs.formats.extensions import choose_format
from lsdbs.formats.files import STANDARD, PathLike
from lsdbs.formats.outputs import claim
from lsdbs.formats.wording import counted, counted_sequences
from lsdbs.master.launch import is_leader
from lsdbs.master.records import Run
from lsdbs.options import naming_keywords
from lsdbs.results import notebook
from lsdbs.results.base import Results
from lsdbs.results.provenance import Provenance
from lsdbs.results.seal import Sealed
from lsdbs.trees.newick import to_newick

if TYPE_CHECKING:
    import Bio.Align

    from lsdbs.results.hdf5 import Hdf5Store


class Alignment(Results):
    """Holds aligned rows in the input's order. `len` counts them, and `str` is a summary.

    These come from `msa` and `read_results`.
    """

    _KIND = KIND

    def __init__(self, rows: AlignedRows, provenance: Provenance[Options], run: Run) -> None:
        self._rows, self._provenance, self._run = rows, provenance, run

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def names(self) -> list[str]:
        return self._rows.names

    @property
    def method(self) -> str:
        """Returns the method that made the alignment: `accurate`, `fast`, `clustalw` or `add`."""
        return str(self._provenance.options.method)

    def rows(self) -> list[str]:
        """Returns each row's residues as they were given, with `-` for a gap."""
        return list(self._rows)

    def confidence(self, row: int | None = None) -> NDArray[np.float64]:
        """Returns how sure each column is, or a row's residue in each column, in percent.

        It is NaN at a gap, and if unknown: with `clustalw`, and in the rows that were added to.
        """
        if row is None:
            return self._rows.confidence.copy()
        return self._rows.row_confidence(range(len(self))[row])

    def newick(self) -> str:
        """Returns the neighbour-joining tree of the rows, with any bootstrap support."""
        return to_newick(self._rows.tree, self.names)

    def to_biopython(self) -> "Bio.Align.MultipleSeqAlignment":
        """Returns the alignment with a SeqRecord for each row, which lsdbs also takes as input."""
        from Bio.Align import MultipleSeqAlignment  # slow to import

        from lsdbs.results.biopython import record

        return MultipleSeqAlignment(map(record, self._rows.titles, self._rows))

    @naming_keywords()
    def write(self, output: PathLike = STANDARD, outfmt: str | None = None) -> None:
        """Writes the alignment as `msa` does. Under MPI, only rank 0 writes."""
        chosen = choose_format(output, outfmt, FORMATS)
        check_names(chosen, self._rows.titles)
        if is_leader():
            with claim(output):
                write_alignment(output, chosen, self._rows, self._provenance, self._run)

    def __str__(self) -> str:
        rows, added = self._rows, self._provenance.facts["options"]["added"]
        how = f"{added:,} of them added" if added else f"by the {self.method} method"
        if database := self._provenance.facts["options"].get("homologues"):
            how += f" with homologues from {database}"
        columns = counted(rows.layout.width, "column")
        sequences = counted_sequences(len(rows), rows.alphabet)
        return f"{sequences} in {columns}, {how}, {self._run.summary()}"

    def _repr_html_(self) -> str:
        rows, caption = list(islice(self._rows, notebook.MOST_ROWS)), str(self)
        caption += notebook.rows_shown(len(self))
        return notebook.alignment(caption, self.names[: len(rows)], rows, self._rows.alphabet)

    @classmethod
    def _from_file(cls, store: "Hdf5Store", file: Sealed) -> Self:
        return cls(read_rows(store), store.provenance(), store.run())

    def _describe(self) -> dict[str, Any]:
        return {
            "sequences": len(self),
            "columns": self._rows.layout.width,
            "alphabet": self._rows.alphabet,
            **self._provenance.options.stored(),
            **self._provenance.facts["options"],
        }
