"""How scores are distributed, and how their means settle."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from .band_figures import draw_band, draw_bars
from .convergence import Convergence
from .palette import BAND, GUIDE, LINE
from .sheet import Picture, set_axis, small_multiples, styled, widened
from .wording import heading

MOST_STEPS = 200


@styled()
def histograms_picture(scores: dict[str, np.ndarray]) -> Picture:
    """Each array holds a score's finite values."""
    sheet, plots = small_multiples(len(scores))
    for axes, (column, values) in zip(plots, scores.items(), strict=True):
        limits = widened(values.min(), values.max())
        bins = min(max(round(1.5 * math.sqrt(len(values))), 5), 40)
        counts, edges = np.histogram(values, bins, limits)
        gap = 0.04 * (edges[1] - edges[0])
        draw_bars(axes, np.array([edges[:-1] + gap, edges[1:] - gap]), 0, counts, facecolors=BAND)
        top = 1.08 * counts.max()
        axes.plot([values.mean()] * 2, [0, top], color=LINE)
        set_axis(axes.xaxis, widened(*limits, 0.04), heading(column))
        set_axis(axes.yaxis, (0, top), "Iterations", whole=True)
    return sheet.finish("histograms", "Histograms of the scores")


@styled()
def cumulative_picture(scores: Sequence[Convergence]) -> Picture:
    sheet, plots = small_multiples(len(scores), left=0.62)
    for axes, score in zip(plots, scores, strict=True):
        shown = np.unique(np.linspace(0, len(score.means) - 1, MOST_STEPS).astype(int))
        x, means, errors = score.iterations[shown], score.means[shown], score.errors[shown]
        draw_band(axes, x[1:], (means - errors)[1:], (means + errors)[1:])
        axes.plot(x[[0, -1]], [score.mean] * 2, color=GUIDE, lw=0.7, ls=":")
        axes.plot(x, means, color=LINE, lw=1.1)
        # The first few means swing so widely that they would flatten the rest.
        later = slice(max(len(x) // 20, 1), None)
        limits = widened((means - errors)[later].min(), (means + errors)[later].max(), 0.08)
        set_axis(axes.xaxis, (0, x[-1]), "Iterations", 3, whole=True)
        set_axis(axes.yaxis, limits, heading(score.column))
    return sheet.finish("cumulative", "The running mean of each score")
