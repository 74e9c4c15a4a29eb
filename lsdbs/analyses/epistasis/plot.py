"""Draws a map of the strongest pairs, and a QQ plot of all tests."""

from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsdbs.analyses.epistasis.inputs.genotypes import Snp
from lsdbs.analyses.epistasis.job import BINS_PER_UNIT
from lsdbs.analyses.epistasis.pages import Totals
from lsdbs.formats.wording import counted
from lsdbs.kernels.snps import FINDING, PValues, Records

_MOST_PAIRS = 1000
_MOST_LABELS = 3
_MOST_CHROMOSOMES = 30
_MEDIAN = 0.454936423119572  # of chi-squared with one degree of freedom
_BLUE = "#0b5cad"


class Plot:
    def __init__(self, snps: list[Snp], p_value: float) -> None:
        self._snps, self._p_value, self._best = snps, p_value, np.empty(0, FINDING)

    def add(self, findings: Records) -> None:
        both = np.append(self._best, findings)
        self._best = both.take(np.argsort(-both["statistic"], kind="stable")[:_MOST_PAIRS])

    def draw(self, figure: Any, histogram: NDArray[np.int64], totals: Totals) -> None:
        figure.set_size_inches(11.5, 5)
        left, right = figure.subplots(1, 2)
        self._draw_map(left)
        _draw_quantiles(right, histogram, totals)

    def _draw_map(self, axes: Any) -> None:
        snps, best = self._snps, self._best[::-1]  # the strongest on top
        strengths = -PValues.of(best["statistic"]).log10()
        style = {"c": strengths, "cmap": "viridis_r", "s": 18, "clip_on": False}
        points = axes.scatter(best["first"] + 0.5, best["second"] + 0.5, **style)
        if len(best):
            axes.figure.colorbar(points, ax=axes, label="\N{MINUS SIGN}log10 P")
        for rank, pair in enumerate(self._best[["first", "second"]][:_MOST_LABELS].tolist()):
            label = " \N{MULTIPLICATION SIGN} ".join(_printable(snps[k].name) for k in pair)
            place = {"xytext": (0.97, 0.17 - 0.06 * rank), "textcoords": "axes fraction"}
            line = {"arrowstyle": "-", "color": "0.7", "linewidth": 0.6, "relpos": (0, 0.5)}
            font = {"ha": "right", "fontsize": 8, "parse_math": False}
            axes.annotate(label, (pair[0] + 0.5, pair[1] + 0.5), arrowprops=line, **place, **font)
        runs = [(name, len(list(run))) for name, run in groupby(snp.chromosome for snp in snps)]
        ends = np.cumsum([length for _, length in runs])
        for axis, side in ((axes.xaxis, "first"), (axes.yaxis, "second")):
            axis.set_label_text(f"{side} SNP, in the file's order")
            if 1 < len(runs) <= _MOST_CHROMOSOMES:
                middles = ends - np.diff(ends, prepend=0) / 2
                labels = [_printable(name) for name, _ in runs]
                axis.set_ticks(middles, labels, fontsize=7, parse_math=False)
                axis.set_ticks(ends, minor=True)
                axis.grid(which="minor", color="0.9")
                axis.set_label_text(f"{side} SNP, by chromosome")
        axes.set(xlim=(0, len(snps)), ylim=(0, len(snps)), axisbelow=True)
        shown = counted(len(best), "strongest pair")
        axes.set_title(f"{shown} with P <= {self._p_value:g}")


def _draw_quantiles(axes: Any, histogram: NDArray[np.int64], totals: Totals) -> None:
    """Draws the QQ plot. Each bin is a point at its lower edge and its last test's rank."""
    axes.set_xlabel("expected \N{MINUS SIGN}log10 P")
    axes.set_ylabel("observed \N{MINUS SIGN}log10 P")
    axes.set_title(f"All {totals.tests:,} tests")
    if not totals.tests:
        return
    bins = np.flatnonzero(histogram)
    shares = np.cumsum(histogram[bins][::-1])[::-1] / (totals.tests + 1)
    observed = -PValues.of((bins / BINS_PER_UNIT) ** 2).log10()
    median = (np.interp(-0.5, -shares, bins) / BINS_PER_UNIT) ** 2
    axes.axline((0, 0), (1, 1), color="0.6", linewidth=0.8)
    axes.axhline(-np.log10(totals.bonferroni), color="#c2510a", linestyle=":", label="Bonferroni")
    label = f"tests, \N{GREEK SMALL LETTER LAMDA} = {median / _MEDIAN:.3f}"
    axes.scatter(-np.log10(shares), observed, s=10, color=_BLUE, label=label)
    if histogram[-1]:
        axes.scatter(-np.log10(shares[-1]), observed[-1], marker="^", label="or higher")
    axes.legend(loc="upper left")


def _printable(name: str) -> str:
    return name[:24].encode(errors="replace").decode()
