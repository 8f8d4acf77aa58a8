"""Named things side by side: covariates, members of an ensemble, sources of error."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...common.palette import DIVERGING_RAMP, EXTREME, GUIDE_STYLE, INK, LINE, NOTHING, RECORDS
from ..wording import shortened
from .colouring import Ramp
from .plot import Plot
from .sheet import COLUMN_WIDTH, PAGE_WIDTH, Picture, Sheet, styled
from .ticks import Limits, Ticks, limits_around, text_width

MOST_ROWS = 30
MOST_NAMED_CORRELATIONS = 45
MOST_PRINTED_CORRELATIONS = 16
ROW_HEIGHT = 0.19


@styled()
def bars_picture(name: str, title: str, names: Sequence[str], values: np.ndarray) -> Picture:
    """The first `MOST_ROWS` values, from the top down."""
    values = np.nan_to_num(values[:MOST_ROWS])
    limits = (min(1.05 * values.min(), 0), max(1.05 * values.max(), 0) or 1)
    sheet, plot, rows = _rows(names, limits, title)
    plot.bars((0, values), (rows - 0.33, rows + 0.33), facecolor=EXTREME)
    return sheet.finish(name, title)


@styled()
def members_picture(
    title: str, names: Sequence[str], means: np.ndarray, sds: np.ndarray
) -> Picture:
    means, sds = means[:MOST_ROWS], np.nan_to_num(sds[:MOST_ROWS])
    sheet, plot, rows = _rows(names, limits_around(means - sds, means + sds), title)
    plot.strokes((means - sds, means + sds), (rows, rows), color=EXTREME, lw=1)
    plot.line(means, rows, marker="o", ls="none", color=LINE, ms=4)
    return sheet.finish("members", title)


@styled()
def jackknife_picture(
    title: str, names: Sequence[str], alone: np.ndarray, without: np.ndarray, whole: float
) -> Picture:
    alone, without = alone[:MOST_ROWS], without[:MOST_ROWS]
    limits = limits_around(alone, without, np.array([whole]))
    sheet, plot, rows = _rows(names, limits, title, foot=0.25)
    plot.strokes(limits, (rows, rows), color=NOTHING, lw=0.5)
    keys = [
        (plot.line(alone, rows, marker="o", ls="none", color=LINE, ms=4), "Alone"),
        (plot.line(without, rows, marker="D", ls="none", color=RECORDS, ms=3.4), "Left out"),
        (plot.line([whole, whole], plot.panel.y_limits, **GUIDE_STYLE), "All covariates"),
    ]
    sheet.legend(keys, sheet.height - 0.27, len(keys))
    return sheet.finish("jackknife", f"{title} of each covariate alone and left out")


@styled()
def correlations_picture(names: Sequence[str], matrix: np.ndarray) -> Picture:
    """The triangle below the diagonal."""
    count = len(names) - 1
    labels = [shortened(name, 22) for name in names]
    margin = text_width(labels) + 0.2
    side = max(min(0.34 * count, PAGE_WIDTH - 0.15 - margin), 0.6)
    ramp = Ramp(DIVERGING_RAMP, (-1, 1), "Pearson correlation")
    width = max(margin + side + 0.15, 2.7)
    key_top = side + margin + 0.1
    sheet = Sheet(width, key_top + ramp.key_height(width))
    plot = sheet.plot((width - side + margin - 0.15) / 2, 0.08, side, side)
    shown = np.where(np.tri(count, dtype=bool), matrix[1:, :-1], np.nan)
    plot.image(ramp.colours(shown), (-0.5, count - 0.5, count - 0.5, -0.5))
    if len(names) <= MOST_PRINTED_CORRELATIONS:
        for row, column in np.argwhere(np.isfinite(shown)):
            value = shown[row, column]
            colour = "white" if abs(value) > 0.62 else INK
            text = f"{round(value, 2) + 0:.2f}".replace("-", "−")
            plot.text(column, row, text, ha="center", va="center", size=6.5, color=colour)
    step = math.ceil(count / MOST_NAMED_CORRELATIONS)
    places = range(0, count, step)
    plot.x_axis(Ticks((-0.5, count - 0.5), places, labels[:-1:step]), upright=True)
    plot.y_axis(Ticks((count - 0.5, -0.5), places, labels[1::step]))
    ramp.draw_key(sheet, key_top, min(width - 0.15 - side / 2, width - 1.35))
    return sheet.finish("correlations", "Correlations between the covariates")


def _rows(
    names: Sequence[str], limits: Limits, title: str, foot: float = 0
) -> tuple[Sheet, Plot, np.ndarray]:
    labels = [shortened(name, 36) for name in names[:MOST_ROWS]]
    left, height = text_width(labels) + 0.2, ROW_HEIGHT * max(len(labels), 3)
    sheet = Sheet(max(COLUMN_WIDTH, left + 2.4), height + 0.52 + foot)
    plot = sheet.plot(left, 0.1, sheet.width - left - 0.2, height)
    rows = Ticks((len(labels) - 0.4, -0.6), range(len(labels)), labels)
    plot.axes(Ticks.round(limits, 5), title, rows)
    return sheet, plot, np.arange(len(labels))
