"""Curves with the spread of the iterations around them: responses, ROC and sensitivity."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ...common.palette import (
    BACKGROUND_STYLE,
    BAND_STYLE,
    EXTREME_STYLE,
    GUIDE_STYLE,
    LINE,
    RECORDS_STYLE,
    VOTES_RAMP,
)
from ...evaluation.scores import ROC_RATES
from ...simulation.results import Response, Sensitivity
from ..spread import Spread
from ..wording import heading, shortened
from .colouring import Ramp
from .plot import Plot
from .sheet import COLUMN_WIDTH, LEGEND_ROW, Picture, Sheet, small_multiples, styled
from .ticks import Limits, Ticks, limits_around, text_width, widened

# As a share of the plot.
HISTOGRAM_HEIGHT = 0.3
MOST_CLASS_LABELS = 8


def response_places(response: Response) -> np.ndarray:
    """Classes stand at even steps, whatever their codes."""
    return np.arange(len(response.x)) if response.is_categorical else response.x


def class_places(codes: Sequence[int], predictions: np.ndarray) -> np.ndarray:
    return np.searchsorted(sorted(codes), predictions).clip(max=len(codes) - 1)


@styled()
def roc_picture(roc: Spread, others: str) -> Picture:
    sheet = Sheet(COLUMN_WIDTH, 3.65)
    plot = sheet.plot(0.5, 0.1, 2.7, 2.7)
    chance = plot.line([0, 1], [0, 1], **GUIDE_STYLE)
    _draw_spread(plot, ROC_RATES, roc)
    rates = Ticks.round((-0.01, 1.01), 6)
    plot.axes(rates, f"False positive rate ({others})", rates, "Sensitivity")
    sheet.legend([*_spread_keys(roc.varies), (chance, "Chance")], 3.22, 2)
    return sheet.finish("roc", "ROC curve")


@styled()
def responses_picture(
    name: str,
    responses: Sequence[Response],
    limits: Limits,
    title: str,
    histogram_names: tuple[str, str],
    classes: dict[int, str],
) -> Picture:
    """With `classes`, the prediction is a class and `limits` go unused."""
    foot = LEGEND_ROW * (3 if len(responses) == 1 else 1) + 0.1
    y = _class_ticks(classes) if classes else Ticks.round(limits)
    sheet, plots = small_multiples(
        len(responses), foot, left=text_width(y.labels) + (0.15 if classes else 0.35)
    )
    varies = False
    for plot, response in zip(plots, responses, strict=True):
        x, places = _covariate_ticks(response), response_places(response)
        _draw_histograms(plot, response, y.limits)
        if classes:
            _draw_votes(plot, x.limits, class_places(list(classes), response.curves), len(classes))
        elif spread := Spread.of(response.curves):
            (_draw_class_spread if response.is_categorical else _draw_spread)(plot, places, spread)
            varies |= spread.varies
        plot.axes(
            x,
            response.name + (" (class)" if response.is_categorical else ""),
            y,
            "" if classes else title,
        )
    votes = [(Patch(facecolor=LINE), "Predicted class (darker: more iterations)")]
    keys = [
        *(votes if classes else _spread_keys(varies)),
        (Patch(**RECORDS_STYLE), histogram_names[0]),
        (Patch(**BACKGROUND_STYLE), histogram_names[1]),
    ]
    sheet.legend(keys, sheet.height - foot, 2 if len(responses) == 1 else len(keys))
    return sheet.finish(name, "Response curves")


@styled()
def sensitivity_picture(sensitivity: Sensitivity) -> Picture:
    levels = sensitivity.levels
    x = levels.numbers("multiple")
    titles = {
        "score": heading(sensitivity.score),
        "map_change": "Change of the map",
        "map_correlation": "Correlation of the maps",
    }
    sheet, plots = small_multiples(len(titles), left=0.6)
    band = levels.numbers("score_lower"), levels.numbers("score_upper")
    plots[0].band(x, *band, **BAND_STYLE)
    for plot, (column, title) in zip(plots, titles.items(), strict=True):
        y = levels.numbers(column)
        limits = limits_around(y, *(band if column == "score" else ()))
        plot.line([1, 1], limits, **GUIDE_STYLE)
        plot.line(x, y, color=LINE, marker="o", ms=3)
        multiples = Ticks.round(widened(x.min(), x.max(), 0.04), 5)
        plot.axes(multiples, "Multiple of the noise", Ticks.round(limits, 5), title)
    return sheet.finish("sensitivity_levels", "The score and the map as parameter noise grows")


def _draw_spread(plot: Plot, x: np.ndarray, spread: Spread) -> None:
    if spread.varies:
        plot.band(x, spread.lower, spread.upper, **BAND_STYLE)
        plot.line(x, spread.minimum, **EXTREME_STYLE)
        plot.line(x, spread.maximum, **EXTREME_STYLE)
    plot.line(x, spread.mean, color=LINE)


def _draw_class_spread(plot: Plot, x: np.ndarray, spread: Spread) -> None:
    if spread.varies:
        plot.bars((x - 0.25, x + 0.25), (spread.lower, spread.upper), **BAND_STYLE)
        plot.strokes((x, x), (spread.minimum, spread.maximum), **EXTREME_STYLE)
    plot.strokes((x - 0.3, x + 0.3), (spread.mean, spread.mean), color=LINE)


def _draw_votes(plot: Plot, limits: Limits, places: np.ndarray, classes: int) -> None:
    iterations, points = places.shape
    votes = np.bincount((places * points + np.arange(points)).ravel(), minlength=classes * points)
    shares = np.where(votes, votes / iterations, np.nan).reshape(classes, points)
    plot.image(Ramp(VOTES_RAMP, (0, 1), "").colours(shares[::-1]), (*limits, -0.5, classes - 0.5))


def _draw_histograms(plot: Plot, response: Response, limits: Limits) -> None:
    x, edges = response_places(response), response.edges
    sides = (x - 0.42, x + 0.42) if edges is None else (edges[:-1], edges[1:])
    low, high = limits
    tallest = max(response.background.max(), response.occurrences.max()) or 1
    scale = HISTOGRAM_HEIGHT * (high - low) / tallest
    plot.bars(sides, (low, low + scale * response.background), **BACKGROUND_STYLE)
    plot.bars(sides, (low, low + scale * response.occurrences), **RECORDS_STYLE)


def _covariate_ticks(response: Response) -> Ticks:
    if not response.is_categorical:
        return Ticks.round(widened(response.x[0], response.x[-1]))
    codes = [f"{code:.0f}" for code in response.x]
    return Ticks((-0.5, len(codes) - 0.5), range(len(codes)), codes)


def _class_ticks(classes: dict[int, str]) -> Ticks:
    """With room for the histograms below the first class."""
    count, step = len(classes), math.ceil(len(classes) / MOST_CLASS_LABELS)
    labels = [shortened(classes[code], 18) for code in sorted(classes)]
    bottom = count - 0.5 - count / (1 - HISTOGRAM_HEIGHT - 0.02)
    return Ticks((bottom, count - 0.5), range(0, count, step), labels[::step])


def _spread_keys(varies: bool) -> list[tuple[Artist, str]]:
    mean = Line2D([], [], color=LINE)
    if not varies:
        return [(mean, "Model")]
    return [
        (mean, "Mean"),
        (Patch(**BAND_STYLE), "95% of iterations"),
        (Line2D([], [], **EXTREME_STYLE), "Minimum and maximum"),
    ]
