"""Draws each query's scores against the subjects' lengths, with its hits marked."""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.search.engine import Engine
from lsdbs.analyses.search.options import Options
from lsdbs.analyses.search.queries import Probes
from lsdbs.analyses.search.ranking import HIT
from lsdbs.analyses.search.report import Listing, Origin, Report
from lsdbs.formats.fasta import identifier
from lsdbs.formats.figures import drawing
from lsdbs.formats.files import PathLike
from lsdbs.formats.wording import counted

log = logging.getLogger("lsdbs")

_MOST_QUERIES = 12
_MOST_POINTS = 10_000  # of the other subjects, and of the hits
_COLUMNS = 3
_COLOURS = {"local": ("#a9c7e8", "#0b5cad"), "global": ("#f3c9a0", "#c2510a")}  # subjects, hits

Points = NDArray[np.float64]  # lengths and scores


@dataclass
class _Panel:
    query: Listing
    subjects: dict[str, Points] = field(default_factory=dict)
    hits: dict[str, Points] = field(default_factory=dict)


class Plot:
    def __init__(self, options: Options) -> None:
        self._options, self._panels, self._step = options, list[_Panel](), 1
        self._kinds = list(_COLOURS) if options.mode == "hybrid" else [options.mode]

    def add_backdrop(
        self, engine: Engine, origin: Origin, probes: Probes, queries: Sequence[Listing]
    ) -> None:
        """Scores an even sample of the subjects, since a scan keeps only its hits."""
        if not (queries := queries[: _MOST_QUERIES - len(self._panels)]):
            return
        self._step = max(math.ceil(origin.database_sequences / _MOST_POINTS), 1)
        subjects = engine.selection.every(engine.database, self._step)
        pairs = np.zeros(len(subjects), HIT)
        pairs["subject"], pairs["length"] = subjects, engine.database.subjects.lengths(subjects)
        for index, query in enumerate(queries):
            self._panels.append(panel := _Panel(query))
            in_window = self._options.scores_globally(np.array(query.length), pairs["length"])
            for kind in self._kinds:
                chosen = pairs[in_window] if kind == "global" else pairs
                scores = engine.scores(
                    probes.part(range(index, index + 1)), chosen, kind == "global"
                )
                panel.subjects[kind] = np.array([chosen["length"], scores], float)
                panel.hits[kind] = np.empty((2, 0))

    def mark(self, report: Report) -> None:
        rows = slice(0, 0)
        for query in report.queries:
            rows = slice(rows.stop, rows.stop + len(query.places))
            for kind in self._kinds if query.number < len(self._panels) else ():
                scores = report.hits["global_score" if kind == "global" else "score"]
                hits, new = (
                    self._panels[query.number].hits,
                    np.array([report.hits["slen"][rows], scores[rows]]),
                )
                hits[kind] = np.hstack([hits[kind], new[:, ~np.isnan(new[1])]])[:, :_MOST_POINTS]

    def draw(self, figure: Any) -> None:
        columns = min(len(self._panels), _COLUMNS)
        rows = math.ceil(len(self._panels) / columns)
        figure.set_size_inches(2.5 + 4.5 * columns, 1 + 3.5 * rows)
        for number, panel in enumerate(self._panels, 1):
            self._draw_panel(axes := figure.add_subplot(rows, columns, number), panel)
        figure.legend(
            *axes.get_legend_handles_labels(),
            loc="outside lower center",
            ncols=2 * min(columns, 2),
            frameon=False,
        )

    def _draw_panel(self, axes: Any, panel: _Panel) -> None:
        axes.set(xscale="log", xlabel="subject length", ylabel="score")
        if any(
            (abs(each[1]) > 300).any() for each in (*panel.subjects.values(), *panel.hits.values())
        ):
            axes.set_yscale("symlog", linthresh=100)
            axes.yaxis.get_major_locator().set_params(subs=(1, 3))
        others = "all subjects" if self._step == 1 else f"1 subject in {self._step:,}"
        for kind in self._kinds:
            faint, strong = _COLOURS[kind]
            axes.scatter(
                *panel.subjects[kind],
                s=5,
                c=faint,
                lw=0,
                rasterized=True,
                label=f"{kind} score, {others}",
            )
            axes.scatter(
                *panel.hits[kind],
                s=22,
                facecolors="none",
                edgecolors=strong,
                zorder=3,
                label=f"{kind} score, hits",
            )
        length = panel.query.length
        axes.axvline(length, color="#777777", linewidth=0.6, zorder=0)
        if self._options.mode == "hybrid":
            axes.axvspan(
                *(length * each / 100 for each in self._options.window), color="#f2f2f2", zorder=-1
            )
        axes.set_title(
            f"{identifier(panel.query.title)[:40]!a}"[1:-1] + f", {counted(length, 'residue')}",
            parse_math=False,
        )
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
