"""What every format of hits knows of its search."""

from dataclasses import dataclass

from lsdbs.analyses.search.columns import Detail
from lsdbs.results.writers import TextFormat


@dataclass(frozen=True, eq=False)
class HitFormat(TextFormat):
    queries: int  # how many the search has
    columns: list[str]  # of a table

    @property
    def detail(self) -> Detail:
        return Detail.ROWS
