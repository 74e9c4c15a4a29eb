"""Draws each query's scores against the subjects' lengths, with its hits marked."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.search.jobs import SearchJobs
from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.pages import HitPage
from lsdbs.analyses.search.queries import Batch
from lsdbs.analyses.search.ranking import HIT
from lsdbs.formats.fasta import identifier
from lsdbs.formats.figures import drawing
from lsdbs.formats.files import PathLike
from lsdbs.formats.wording import counted
from lsdbs.results.table import Arrays

log = logging.getLogger("lsdbs")

_MOST_QUERIES = 12
_MOST_POINTS = 10_000  # of the other subjects, and of the hits
_PANELS_PER_ROW = 3
_COLOURS = {"local": ("#a9c7e8", "#0b5cad"), "global": ("#f3c9a0", "#c2510a")}  # subjects, hits

Points = NDArray[np.float64]  # lengths and scores


@dataclass
class _Panel:
    title: str
    length: int
    subjects: dict[str, Points] = field(default_factory=dict)
    hits: dict[str, Points] = field(default_factory=dict)


class Plot:
    def __init__(self, options: Options) -> None:
        self._options, self._panels, self._step = options, list[_Panel](), 1
        self._kinds = list(_COLOURS) if options.mode == "hybrid" else [options.mode]

    def add_backdrop(self, jobs: SearchJobs, batch: Batch, subject_count: int) -> range:
        """Scores an even sample of the subjects, since a scan keeps only its hits.

        Returns the queries of the batch that get a panel.
        """
        if not (shown := range(min(len(batch), _MOST_QUERIES - len(self._panels)))):
            return shown
        self._step = max(math.ceil(subject_count / _MOST_POINTS), 1)
        subjects = jobs.selection.sample(jobs.database, self._step)
        pairs, packed = np.zeros(len(subjects), HIT), batch.packed(self._options)
        pairs["subject"], pairs["length"] = subjects, jobs.database.subjects.lengths(subjects)
        for index, query in zip(shown, batch, strict=False):
            self._panels.append(panel := _Panel(query.title, len(query.codes)))
            in_window = self._options.scores_globally(np.array(panel.length), pairs["length"])
            for kind in self._kinds:
                chosen = pairs[in_window] if kind == "global" else pairs
                scores = jobs.scores(packed.part(range(index, index + 1)), chosen, kind == "global")
                panel.subjects[kind] = np.array([chosen["length"], scores], float)
                panel.hits[kind] = np.empty((2, 0))
        return shown

    @staticmethod
    def encode(page: HitPage) -> Arrays:
        """Returns what the plot needs of a page of hits. Any rank may call this."""
        return [np.array([page[name] for name in ("query", "slen", "score", "global_score")])]

    def put(self, arrays: Arrays) -> None:
        """Marks some hits, of queries that have a panel."""
        ((queries, lengths, *scores),) = arrays
        for (number, panel), kind in product(enumerate(self._panels), self._kinds):
            points = np.array([lengths, scores[kind == "global"]])
            new = points[:, (queries == number) & ~np.isnan(points[1])]
            panel.hits[kind] = np.hstack([panel.hits[kind], new])[:, :_MOST_POINTS]

    def draw(self, figure: Any) -> None:
        columns = min(len(self._panels), _PANELS_PER_ROW)
        rows = math.ceil(len(self._panels) / columns)
        figure.set_size_inches(2.5 + 4.5 * columns, 1 + 3.5 * rows)
        for number, panel in enumerate(self._panels, 1):
            self._draw_panel(axes := figure.add_subplot(rows, columns, number), panel)
        entries, across = axes.get_legend_handles_labels(), 2 * min(columns, 2)
        figure.legend(*entries, loc="outside lower center", ncols=across, frameon=False)

    def _draw_panel(self, axes: Any, panel: _Panel) -> None:
        axes.set(xscale="log", xlabel="subject length", ylabel="score")
        points = [*panel.subjects.values(), *panel.hits.values()]
        if any((abs(scores) > 300).any() for _, scores in points):
            axes.set_yscale("symlog", linthresh=100)
            axes.yaxis.get_major_locator().set_params(subs=(1, 3))
        others = "all subjects" if self._step == 1 else f"1 subject in {self._step:,}"
        for kind in self._kinds:
            faint, strong = _COLOURS[kind]
            dots = {"s": 5, "c": faint, "lw": 0, "rasterized": True}
            rings = {"s": 22, "facecolors": "none", "edgecolors": strong, "zorder": 3}
            axes.scatter(*panel.subjects[kind], **dots, label=f"{kind} score, {others}")
            axes.scatter(*panel.hits[kind], **rings, label=f"{kind} score, hits")
        length = panel.length
        axes.axvline(length, color="#777777", linewidth=0.6, zorder=0)
        if self._options.mode == "hybrid":
            low, high = (length * percent / 100 for percent in self._options.window)
            axes.axvspan(low, high, color="#f2f2f2", zorder=-1)
        name = ascii(identifier(panel.title)[:40])[1:-1]
        axes.set_title(f"{name}, {counted(length, 'residue')}", parse_math=False)
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_formatter("{x:,.0f}")
        axes.spines[["top", "right"]].set_visible(False)


@contextmanager
def plotting(path: PathLike | None, options: Options, queries: int) -> Iterator[Plot | None]:
    if path is None:
        yield None
        return
    with drawing(path) as figure:
        if queries > _MOST_QUERIES:
            log.warning("%s: shows only the first %d queries", path, _MOST_QUERIES)
        yield (plot := Plot(options))
        plot.draw(figure)
