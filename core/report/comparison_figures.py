"""Named things side by side: covariates, members of an ensemble, sources of error."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D

from .colouring import Ramp
from .map_figures import draw_image
from .palette import DIVERGING_RAMP, EXTREME, GUIDE, INK, LINE, RECORDS
from .sheet import (
    COLUMN_WIDTH,
    Limits,
    Picture,
    Sheet,
    set_axis,
    set_named_axis,
    styled,
    text_width,
    widened,
)
from .wording import shortened

MOST_ROWS = 30
MOST_NAMED_CORRELATIONS = 45
MOST_PRINTED_CORRELATIONS = 12
ROW_HEIGHT = 0.19


@styled()
def bars_picture(name: str, title: str, names: Sequence[str], values: np.ndarray) -> Picture:
    """The first `MOST_ROWS` values, from the top down."""
    values = np.nan_to_num(values[:MOST_ROWS])
    limits = (min(1.05 * values.min(), 0), max(1.05 * values.max(), 0) or 1)
    sheet, axes = _rows(names, limits, title)
    bars = [
        [(0, row - 0.33), (value, row - 0.33), (value, row + 0.33), (0, row + 0.33)]
        for row, value in enumerate(values)
    ]
    axes.add_collection(PolyCollection(bars, facecolors=EXTREME, linewidths=0), autolim=False)
    return sheet.finish(name, title)


@styled()
def members_picture(
    title: str, names: Sequence[str], means: np.ndarray, sds: np.ndarray
) -> Picture:
    means, sds = means[:MOST_ROWS], np.nan_to_num(sds[:MOST_ROWS])
    sheet, axes = _rows(names, _limits(means - sds, means + sds), title)
    rows = np.arange(len(means))
    axes.hlines(rows, means - sds, means + sds, color=EXTREME, lw=1)
    axes.plot(means, rows, "o", color=LINE, ms=4)
    return sheet.finish("members", title)


@styled()
def jackknife_picture(
    title: str, names: Sequence[str], alone: np.ndarray, without: np.ndarray, full: float
) -> Picture:
    alone, without = alone[:MOST_ROWS], without[:MOST_ROWS]
    sheet, axes = _rows(names, _limits(alone, without, np.array([full])), title, foot=0.25)
    rows = np.arange(len(alone))
    axes.hlines(rows, *axes.get_xlim(), color="#e8e8e8", lw=0.5, zorder=0)
    lines: list[Line2D] = [
        *axes.plot(alone, rows, "o", color=LINE, ms=4),
        *axes.plot(without, rows, "D", color=RECORDS, ms=3.6),
        *axes.plot([full, full], axes.get_ylim(), color=GUIDE, lw=0.8, ls=":"),
    ]
    keys = list(zip(lines, ("Alone", "Left out", "All covariates"), strict=True))
    sheet.legend(keys, sheet.height - 0.27, 3)
    return sheet.finish("jackknife", f"{title} of each covariate alone and left out")


@styled()
def correlations_picture(names: Sequence[str], matrix: np.ndarray) -> Picture:
    """The triangle below the diagonal."""
    count = len(names) - 1
    labels = [shortened(name, 22) for name in names]
    margin = text_width(labels) + 0.2
    side = max(min(0.34 * count, 6.7 - margin), 1.0)
    ramp = Ramp(DIVERGING_RAMP, (-1, 1), "Pearson correlation")
    width = max(margin + side + 0.15, 2.7)
    key_top = side + margin + 0.1
    sheet = Sheet(width, key_top + ramp.key_height(width))
    axes = sheet.plot(width - side - 0.15, 0.08, side, side)
    shown = np.where(np.tri(count, dtype=bool), matrix[1:, :-1], np.nan)
    draw_image(axes, ramp.colours(shown), (-0.5, count - 0.5, count - 0.5, -0.5))
    if len(names) <= MOST_PRINTED_CORRELATIONS:
        for row, column in np.argwhere(np.isfinite(shown)):
            value = shown[row, column]
            colour = "white" if abs(value) > 0.62 else INK
            text = f"{round(value, 2) + 0:.2f}".replace("-", "−")
            axes.text(column, row, text, ha="center", va="center", size=6.5, color=colour)
    step = math.ceil(count / MOST_NAMED_CORRELATIONS)
    places = range(0, count, step)
    set_named_axis(axes.xaxis, (-0.5, count - 0.5), places, labels[:-1:step])
    set_named_axis(axes.yaxis, (count - 0.5, -0.5), places, labels[1::step])
    axes.tick_params("x", labelrotation=90)
    axes.spines[:].set_visible(False)
    ramp.draw_key(sheet, key_top, min(width - 0.15 - side / 2, width - 1.3))
    return sheet.finish("correlations", "Correlations between the covariates")


def _rows(names: Sequence[str], limits: Limits, title: str, foot: float = 0) -> tuple[Sheet, Axes]:
    labels = [shortened(name, 26) for name in names[:MOST_ROWS]]
    left, height = text_width(labels) + 0.25, ROW_HEIGHT * max(len(labels), 3)
    sheet = Sheet(max(COLUMN_WIDTH, left + 2.5), height + 0.55 + foot)
    axes = sheet.plot(left, 0.1, sheet.width - left - 0.2, height)
    set_axis(axes.xaxis, limits, title, 5)
    set_named_axis(axes.yaxis, (len(labels) - 0.4, -0.6), range(len(labels)), labels)
    return sheet, axes


def _limits(*parts: np.ndarray) -> Limits:
    values = np.concatenate(parts)
    values = values[np.isfinite(values)]
    return widened(values.min(), values.max(), 0.08) if len(values) else (0, 1)
