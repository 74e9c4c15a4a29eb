"""An alignment, as the API gives it."""

from lsdbs.analyses.msa.origin import Origin
from lsdbs.analyses.msa.output.choice import FORMATS, check_names, write_alignment
from lsdbs.analyses.msa.rows import Rows
from lsdbs.formats.choice import choose_format
from lsdbs.formats.files import STANDARD, PathLike
from lsdbs.formats.outputs import claim
from lsdbs.formats.wording import counted, counted_sequences
from lsdbs.master.launch import is_leader
from lsdbs.master.records import Run
from lsdbs.trees.newick import to_newick


class Alignment:
    """Rows in the input's order. `len` counts them, and `str` sums the run up.

    These come from `msa` and `read_results`.
    """

    def __init__(self, rows: Rows, origin: Origin, run: Run) -> None:
        self._rows, self._origin, self._run = rows, origin, run

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def names(self) -> list[str]:
        return self._rows.names

    @property
    def method(self) -> str:
        """`accurate`, `fast`, `clustalw` or `add`."""
        return self._origin.method

    def rows(self) -> list[str]:
        """The user's own letters, with `-` for a gap."""
        return list(self._rows)

    def newick(self) -> str:
        """The neighbour-joining tree, from the identities in this alignment."""
        return to_newick(self._rows.tree, self.names)

    def write(self, output: PathLike = STANDARD, outfmt: str | None = None) -> None:
        """Writes what `msa` would have. Of several ranks, only the first does."""
        chosen = choose_format(output, outfmt, FORMATS)
        check_names(chosen, self._rows.titles)
        if is_leader():
            with claim(output):
                write_alignment(output, chosen, self._rows, self._origin, self._run)

    def __str__(self) -> str:
        rows, origin = self._rows, self._origin
        how = f"{origin.added:,} of them added" if origin.added else f"by the {self.method} method"
        columns = counted(rows.layout.width, "column")
        sequences = counted_sequences(len(rows), rows.alphabet)
        return f"{sequences} in {columns}, {how}, {self._run.summary()}"

    def __repr__(self) -> str:
        return f"<Alignment: {self}>"
