"""Curves with the spread of the iterations around them: responses, ROC and sensitivity."""

from __future__ import annotations

import math
from collections.abc import Sequence

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ..evaluation.scores import ROC_RATES
from ..simulation.results import Response, Sensitivity
from .map_figures import draw_image
from .palette import BACKGROUND, BAND, EXTREME, GUIDE, LINE, RECORDS
from .sheet import (
    COLUMN_WIDTH,
    LEGEND_ROW,
    NAME_LETTERS,
    Limits,
    Picture,
    Sheet,
    set_axis,
    set_named_axis,
    small_multiples,
    styled,
    tick_text,
    widened,
)
from .spread import Spread
from .wording import heading, shortened

HISTOGRAM_HEIGHT = 0.35
RECORDS_ALPHA = 0.55
EXTREME_LINE = {"color": EXTREME, "lw": 0.6, "ls": (0, (3, 1.5))}

Keys = list[tuple[Artist, str]]


def draw_band(axes: Axes, x: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> None:
    outline = np.column_stack([np.append(x, x[::-1]), np.append(lower, upper[::-1])])
    band = PolyCollection([outline], facecolors=BAND, linewidths=0, alpha=0.75)
    axes.add_collection(band, autolim=False)


def draw_bars(
    axes: Axes, edges: np.ndarray, low: np.ndarray | float, high: np.ndarray, **style: object
) -> None:
    """Bars from `low` to `high` between `edges` [2, bar], as one shape."""
    x = edges.T.repeat(2)
    base = np.broadcast_to(low, high.shape)
    y = np.column_stack([base, high, high, base]).ravel()
    outline = np.column_stack([np.append(x, x[::-1]), np.append(y, base.repeat(4)[::-1])])
    axes.add_collection(PolyCollection([outline], linewidths=0, **style), autolim=False)  # type: ignore[arg-type]


def response_places(response: Response) -> np.ndarray:
    """Classes stand at even steps, whatever their codes."""
    return np.arange(len(response.x)) if response.is_categorical else response.x


def class_places(codes: Sequence[int], predictions: np.ndarray) -> np.ndarray:
    return np.searchsorted(sorted(codes), predictions)


@styled()
def roc_picture(roc: Spread, points: str) -> Picture:
    keys = [*_spread_keys(roc.varies), (Line2D([], [], color=GUIDE, lw=0.7, ls=":"), "Chance")]
    sheet = Sheet(COLUMN_WIDTH, 3.7)
    axes = sheet.plot(0.5, 0.1, 2.7, 2.7)
    axes.plot([0, 1], [0, 1], color=GUIDE, lw=0.7, ls=":")
    _draw_spread(axes, ROC_RATES, roc)
    set_axis(axes.xaxis, (-0.01, 1.01), f"Share of {points} called habitat", 5)
    set_axis(axes.yaxis, (-0.01, 1.01), "Share of presences called habitat", 5)
    sheet.legend(keys, 3.25, 2)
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
    labels = [shortened(classes[code], 10) for code in sorted(classes)]
    limits = (-0.5 - len(labels) * 0.4, len(labels) - 0.5) if classes else limits
    sheet, plots = small_multiples(len(responses), foot, left=0.85 if classes else 0.58)
    varies = False
    for axes, response in zip(plots, responses, strict=True):
        x = response_places(response)
        x_limits = _set_covariate_axis(axes, response)
        _draw_histograms(axes, response, limits, 0.27 if classes else HISTOGRAM_HEIGHT)
        if classes:
            _draw_votes(
                axes, x, x_limits, class_places(list(classes), response.curves), len(labels)
            )
            places = range(0, len(labels), math.ceil(len(labels) / 8))
            set_named_axis(axes.yaxis, limits, places, labels[:: places.step], title)
            continue
        set_axis(axes.yaxis, limits, title)
        if spread := Spread.of(response.curves):
            (_draw_class_spread if response.is_categorical else _draw_spread)(axes, x, spread)
            varies |= spread.varies
    votes = [(Patch(facecolor=LINE), "Class (darker: more iterations)")]
    keys = [
        *(votes if classes else _spread_keys(varies)),
        (Patch(facecolor=RECORDS, alpha=RECORDS_ALPHA), histogram_names[0]),
        (Patch(facecolor=BACKGROUND), histogram_names[1]),
    ]
    sheet.legend(keys, sheet.height - foot, 2 if len(responses) == 1 else len(keys))
    return sheet.finish(name, "Response curves")


@styled()
def sensitivity_picture(sensitivity: Sensitivity) -> Picture:
    levels = sensitivity.levels
    x = levels.numbers("multiple")
    titles = {
        "score": heading(sensitivity.score),
        "map_change": "Mean change of the map",
        "map_correlation": "Correlation of the maps",
    }
    sheet, plots = small_multiples(len(titles), left=0.6)
    band = levels.numbers("score_lower"), levels.numbers("score_upper")
    draw_band(plots[0], x, *band)
    for axes, (column, title) in zip(plots, titles.items(), strict=True):
        y = levels.numbers(column)
        shown = np.concatenate([y, *band]) if column == "score" else y
        shown = shown[np.isfinite(shown)] if np.isfinite(shown).any() else np.zeros(1)
        limits = widened(shown.min(), shown.max(), 0.06)
        axes.plot([1, 1], limits, color=GUIDE, lw=0.7, ls=":")
        axes.plot(x, y, "o-", color=LINE, ms=3)
        set_axis(axes.xaxis, widened(x.min(), x.max(), 0.04), "Multiple of the noise")
        set_axis(axes.yaxis, limits, title)
    return sheet.finish("sensitivity_levels", "The score and the map as parameter noise grows")


def _draw_spread(axes: Axes, x: np.ndarray, spread: Spread) -> None:
    if spread.varies:
        draw_band(axes, x, spread.lower, spread.upper)
        both = np.concatenate([spread.minimum, [np.nan], spread.maximum])
        axes.plot(np.concatenate([x, [np.nan], x]), both, **EXTREME_LINE)  # type: ignore[arg-type]
    axes.plot(x, spread.mean, color=LINE)


def _draw_class_spread(axes: Axes, x: np.ndarray, spread: Spread) -> None:
    gaps = np.full(len(x), np.nan)

    def strokes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.column_stack([first, second, gaps]).ravel()

    if spread.varies:
        edges = np.array([x - 0.25, x + 0.25])
        draw_bars(axes, edges, spread.lower, spread.upper, facecolors=BAND, alpha=0.75)
        axes.plot(strokes(x, x), strokes(spread.minimum, spread.maximum), **EXTREME_LINE)  # type: ignore[arg-type]
    means = strokes(x - 0.3, x + 0.3), strokes(spread.mean, spread.mean)
    axes.plot(*means, color=LINE, solid_capstyle="butt")


def _draw_votes(axes: Axes, x: np.ndarray, limits: Limits, places: np.ndarray, count: int) -> None:
    cells = (np.minimum(places, count - 1) * len(x) + np.arange(len(x))).ravel()
    shares = np.bincount(cells, minlength=count * len(x)).reshape(count, -1) / len(places)
    colours = matplotlib.colors.to_rgba_array([LINE] * shares.size, shares[::-1].ravel())
    draw_image(axes, colours.reshape(*shares.shape, 4), (*limits, -0.5, count - 0.5))


def _draw_histograms(axes: Axes, response: Response, limits: Limits, height: float) -> None:
    if response.edges is None:
        x = response_places(response)
        edges = np.array([x - 0.42, x + 0.42])
    else:
        edges = np.array([response.edges[:-1], response.edges[1:]])
    shares = np.nan_to_num([response.background, response.occurrences])
    low, high = limits
    tops = low + shares * (height * (high - low) / (shares.max() or 1))
    draw_bars(axes, edges, low, tops[0], facecolors=BACKGROUND)
    draw_bars(axes, edges, low, tops[1], facecolors=RECORDS, alpha=RECORDS_ALPHA)


def _set_covariate_axis(axes: Axes, response: Response) -> Limits:
    title = shortened(response.name, NAME_LETTERS - 6)
    if not response.is_categorical:
        limits = widened(response.x[0], response.x[-1])
        set_axis(axes.xaxis, limits, title)
        return limits
    codes = [tick_text(code).replace(",", "") for code in response.x]
    step = math.ceil(sum(len(code) + 0.7 for code in codes) / 28)
    limits = (-0.5, len(codes) - 0.5)
    set_named_axis(
        axes.xaxis, limits, range(0, len(codes), step), codes[::step], f"{title} (class)"
    )
    return limits


def _spread_keys(varies: bool) -> Keys:
    mean = Line2D([], [], color=LINE)
    if not varies:
        return [(mean, "Model")]
    return [
        (mean, "Mean"),
        (Patch(facecolor=BAND, alpha=0.75), "95% of iterations"),
        (Line2D([], [], **EXTREME_LINE), "Minimum and maximum"),  # type: ignore[arg-type]
    ]
