"""Writes lists of hits in the format that `-o` and `--outfmt` of `search` ask for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from lsdbs.analyses.hmm.columns import COLUMNS, choose_columns
from lsdbs.analyses.hmm.hits import HitList
from lsdbs.analyses.hmm.options import Options
from lsdbs.analyses.hmm.output.page import as_html, as_json
from lsdbs.analyses.hmm.output.programs import Outputs
from lsdbs.analyses.hmm.output.stockholm import a3m_records
from lsdbs.analyses.hmm.pages import DomainPage, pages_of
from lsdbs.errors import UsageError
from lsdbs.formats.extensions import TAB_SEPARATED, choose_format
from lsdbs.formats.files import PathLike, extension, to_text
from lsdbs.formats.folders import anchor, file_for_each
from lsdbs.formats.outputs import write_text
from lsdbs.formats.wording import table_cell
from lsdbs.kernels.text import table_lines
from lsdbs.results.provenance import Provenance

_TABLES = {"6": TAB_SEPARATED, "10": (".csv",), "table": TAB_SEPARATED}
_AS_HMMER = {"0": "-o", "tblout": "--tblout", "domtblout": "--domtblout", "stockholm": "-A"}
_PAGES = {"html": as_html, "json": as_json}
_FORMATS = {**_TABLES, **dict.fromkeys([*_AS_HMMER, "a3m", *_PAGES, "hdf5"], ())}
_IMPLIED = {
    ".tblout": "tblout",
    ".tbl": "tblout",
    ".domtblout": "domtblout",
    ".domtbl": "domtblout",
}


@dataclass(frozen=True)
class Outfmt:
    """Holds an output with its format's name, and a table's columns."""

    path: PathLike
    name: str
    columns: list[str]

    @classmethod
    def choose(cls, path: PathLike, outfmt: str | int | None) -> Self:
        outfmt = _IMPLIED.get(extension(path)) if outfmt is None else outfmt
        name, *columns = str(outfmt).lower().replace(",", " ").split() or [""]
        name = choose_format(path, None if outfmt is None else name, _FORMATS)
        if name in _TABLES:
            return cls(path, name, choose_columns(columns))
        if columns:
            raise UsageError(f"--outfmt {name} takes no columns")
        return cls(path, name, [])

    @property
    def anchor(self) -> PathLike:
        """Returns the path that the lock and the checkpoint go beside."""
        return anchor(self.path, ".a3m") if self.name == "a3m" else self.path

    def write_text(
        self,
        hit_lists: Iterable[HitList],
        provenance: Provenance[Options],
        inputs: Sequence[PathLike],
        scratch: Path | None,
    ) -> None:
        facts = provenance.facts
        if self.name == "a3m":
            with file_for_each(self.path, facts["options"]["queries"], ".a3m", inputs) as start:
                for hit_list in (each for each in hit_lists if each.summary.is_last):
                    start(hit_list.summary.query.name)("".join(a3m_records(hit_list)))
            return
        with write_text(self.path) as file:
            if self.name in _TABLES:
                file.write(("\t".join(self.columns) + "\n") * (self.name == "table"))
                file.writelines(self._lines(page) for each in hit_lists for page in pages_of(each))
                return
            if self.name in _PAGES:
                file.writelines(_PAGES[self.name](hit_lists, provenance))
                return
            files = {_AS_HMMER[self.name]: lambda data: file.write(to_text(data))}
            names = facts["options"]["query_file"], facts["database"]["name"]
            Outputs(provenance.options.chosen, *names, files, scratch).write(hit_lists)

    def _lines(self, page: DomainPage) -> str:
        separator = "," if self.name == "10" else "\t"

        def cells(name: str) -> Any:
            if show := COLUMNS[name].show:
                return show(page[name])
            if COLUMNS[name].dtype is not str or self.name == "6":
                return page[name]
            empty = '""' if len(self.columns) == 1 else ""  # an empty line would be no row
            return page[name].map(lambda text: table_cell(text, separator) or empty)

        return (
            to_text(table_lines(list(map(cells, self.columns)), separator).data.data)
            if len(page)
            else ""
        )
