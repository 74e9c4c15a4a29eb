"""Defines `DomainHits`, which is what `search` returns for profile HMMs."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from lsdbs.analyses.hmm.columns import COLUMNS, choose_columns
from lsdbs.analyses.hmm.hits import HitList
from lsdbs.analyses.hmm.options import Options
from lsdbs.analyses.hmm.output.outfmt import Outfmt
from lsdbs.analyses.hmm.output.programs import Outputs
from lsdbs.analyses.hmm.output.report import Report
from lsdbs.analyses.hmm.pages import KIND, DomainPage, pages_of, read_hit_lists
from lsdbs.formats.files import STANDARD, PathLike, to_text
from lsdbs.formats.outputs import claim, refuse_overwriting
from lsdbs.formats.wording import counted
from lsdbs.master.launch import is_leader
from lsdbs.master.records import Run
from lsdbs.options import naming_keywords
from lsdbs.results.base import Source, TableResults, source_of
from lsdbs.results.provenance import Provenance
from lsdbs.results.rows import PageRows, Row
from lsdbs.results.seal import Sealed
from lsdbs.results.table import Store
from lsdbs.results.writers import open_writer

if TYPE_CHECKING:
    import Bio.SearchIO

    from lsdbs.results.hdf5 import Hdf5Store


class Totals(NamedTuple):
    queries: int = 0
    targets: int = 0
    domains: int = 0
    cut_short: int = 0  # lists that had more targets than --top


class DomainHit(Row):
    """Holds a domain that a model has found. It has an attribute for each column."""

    __slots__ = ()

    _TABLE, _COLUMNS = "domains", tuple(COLUMNS)
    _SHOWN = ("qseqid", "sseqid", "sstart", "send", "evalue", "bitscore")

    def __str__(self) -> str:
        summary, hit, number, domain = self._rows.page.rows[self._index]
        return Report(Options()).alignment(summary, hit, domain, number).rstrip("\n")


class DomainHits(TableResults[DomainHit]):
    """Holds domains, by model and then by rank. `len` counts them, and `str` sums the search up.

    These come from `search` and `read_results`. A search that wrote text has not kept its domains.
    """

    _KIND, _ROW = KIND, DomainHit
    _totals: Totals

    @classmethod
    def _collect(
        cls,
        hit_lists: Iterable[HitList],
        provenance: Provenance[Options],
        outfmt: Outfmt | None,
        report: Callable[[], Run],
        inputs: Sequence[PathLike] = (),
        scratch: Path | None = None,
    ) -> Self:
        """Writes the lists as they come, or else keeps them. `report` is asked at the end."""
        totals = Totals()

        def counting() -> Iterator[HitList]:
            nonlocal totals
            for summary, hits in hit_lists:
                domains = sum(len(hit.domains) for hit in hits())
                more = summary.is_last, summary.listed, domains, summary.listed < summary.reported
                totals = Totals(*(a + b for a, b in zip(totals, more, strict=True)))
                yield HitList(summary, hits)

        if outfmt and outfmt.name != "hdf5":
            outfmt.write_text(counting(), provenance, inputs, scratch)
            return cls(provenance, totals, report(), None)
        path = outfmt.path if outfmt else None
        with open_writer(path, None, KIND, provenance) as writer:
            for page in chain.from_iterable(map(pages_of, counting())):
                writer.write(page)
            writer.end(run := report(), totals=totals._asdict())
        return cls(provenance, totals, run, source_of(writer, path, None))

    def by_query(self) -> Iterator[tuple[str, list[DomainHit]]]:
        """Yields each model's name with its domains. A model without any is there too."""
        for hit_list in self._hit_lists():
            pages = (PageRows(DomainHit, page) for page in pages_of(hit_list))
            yield hit_list.summary.query.name, list(chain.from_iterable(pages))

    def to_biopython(self) -> list["Bio.SearchIO.QueryResult"]:
        """Returns a QueryResult for each model, as SearchIO parses it from HMMER's report."""
        from Bio import SearchIO  # slow to import

        facts, report = self._provenance.facts, io.BytesIO()
        names = facts["options"]["query_file"], facts["database"]["name"]
        flags = self._provenance.options.chosen
        Outputs(flags, *names, {"-o": report.write}).write(self._hit_lists())
        return list(SearchIO.parse(io.StringIO(to_text(report.getvalue())), "hmmer3-text"))

    @naming_keywords()
    def write(self, output: PathLike = STANDARD, outfmt: str | int | None = None) -> None:
        """Writes what the command would have. Of several ranks, only the first does."""
        self._export(Outfmt.choose(output, outfmt))

    def __len__(self) -> int:
        return self._totals.domains

    def __str__(self) -> str:
        totals, options = self._totals, self._provenance.options
        summary = (
            f"{counted(totals.domains, 'domain')} in {counted(totals.targets, 'hit')}"
            f" for {counted(totals.queries, 'model')} {self._run.summary()}"
        )
        if totals.cut_short:
            lists = counted(totals.cut_short, "list")
            summary += f"; --top {options.chosen['--seq_limit']} cut {lists} short"
        return summary

    def _export(self, outfmt: Outfmt | None) -> Source:
        """Returns where the domains then are."""
        hit_lists, files = self._hit_lists(), self._files()
        if outfmt is None:
            return self._collect(hit_lists, self._provenance, None, lambda: self._run)._source
        refuse_overwriting(outfmt.path, files)
        if not is_leader():
            return None
        with claim(outfmt.anchor):
            return self._collect(
                hit_lists, self._provenance, outfmt, lambda: self._run, files
            )._source

    def _hit_lists(self) -> Iterable[HitList]:
        return self._read(read_hit_lists)

    @classmethod
    def _from_file(cls, store: "Hdf5Store", file: Sealed) -> Self:
        return cls(store.provenance(), Totals(**store.attributes("totals")), store.run(), file)

    def _describe(self) -> dict[str, Any]:
        facts = self._provenance.facts
        return {
            **self._totals._asdict(),
            "database": facts["database"]["name"],
            "database_checksum": facts["database"]["checksum"],
            **self._provenance.options.stored(),
            "filters": facts["options"]["filters"],
        }

    def _read_pages(self, store: Store) -> Iterator[DomainPage]:
        return chain.from_iterable(map(pages_of, read_hit_lists(store)))

    def _names(self, columns: Sequence[str]) -> Sequence[str]:
        return choose_columns([*columns])
