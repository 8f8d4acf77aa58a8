"""How scores are distributed, and how their means settle."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...common.palette import BAND, BAND_STYLE, GUIDE_STYLE, LINE
from ..sections.convergence import Convergence
from ..wording import heading
from .sheet import Picture, small_multiples, styled
from .ticks import Ticks, limits_around, widened

MOST_STEPS = 200


@styled()
def histograms_picture(scores: dict[str, np.ndarray]) -> Picture:
    """Each array holds a score's finite values."""
    sheet, plots = small_multiples(len(scores))
    for plot, (column, values) in zip(plots, scores.items(), strict=True):
        limits = widened(values.min(), values.max())
        bins = min(max(round(1.5 * math.sqrt(len(values))), 5), 40)
        counts, edges = np.histogram(values, bins, limits)
        gap = 0.04 * (edges[1] - edges[0])
        plot.bars((edges[:-1] + gap, edges[1:] - gap), (0, counts), facecolor=BAND)
        top = 1.08 * counts.max()
        plot.line([values.mean()] * 2, [0, top], color=LINE)
        x, y = Ticks.round(widened(*limits, 0.04)), Ticks.round((0, top), whole=True)
        plot.axes(x, heading(column), y, "Iterations")
    return sheet.finish("histograms", "Histograms of the scores")


@styled()
def cumulative_picture(scores: Sequence[Convergence]) -> Picture:
    sheet, plots = small_multiples(len(scores), left=0.62)
    for plot, score in zip(plots, scores, strict=True):
        shown = np.unique(np.linspace(0, len(score.means) - 1, MOST_STEPS).astype(int))
        x, means, errors = score.iterations[shown], score.means[shown], score.errors[shown]
        lower, upper = means - errors, means + errors
        plot.band(x, lower, upper, **BAND_STYLE)
        plot.line(x[[0, -1]], [score.mean] * 2, **GUIDE_STYLE)
        plot.line(x, means, color=LINE, lw=1.1)
        # The first few means swing so widely that they would flatten the rest.
        later = slice(len(x) // 20, None)
        y = Ticks.round(limits_around(lower[later], upper[later]), 5)
        plot.axes(Ticks.round((0, x[-1]), 3, whole=True), "Iterations", y, heading(score.column))
    return sheet.finish("cumulative", "The running mean of each score")
