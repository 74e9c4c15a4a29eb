"""The hits of reads, as the API gives them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from lsdbs.analyses.reads.output.bam import Bam
from lsdbs.analyses.reads.output.sam import Sam
from lsdbs.analyses.reads.output.text import Mutations, Profiles, Table
from lsdbs.analyses.reads.pages import COLUMNS, KIND, ReadPage, Totals, read_pages, references_of
from lsdbs.formats.files import to_text
from lsdbs.formats.wording import counted
from lsdbs.kernels.text import Texts
from lsdbs.results import notebook
from lsdbs.results.base import TableResults
from lsdbs.results.provenance import describe_scoring
from lsdbs.results.rows import PageRows, Row
from lsdbs.results.seal import Sealed
from lsdbs.results.table import Store

if TYPE_CHECKING:
    import Bio.Align

    from lsdbs.results.hdf5 import Hdf5Store


class ReadHit(Row):
    """A read's hit on a reference. It has an attribute for each column, and prints as aligned."""

    __slots__ = ()

    _TABLE, _COLUMNS = "hits", COLUMNS
    _SHOWN = ("read", "reference", "strand", "score", "identity")

    def __str__(self) -> str:
        return to_text(Profiles().render(self._alone())[0]).strip("\n")

    def to_biopython(self) -> "Bio.Align.Alignment":
        """Returns its alignment, with the reference as the target."""
        from lsdbs.results.biopython import pairwise_alignment, record  # slow to import

        page, turned = self._alone(), self.strand == "-"
        references, number = page.references, int(page.numbers("reference")[0])
        alignment = pairwise_alignment(
            record(references.titles[number], references.letters[number]),
            record(page.reads.titles[0], page.reads.letters[0]),
            self._aligned_rows(),
            (self.reference_start, self.read_end if turned else self.read_start),
            turned,
        )
        alignment.score = self.score
        return alignment

    def _repr_html_(self) -> str:
        caption = f"Strand {self.strand}, score {self.score}, {self.identity:.0f}% identical"
        names, alphabet = (self.reference, self.read), self._rows.page.options.alphabet
        return notebook.alignment(caption, names, self._aligned_rows(), alphabet)

    def _aligned_rows(self) -> list[str]:
        """Returns the reference's row, and the read's."""
        page = self._alone()
        rows = page.rows(Texts.of(page.stranded), page.references.letter_texts)
        return [row.tolist()[0] for row in reversed(rows)]

    def _alone(self) -> ReadPage:
        """Returns a page with only this hit and its read."""
        page: ReadPage = self._rows.page
        hits = page.hits.take(np.array([self._index]))
        read, hits.records["read"] = int(hits.records["read"][0]), 0
        return replace(page, reads=page.reads.part(read, read + 1), hits=hits)


class ReadHits(TableResults[ReadHit]):
    """Hits, by read and then by rank. `len` counts them, and `str` sums the run up.

    These come from `align` and `read_results`. A run that wrote another format than HDF5 has not
    kept its hits.
    """

    _KIND, _ROW = KIND, ReadHit
    _FORMATS: ClassVar = {
        "table": Table(),
        "profile": Profiles(),
        "mutations": Mutations(),
        "sam": Sam(),
        "bam": Bam(),
    }
    _totals: Totals

    def by_read(self) -> Iterator[tuple[str, list[ReadHit]]]:
        """Yields each read's id with its hits, best first. A read without hits is there too."""
        for page in self._pages():
            rows = iter(PageRows(ReadHit, page))
            for name, count in zip(page.reads.names, page.values("reads", "hits"), strict=True):
                yield name, list(islice(rows, count))

    def __len__(self) -> int:
        return self._totals.hits

    def __str__(self) -> str:
        totals, options = self._totals, self._provenance.options
        letters = int(self._provenance.inputs["references"]["length"].sum())
        run = self._run.summary(totals.letters * len(options.strands) * letters)
        reads = f"{totals.aligned:,} of {counted(totals.reads, 'read')}"
        kind = "" if options.alphabet == "dna" else " of protein"
        return f"{counted(totals.hits, 'hit')} for {reads}{kind} {run}"

    @classmethod
    def _from_file(cls, store: "Hdf5Store", file: Sealed) -> Self:
        return cls(store.provenance(), Totals.of(store), store.run(), file)

    def _describe(self) -> dict[str, Any]:
        options = self._provenance.options
        return {
            **{name: getattr(self._totals, name) for name in ("reads", "aligned", "hits")},
            "references": len(self._provenance.inputs["references"]["length"]),
            **describe_scoring(options.scoring),
            **{"most_hits" if k == "hits" else k: v for k, v in options.stored().items()},
        }

    def _read_pages(self, store: Store) -> Iterator[ReadPage]:
        return read_pages(store, self._provenance.options, references_of(self._provenance))
